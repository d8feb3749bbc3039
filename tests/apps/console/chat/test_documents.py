import io

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from tests.support.models import calls
from tests.support.pages import text_of

DOCUMENTS = "/pipelines/ventes/documents/"


def test_values_are_extracted_into_a_workbook_where_text_stays_text(llm, pipeline, member, workers):
    llm.add_agent(pipeline)
    llm.script(calls("final_result", societe="=HYPERLINK(1)", total_ht=1250.5))
    files = [SimpleUploadedFile("a.txt", b"Due: 1,250.50"), SimpleUploadedFile("b.txt", b"")]

    path = member.pages.post(DOCUMENTS, {"files": files, "message": "Read it.", "columns": "Société\r\nTotal HT"}).url
    workers.settle()

    page = text_of(member.pages.get(path))
    assert "Finished: 2 of 2" in page
    assert "Société =HYPERLINK(1) Total HT 1250.5" in page
    assert page.count("It is empty.") == 1
    sheet = load_workbook(io.BytesIO(member.pages.get(f"{path}workbook/").getvalue())).active
    assert list(sheet.values) == [
        ("Document", "Société", "Total HT", "Status", "Remarks"),
        ("a.txt", "=HYPERLINK(1)", 1250.5, "Succeeded", None),
        ("b.txt", None, None, "Failed", "b.txt was not read. It is empty."),
    ]
    assert sheet["B2"].data_type == "s"
    assert "Read it. 2 documents" in text_of(member.pages.get(DOCUMENTS))


def test_a_bad_schema_is_shown_on_the_form_and_launches_nothing(llm, pipeline, member):
    llm.add_agent(pipeline)
    for schema, cause in [("{", "valid JSON"), ("[1]", "must describe an object")]:
        body = {"files": SimpleUploadedFile("a.txt", b"An invoice."), "message": "Read it.", "schema": schema}
        assert cause in text_of(member.pages.post(DOCUMENTS, body), ".field-schema")
    assert not pipeline.jobs.exists()
