import io
import json

import pypdf
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from apps.llm.models import CatalogueModel
from tests.support.models import MODEL, calls, says
from tests.support.people import PIPELINE
from tests.support.tarifs import xlsx

LETTER = "Chère Madame, veuillez trouver ci-joint la facture de février : 1 250 €, à régler dès réception."
SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}


def pdf(*pages, password=None):
    """A page given as "" has no text, like a scan."""
    writer, content = pypdf.PdfWriter(), io.BytesIO()
    font = _dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        stream = ContentStream(None, writer)
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(content)
    return content.getvalue()


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def launch_batch(person, documents, **body):
    files = [SimpleUploadedFile(name, content) for name, content in documents.items()]
    return person.api.post(f"/api/{PIPELINE}/batches/?wait=60", {"message": "Sum it up.", "files": files, **body})


def test_text_and_pdf_attachments_reach_the_model_however_they_were_saved(llm, pipeline, member):
    llm.add_agent(pipeline)
    saved = {
        f"{encoding.replace('-', '')}_txt": LETTER.encode(encoding) for encoding in ("utf-8-sig", "cp1252", "utf-16")
    }

    job = member.launch("Compare them", **saved, invoice_pdf=pdf("Invoice 42 </document>", ""))

    message = llm.requests[0].message
    assert (message.count(f"<text>{LETTER}</text>"), message.count("</document>")) == (3, 4)
    assert "Invoice 42" in message
    assert message.endswith("Compare them")
    assert job["notices"] == ["Pages of invoice.pdf that hold no text, such as scans, were not read: 1."]


def test_a_chat_goes_on_without_a_file_that_cannot_be_read_and_says_why(llm, pipeline, member, settings):
    settings.HNS_MAX_DOCUMENT_CHARACTERS = 100
    llm.add_agent(pipeline)

    job = member.launch(
        scan_pdf=pdf(""),
        locked_pdf=pdf("x", password="p"),
        cut_pdf=pdf("x")[:200],
        book_xlsx=xlsx(1),
        long_txt=b"a " * 60,
    )

    assert job["status"] == "succeeded"
    causes = ["text recognition", "protected", "damaged", "Only text files and PDFs", "HNS_MAX_DOCUMENT_CHARACTERS"]
    for notice, cause in zip(llm.requests[0].notices, causes, strict=True):
        assert cause in notice
    assert "<document>" not in llm.requests[0].message


def test_a_file_of_a_type_that_a_node_takes_never_reaches_the_model(agent, llm, member):
    member.launch(**{"tarifs_csv": b"secret;1", "stock_CSV": b"secret;2", "~$tarifs_csv": b"secret;3"})

    assert len(llm.requests[0].notices) == 3
    assert "secret" not in json.dumps(llm.requests[0].body)


def test_later_messages_can_ask_about_an_earlier_document(llm, pipeline, member):
    llm.add_agent(pipeline)
    conversation = member.post(f"{PIPELINE}/conversations/").json()["id"]
    for files in ([SimpleUploadedFile("lettre.txt", LETTER.encode())], []):
        member.api.post(
            f"/api/{PIPELINE}/jobs/?wait=60", {"conversation": conversation, "message": "?", "files": files}
        )

    assert LETTER in llm.requests[1].body["messages"][1]["content"]


def test_each_document_of_a_batch_has_its_own_job_and_an_unreadable_one_fails_alone(llm, pipeline, member):
    llm.add_agent(pipeline)
    llm.behave = lambda request: says("Invoice" if "Invoice" in request.message else "Letter")

    answer = launch_batch(member, {"a.pdf": pdf("Invoice"), "b.pdf": pdf(""), "c.txt": LETTER.encode()})

    jobs = member.api.get(answer.json()["url"]).json()["jobs"]
    assert [(job["kind"], job["files"], job["status"], job["answer"]) for job in jobs] == [
        ("analysis", ["a.pdf"], "succeeded", "Invoice"),
        ("analysis", ["b.pdf"], "failed", None),
        ("analysis", ["c.txt"], "succeeded", "Letter"),
    ]
    assert len(llm.requests) == 2


