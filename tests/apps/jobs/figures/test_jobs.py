"""What vouches for a job's answer, and what becomes of a figure that nothing does."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from apps.core.actors import SYSTEM
from apps.jobs.sub_pipelines import add_sub_pipeline
from apps.pipelines.services import create_pipeline
from tests.support.chat import CHAT
from tests.support.models import calls, fails, says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.tarifs import csv, zipped

A1, GUESS = calls("price", sku="A1"), says("It costs 799.00 €.")


def test_a_made_up_figure_goes_back_to_the_model_once(agent, llm, member):
    llm.script(A1, GUESS, says("It costs 10,00 €."), A1, GUESS, GUESS)

    mended = member.launch()
    assert (mended["answer"], mended["unverified"]) == ("It costs 10,00 €.", [])
    assert '["799.00 €"]' in llm.requests[-1].message
    assert llm.requests[-1].results[0]["result"] == {"total": "10.00"}

    stubborn = member.launch()
    assert (stubborn["status"], stubborn["unverified"], len(llm.requests)) == ("succeeded", ["799.00 €"], 6)


@pytest.mark.parametrize("max_turns", [2, 3])
def test_the_first_answer_stands_marked_when_no_second_can_be_had(llm, node, member, max_turns):
    llm.add_agent(node.pipeline, max_turns=max_turns)
    llm.script(A1, GUESS, fails(500))

    job = member.launch()

    assert (job["status"], job["answer"], job["unverified"]) == ("succeeded", GUESS.text, ["799.00 €"])


def test_the_conversation_vouches_but_not_the_models_own_words_nor_the_receipt(llm, node, writer):
    llm.add_agent(node.pipeline, instructions="VAT is 20 %.")
    writer.hand_in(csv(11))
    conversation = writer.post(f"{PIPELINE}/conversations/").json()["id"]

    def unverified(message, answer, *tool_calls):
        llm.script(*tool_calls)
        llm.behave = says(answer)
        return writer.post(f"{PIPELINE}/jobs/?wait=60", message=message, conversation=conversation).json()["unverified"]

    assert unverified("I have 500 to spend", "11 €, or 799 € a box", A1) == ["799 €"]
    assert unverified("Again?", "11 € plus 20 %, or 799 €, over your 500 €") == ["799 €"]
    assert unverified("Sure?", "Version 1 has 3 products, from 1 € to 3 €", calls("data_status")) == ["1 €", "3 €"]
    assert unverified("Well?", "It is 640 €", calls("price", sku="640")) == ["640 €"]
    assert writer.launch()["unverified"] == ["640 €"]

    writer.delete(f"{PIPELINE}/conversations/{conversation}/")
    erased = [writer.api.get(job["url"]).json() for job in writer.get(f"{PIPELINE}/jobs/").json()["results"][1:]]
    assert [job["unverified"] for job in erased] == [[]] * 4


def test_another_agent_vouches_only_for_what_its_own_tools_gave(agent, llm, pipeline, admin):
    llm.add_agent(pipeline, "Acheteur")
    both = says("10.00 €, or 799.00 €")
    llm.script(calls("ask_acheteur", task="A1?"), A1, both, both, both)
    assert admin.launch()["unverified"] == ["799.00 €"]

    stock = create_pipeline(actor=SYSTEM, slug="stock", name="Stock")
    llm.add_agent(stock, instructions="A pallet costs 45 €.")
    add_sub_pipeline(actor=SYSTEM, pipeline=pipeline, target=stock, name="stock", description="Stock.")
    llm.script(calls("stock", message="Is it 60 €?"))
    llm.behave = says("45 €, 60 € or 799 €")
    assert admin.launch()["unverified"] == ["60 €", "799 €"]


def test_an_extraction_is_checked_against_its_document(agent, llm, member, workers):
    llm.behave = calls("final_result", total=1234.5, vat=246.9, date="2027-01-14")
    document = SimpleUploadedFile("devis.txt", "Devis du 14/01/2027. Total : 1 234,50 €".encode())
    form = {"message": "Read it.", "files": document, "columns": "Total\nVAT\nDate"}

    path = member.pages.post("/pipelines/ventes/documents/", form).url
    workers.settle()

    assert "No tool gave this figure" in member.pages.get(path).text
    book = load_workbook(io.BytesIO(member.pages.get(f"{path}workbook/").getvalue()))
    assert list(book.active.values)[1][1:] == (1234.5, 246.9, "2027-01-14", "Succeeded", "Figures to check: 246.9.")
    assert len(llm.requests) == 2


DECLARED = """
name = "port"
version = "1.0.0"
accepts = ["port*.csv"]
initial = "port.csv"

[tables.zones.columns]
zone = { header = "Zone", key = true }
prix = { header = "Prix", type = "number" }
"""


def test_a_declared_tools_notes_vouch_and_its_row_numbers_do_not(llm, pipeline, admin, member, workers):
    rows = "Surcharge carburant de 8,5 % non comprise\n\nZone;Prix\nNord;18,40\nSud;21,90\n"
    admin.decide("approve", admin.upload_package(zipped({"hns.toml": DECLARED, "port.csv": rows})).json())
    assert admin.post(f"{PIPELINE}/nodes/", package="port", slug="port").status_code == 201
    llm.add_agent(pipeline)
    llm.script(calls("get_zones", zone="Sud"))
    llm.behave = says("21,90 € (ligne 5), plus 8,5 % de surcharge et 5 € de frais.")

    path = member.pages.post(CHAT, {"message": "Le port pour le sud ?"}).url
    workers.settle()

    page = member.pages.get(path)
    assert text_of(page, "mark") == "5 €"
    assert "Surcharge carburant de 8,5 % non comprise" in text_of(page, ".call")
