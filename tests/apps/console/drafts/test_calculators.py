"""Choosing a calculator's cells on its sheet, and trying it there."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from apps.drafts.models import Draft
from tests.support import drafts
from tests.support.calculators import QUOTE, QUOTE_DECLARED, changed, save
from tests.support.drafts import draft_of
from tests.support.pages import form_of, text_of


@pytest.fixture
def start(tmp_path, admin):
    def start(book=QUOTE, **calculators):
        sample = ("devis.xlsx", save(tmp_path, book).read_bytes())
        draft = draft_of(admin, {"": sample}, tables={}, calculators=calculators, accepts=["*.xlsx"], language="en")
        return draft, reverse("admin:drafts_draft_calculator", args=[draft.pk])

    return start


@pytest.mark.recovery
def test_a_person_clicks_cells_tries_values_and_saves(start, visit, admin):
    draft, url = start()
    page = visit(url, admin)
    expect(page.get_by_role("status", name="Total HT")).to_have_text("69")

    page.get_by_role("button", name="B8 6.9").click()
    expect(page.get_by_role("status", name="Prix net")).to_have_text("6.9", timeout=60_000)
    page.get_by_role("textbox", name="Quantité").fill("48")
    expect(page.get_by_role("status", name="Total HT")).to_have_text("298.08", timeout=60_000)
    page.get_by_role("textbox", name="Référence").fill("Z9")
    expect(page.locator("#failure")).to_contain_text("“Prix catalogue” (Devis!B6) gives #N/A", timeout=60_000)
    page.get_by_role("button", name="Save").click()
    page.wait_for_url(f"**{draft.get_absolute_url()}")

    draft.refresh_from_db()
    calculator = draft.manifest.calculators["devis"]
    assert (list(calculator.inputs), list(calculator.outputs)) == (["reference", "quantite"], ["total_ht", "prix_net"])


def test_a_result_that_an_import_would_refuse_cannot_be_saved(start, admin):
    draft, url = start(changed(QUOTE, "Devis", A11=[["Tirage", "=RAND()"]]), devis=QUOTE_DECLARED)
    clicked = form_of(admin.pages.get(url, {"name": "devis"}), "state").send(click="B11")

    assert "It depends on chance" in text_of(clicked)
    assert "It cannot be saved as it is." in text_of(form_of(clicked, "state").send(save=""))
    draft.refresh_from_db()
    assert list(draft.manifest.calculators["devis"].outputs) == ["total"]


def test_a_second_tab_does_not_undo_the_first_and_keeps_what_was_typed(start, admin):
    draft, url = start(devis=QUOTE_DECLARED)
    first, second = (form_of(admin.pages.get(url, {"name": "devis"}), "state") for _ in range(2))

    first.send(save="", **{"outputs.total.name": "Montant dû"})
    stale = second.send(save="", description="Mine")

    assert "this changed after you opened the page" in text_of(stale)
    assert form_of(stale, "state").values["description"] == ["Mine"]
    draft.refresh_from_db()
    assert draft.declaration["calculators"]["devis"]["outputs"] == {"montant_du": QUOTE_DECLARED["outputs"]["total"]}


def test_a_sample_that_is_no_xlsx_is_told_so(admin):
    url = reverse("admin:drafts_draft_calculator", args=[draft_of(admin).pk])

    assert "A calculator must be an xlsx" in text_of(admin.pages.get(url, follow=True), "body")


def test_starting_from_a_spreadsheet_offers_its_calculator_alone_until_a_list_is_chosen(tmp_path, admin):
    page = drafts.start(admin, {"devis.xlsx": save(tmp_path).read_bytes()})

    assert "devis Calculateur de devis reference, quantite → total_ht" in text_of(page)
    assert not Draft.objects.get().manifest.tables

    form_of(page, "include").send(include=":Articles#1")

    assert [table.sheet for table in Draft.objects.get().manifest.tables.values()] == ["Articles"]