def test_an_extraction_answers_only_with_what_fits_its_schema(llm, pipeline, member):
    llm.add_agent(pipeline)
    llm.script(calls("final_result", total="a lot"), calls("final_result", total=1250))
    llm.behave = lambda request: calls("final_result", amount=1)

    job = launch_batch(member, {"lettre.txt": LETTER.encode()}, schema=json.dumps(SCHEMA)).json()["jobs"][0]
    stubborn = member.post(f"{PIPELINE}/jobs/?wait=60", message="Total?", schema=SCHEMA).json()

    assert (job["kind"], job["answer"]) == ("extraction", {"total": 1250})
    assert "response_format" not in llm.requests[0].body
    assert (stubborn["status"], stubborn["answer"]) == ("failed", None)
    assert "fits the schema" in stubborn["message"]


def test_a_schema_that_cannot_be_used_is_refused_before_anything_runs(pipeline, member):
    looping = {
        "type": "object",
        "properties": {"a": {"$ref": "#/$defs/a"}},
        "$defs": {"a": {"items": {"$ref": "#/$defs/a"}}},
    }
    dangling = {"type": "object", "properties": {"a": {"$ref": "#/$defs/none"}}}
    remote = {"type": "object", "properties": {"a": {"$ref": "other.json"}}}
    for schema in ([], {}, {"type": "array"}, {"type": "object", "properties": 3}, looping, dangling, remote):
        answer = member.post(f"{PIPELINE}/jobs/", schema=schema)
        assert (answer.status_code, "schema" in answer.text) == (400, True), schema
    assert not pipeline.jobs.exists()


def test_a_model_with_native_structured_output_is_asked_for_it_and_priced_from_the_catalogue(llm, pipeline, member):
    abilities = dict.fromkeys(["supports_tools", "supports_structured_outputs", "supports_temperature"], True)
    CatalogueModel.objects.create(name=MODEL, input_price="0.000003", output_price="0.000015", **abilities)
    llm.declare("router", "openrouter")
    llm.add_agent(pipeline)
    llm.script(says({"total": 1250}))

    job = member.post(f"{PIPELINE}/jobs/?wait=60", message="Total: 1 250", schema=SCHEMA).json()

    assert (job["answer"], job["cost"]) == ({"total": 1250}, "0.0006")
    assert llm.requests[0].body["response_format"]["json_schema"]["schema"]["required"] == ["total"]


def test_an_extraction_needs_an_agent(pipeline, member):
    job = member.post(f"{PIPELINE}/jobs/?wait=60", schema=SCHEMA).json()

    assert (job["status"], job["answer"], "no agent" in job["message"]) == ("failed", None, True)


def test_a_batch_past_the_limit_launches_nothing(pipeline, member, settings):
    settings.HNS_MAX_ATTACHMENTS = 2

    assert "HNS_MAX_ATTACHMENTS" in launch_batch(member, {f"{n}.txt": b"x" for n in range(3)}).text
    assert "at least one" in launch_batch(member, {}).text
    assert not pipeline.jobs.exists()


def test_a_batch_leaves_slots_for_the_chat(llm, pipeline, member, settings, workers):
    settings.HNS_BATCH_SLOTS = 1
    llm.add_agent(pipeline)

    def after_a_chat(request):
        assert member.launch()["answer"] == "Noted."
        assert pipeline.jobs.filter(attempts=0).count() == 1
        return says("First.")

    llm.script(after_a_chat)

    jobs = launch_batch(member, {"a.txt": LETTER.encode(), "b.txt": LETTER.encode()}).json()["jobs"]
    assert sorted(job["answer"] for job in jobs) == ["First.", "Noted."]
