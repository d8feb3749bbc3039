"""Writing a scenario without knowing its format: Add a step, the faults' advice, and the manual."""

import json
import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from apps.scenarios.format.reading import read
from apps.scenarios.models import Draft
from tests.support.browser import screenshot
from tests.support.pages import text_of
from tests.support.scenarios import EXAMPLE, booking, document, draft, job, mail, quote, start

NEW = "/admin/scenarios/scenario/pipeline/{}/new/"
BY_HAND = """\
format: hpl/v1  # keep me
pipeline_id: stay
name: Séjour 🏖
allowed_connectors:
- tarifs
jobs:
    -   id: main
        steps:
            - {id: quote, connector: tarifs, tool: price, inputs: {sku: {value: "012"}}}

# The end."""


def add_book(editor, source, **fields):
    form = {"step-tool": "book", "add_step": "book", "step-origin-guest": "input", "step-needs_approval": "on"}
    form |= {"step-origin-total": "value", "step-text-total": "no"}
    address = Draft.objects.get(pk=draft(editor, source)["id"]).get_absolute_url()
    return editor.pages.post(address, {"source": source.replace("\n", "\r\n"), **form, **fields}, follow=True)


def test_a_scenario_is_built_with_the_form_alone(hotel, node, pipeline, editor, visit):
    page = visit(NEW.format(pipeline.pk), editor)

    def choose(tool):
        page.get_by_label("Tool", exact=True).select_option(tool)
        page.get_by_role("button", name="Show its inputs").click()

    choose("price")
    page.get_by_label("quantity", exact=True).select_option(label="A fixed value")
    page.get_by_label("quantity: the value").fill("three")
    page.get_by_label("Start with it").check()
    page.get_by_role("button", name="Add the step").click()
    expect(page.get_by_text("This must be a whole number.")).to_be_visible()
    page.get_by_label("quantity: the value").fill("3")
    page.get_by_label("quantity: the value").press("Enter")
    expect(page.get_by_text("No fault.")).to_be_visible()
    choose("book")
    expect(page.get_by_label("Needs approval")).to_be_checked()
    page.get_by_label("guest", exact=True).select_option(label="Asked when the run starts")
    page.get_by_label("total", exact=True).select_option(label="The result of “price”")
    page.get_by_label("total: the value").fill("total")
    screenshot(page, "scenario-add-step")
    page.get_by_role("button", name="Add the step").click()
    expect(page.get_by_label("Graph of the jobs")).to_contain_text("book")
    page.get_by_role("button", name="Release").click()
    expect(page.get_by_text("Version 1 is released")).to_be_visible()

    run = start(editor, "my_scenario", input={"sku": "A1", "guest": "Ada"})

    assert run["reviews"][0]["action"]["arguments"] == {"guest": "Ada", "total": "30.00"}


@pytest.mark.parametrize(
    "source",
    [
        BY_HAND,
        EXAMPLE.read_text("utf-8"),
        json.dumps(document(job("main", quote())), indent=2),
        json.dumps(document(job("one", quote()), job("two", mail()))),
    ],
    ids=["by hand", "with anchors and phases", "JSON", "with jobs side by side"],
)
def test_the_step_comes_last_and_what_was_written_stays(hotel, node, editor, source):
    add_book(editor, source)

    written = Draft.objects.get().source
    reading = read(written)
    [last] = reading.document.stages[-1]
    added = last.steps[-1]
    assert (reading.faults, added.id, added.manual_review, added.side_effect) == ([], "book", True, True)
    assert added.as_data()["inputs"]["total"] == {"value": "no"}
    characters = iter(written)
    assert all(character in characters for character in source)
    assert not source.startswith("{") or json.loads(written)


def test_a_step_that_cannot_be_added_loses_nothing(hotel, editor):
    for source, fields, words in [
        (BY_HAND + "\nreview: true", {}, "Mend the text first"),
        (BY_HAND, {"step-origin-total": "steps.quote", "step-text-total": "the total"}, "Name a field"),
        (BY_HAND, {"step-text-guest": "Ada"}, "Choose “A fixed value”"),
        (BY_HAND.replace("connectors:\n- tarifs", "connectors: &all [tarifs]\nmetadata: {all: *all}"), {}, "yourself"),
    ]:
        assert words in text_of(add_book(editor, source, **fields), "#add-step")
        assert Draft.objects.first().source == source


@pytest.mark.parametrize(
    ("fields", "meant"),
    [
        ({"review": True}, "manual_review"),
        ({"args": {}}, "inputs"),
        ({"timeout": 3}, "timeout_seconds"),
        ({"retry": {"attempts": 2}}, "max_attempts"),
        ({"output_schema": {"type": "object", "properties": {"a": {"type": "string", "minlength": 1}}}}, "minLength"),
    ],
)
def test_an_unknown_field_is_met_with_the_right_one(fields, meant):
    [fault] = read(json.dumps(booking(**fields))).faults

    assert str(fault.cause) == f"There is no such field. Did you mean {meant}?"


def test_a_fault_shows_its_line_in_the_readers_language(pipeline, editor):
    def faults(source):
        page = editor.pages.post(NEW.format(pipeline.pk), {"source": source}, follow=True, HTTP_ACCEPT_LANGUAGE="fr")
        return text_of(page, ".faults")

    assert re.search(
        r"ligne 9 .* review: true.*manual_review", faults(BY_HAND.replace("price,", "price, review: true,"))
    )
    assert re.search(r"ligne 3 name: Séjour: été Ce n’est ni .* Indentez", faults(BY_HAND.replace(" 🏖", ": été")))


def test_the_page_links_to_the_manual_whose_own_links_hold(pipeline, editor):
    links = BeautifulSoup(editor.pages.get(NEW.format(pipeline.pk)).text, "html.parser").select("main a[hreflang]")

    guide, fields = (editor.pages.get(link["href"]).text for link in links)

    assert 'href="scenario-format.md#the-hash"' in guide
    assert '<h2 id="the-hash">' in fields
    assert "Start here Tutorial: from a price list" in text_of(editor.pages.get("/manual/"), "article")
    assert editor.pages.get("/manual/nothing.md").status_code == 404
