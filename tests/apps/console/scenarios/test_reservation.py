"""examples/scenarios/reservation.yaml, from its release to a booking that is undone, and to one that stays."""

import io

import pytest
from playwright.sync_api import expect

from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from apps.sandbox.archive import pack
from tests.support.browser import screenshot
from tests.support.chat import CHAT, send
from tests.support.models import calls, says
from tests.support.scenarios import EXAMPLE, REFUSES, Hotel, publish, start
from tests.support.services import add_webhook

WEBHOOKS = {
    "reserver": ["nom", "categorie", "arrivee", "depart", "total"],
    "annuler": ["reference"],
    "confirmer": ["email", "reference"],
}
STAY = {"arrivee": "2027-07-01", "depart": "2027-07-05", "adultes": 2, "enfants": 2}


@pytest.fixture
def village(settings, pipeline):
    zipped = pack(EXAMPLE.parents[1] / "sejours", settings.HNS_SANDBOX.limits)
    version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(zipped))
    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    create_node(actor=SYSTEM, pipeline=pipeline, package=version.package, slug="sejours")
    with Hotel(book="/reserver", cancel="/annuler") as service:
        for name, parameters in WEBHOOKS.items():
            add_webhook(settings, pipeline, service, name, [{"name": each} for each in parameters], is_public=False)
        yield service


def tell_the_total(request):
    return says(f"Cela fait {request.results[-1]['result']['checks']['sejour']['total']} €. À quel nom ?")


def test_a_stay_is_collected_quoted_approved_booked_and_cancelled(village, llm, pipeline, visit, editor, member):
    llm.add_agent(pipeline, "Réception")
    desk = visit(f"/admin/pipelines/pipeline/{pipeline.pk}/", editor)
    desk.get_by_label("This pipeline").get_by_role("link", name="Scenarios").click()
    desk.get_by_role("link", name="New scenario").click()
    desk.get_by_label("in YAML or JSON").fill(EXAMPLE.read_text("utf-8").replace("needs: [prise]", "needs: [prize]"))
    desk.get_by_role("button", name="Save and check").click()
    expect(desk.get_by_role("alert")).to_contain_text("There is no job prize. Did you mean prise?")
    desk.wait_for_load_state()
    desk.get_by_role("alert").get_by_role("link").first.click()
    assert desk.evaluate("id_source.value.slice(id_source.selectionStart, id_source.selectionEnd)").endswith("[prize]")
    screenshot(desk, "scenario-faults")
    desk.get_by_label("Or a file").set_input_files(EXAMPLE)
    desk.get_by_role("button", name="Save and check").click()
    expect(desk.get_by_label("Graph of the jobs")).to_contain_text("Annuler la réservation")
    expect(desk.get_by_role("button", name="Release")).to_be_visible()
    screenshot(desk, "scenario-draft")
    desk.get_by_role("button", name="Release").click()
    expect(desk.get_by_text("Version 1 is released")).to_be_visible()
    screenshot(desk, "scenario")

    chat = visit(CHAT, member)
    llm.script(calls("reservation", **STAY), says("Quelle chambre ?"))
    expect(send(chat, "Du 1er au 5 juillet 2027, deux adultes et deux enfants")).to_contain_text("Quelle chambre ?")
    llm.script(calls("reservation", categorie="Suite familiale"), tell_the_total)
    expect(send(chat, "La suite familiale")).to_contain_text("922.40 €")
    panel = chat.get_by_role("region", name="Réservation d'un séjour")
    expect(panel.locator("[aria-current]")).to_have_text("Le client")
    screenshot(chat, "scenario-phases")
    llm.script(calls("reservation", nom="Ada Martin", email="ada@example.com"), says("C'est transmis."))
    expect(send(chat, "Ada Martin, ada@example.com")).to_contain_text("C'est transmis.")
    expect(panel).to_contain_text("Waiting for a person")
    assert village.received == []

    village.answers["/confirmer"] = REFUSES
    desk.goto("/admin/")
    desk.get_by_role("link", name="Réservation d'un séjour").click()
    expect(desk.locator(".question .action")).to_contain_text("922.40")
    screenshot(desk, "scenario-review")
    desk.get_by_role("button", name="Approve").click()
    expect(desk.get_by_role("heading", level=1)).to_contain_text("Failed")
    expect(desk.locator(".graph .compensation.ok")).to_contain_text("Done")
    screenshot(desk, "scenario-undone")
    expect(panel).to_contain_text("Écrire au client: The call did not succeed.")
    expect(panel).to_contain_text("Nothing that it did remains")

    booked = {"nom": "Ada Martin", "categorie": "Suite familiale", "total": "922.40"}
    assert village.made == [booked | {"arrivee": "2027-07-01", "depart": "2027-07-05"}]
    assert (village.asked, village.cancelled) == (["reserver", "confirmer", "annuler"], ["R1"])
    assert all(request.is_signed_with() for request in village.received)

    del village.answers["/confirmer"]
    desk.set_viewport_size({"width": 390, "height": 800})
    desk.locator(".breadcrumbs").get_by_role("link", name="Réservation d'un séjour").click()
    desk.get_by_role("link", name="Start a run").click()
    typed = {"Catégorie": "FAM", "Arrivée": "2027-07-01", "Départ": "2027-07-05", "Adultes": "2", "Nom": "Ada Martin"}
    for label, value in (typed | {"Email": "ada@example.com"}).items():
        desk.get_by_label(label, exact=True).fill(value)
    desk.get_by_role("button", name="Start").click()
    expect(desk.get_by_role("button", name="Approve")).to_be_visible()
    screenshot(desk, "scenario-phone")
    assert desk.evaluate("document.documentElement.scrollWidth") <= 390
    desk.get_by_role("button", name="Approve").click()
    expect(desk.get_by_role("heading", level=1)).to_contain_text("Succeeded")
    expect(desk.locator("#asks")).to_contain_text("R2")


def test_the_tutorials_first_scenario_gives_the_total_that_it_shows(village, editor):
    tutorial = (EXAMPLE.parents[2] / "docs/scenarios.md").read_text("utf-8")
    publish(editor, tutorial.partition("```yaml\n")[2].partition("```")[0])

    run = start(editor, "devis", input={"arrivee": "2027-07-01", "depart": "2027-07-05"})

    assert f"a total of {run['output']['total']}." in tutorial
