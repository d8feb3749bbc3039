"""A tool as rows of a form: what is shown comes back unchanged, and a fault shows where it was typed."""

import pytest
from bs4 import BeautifulSoup
from django.template.loader import render_to_string
from django.utils import translation

from apps.console.tools.checking import check
from apps.console.tools.forms import Setting, ToolForm
from apps.console.tools.showing import as_typed
from apps.console.tools.typed import TypedTool
from apps.drafts.models import Draft
from hns.declared.package import Declared
from hns.manifest import Manifest, tools
from tests.support import quarry
from tests.support.pages import _values_of

LINE = {
    "description": "Two lines,\nand <b>markup</b>",
    "notes": False,
    "only_for": "sales",
    "reveals": ["total"],
    "parameters": {
        "reference": {"description": "A code", "choices": ["G1", "1,5", " padded "], "default": "G1"},
        "quantity": {"type": "number", "min": 0, "max": 1500.5, "unit": "t", "default": 0.0000001},
        "day": {"type": "date", "optional": True, "min": "2026-02-01"},
        "urgent": {"type": "yes_no", "default": False},
        "remark": {"default": ""},
    },
    "steps": [
        {"name": "limit", "check": "quantity <= 1000.5", "message": "Ask us."},
        {"check": 'reference <> "a,b;1.5"', "message": "No."},
        {"name": "item", "find": "catalogue", "where": {"reference": "= reference"}, "otherwise": {}},
        {
            "name": "tier",
            "find": "paliers",
            "where": {"seuil": "<= MAX(1, quantity)"},
            "highest": "seuil",
            "ties": "first",
            "otherwise": {"taux": 0.025},
        },
        {"name": "best", "find": "offres", "lowest": "prix", "otherwise": {"fournisseur": ""}},
        {"name": "offers", "find": "offres", "all": True},
        {"name": "unit", "formula": "IF(urgent,\n  ROUND(item.prix * 1.2, 2), item.prix)"},
    ],
    "returns": {"total": "unit * quantity", "offers": "COUNT(offers)"},
}
ORDER = {
    "steps": [{"name": "detail", "call": "line", "each": "lines", "with": {"urgent": "TRUE"}}],
    "returns": {"total": "SUM(detail.total)"},
}
MANIFEST = Manifest.model_validate(quarry.declaration() | {"tools": {"line": LINE, "order": ORDER}})
DRAFT, PACKAGE = Draft(pk=1, declaration=MANIFEST.declared()), Declared(MANIFEST)


def page_of(name, typed):
    form = ToolForm(Setting(typed, check(DRAFT, PACKAGE, name, typed).faults, PACKAGE.tables, PACKAGE.tools))
    return BeautifulSoup(render_to_string("console/tools/editor.html", {"form": form, "draft": DRAFT}), "html.parser")


def sent(name, **changes):
    """What a browser sends back for that tool's page."""
    controls = page_of(name, as_typed(name, MANIFEST.tools[name])).select("main :is(input, select, textarea)[name]")
    values = {control["name"]: value for control in controls for value in _values_of(control)}
    return TypedTool.posted(values | changes)


def test_these_tools_use_every_key_of_the_format():
    steps = [*LINE["steps"], *ORDER["steps"]]
    used = {key for part in [LINE, *steps, *LINE["parameters"].values()] for key in part}
    models = [tools.ComputedTool, tools.Parameter, *tools.STEP_KINDS.values()]

    assert {field.alias or name for model in models for name, field in model.model_fields.items()} == used


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("name", ["line", "order"])
def test_a_tool_comes_back_from_its_form_unchanged(name, language):
    with translation.override(language):
        checked = check(DRAFT, PACKAGE, name, sent(name))

    assert checked.faults == {}
    assert checked.package.manifest.model_dump_json() == MANIFEST.model_dump_json()


def test_a_number_without_its_zero_is_shown_with_it_in_french():
    with translation.override("fr"):
        assert as_typed("half", tools.ComputedTool(returns={"half": "3 * .5"})).results[0].formula == "3 * 0,5"


def test_what_a_french_excel_user_types_is_understood():
    typed = {
        "tool-name": "Prix d’une ligne",
        "tool-parameters-1-max": "1 200,5",
        "tool-parameters-2-min": "03/02/2026",
        "tool-steps-3-otherwise-0-value": "2,5 %",
        "tool-steps-6-formula": "=arrondi(Item.Prix * 1,2; 2)",
    }
    with translation.override("fr"):
        declared = check(DRAFT, PACKAGE, "line", sent("line", **typed)).package.manifest.tools

    tool = declared["prix_d_une_ligne"]
    assert (tool.parameters["quantity"].max, tool.parameters["day"].min) == (1200.5, "2026-02-03")
    assert (tool.steps[3].otherwise, tool.steps[6].formula) == ({"taux": 0.025}, "ROUND(Item.Prix * 1.2, 2)")
    assert declared["order"].steps[0].call == "prix_d_une_ligne"


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("tool-name", "order", "Another tool has this name"),
        ("tool-parameters-1-name", "2 tonnes", "Start with a letter"),
        ("tool-parameters-1-max", "1,000", "not of the right type"),
        ("tool-steps-0-formula", "unit > 1", "The step unit must come before"),
        ("tool-steps-2-table", "gone", "no table named"),
        ("tool-steps-3-conditions-0-value", "ROUND(", "incomplete"),
        ("tool-steps-3-by", "", "To be filled in"),
        ("tool-steps-6-formula", "item.pri", "item has no pri"),
        ("tool-results-1-name", "Total", "already in this list"),
        ("tool-results-1-formula", "reference * 2", "a text"),
    ],
)
def test_a_fault_is_shown_at_its_input_which_keeps_its_text(path, text, fault):
    page = page_of("line", sent("line", **{path: text}))

    assert [fault in errors.text for errors in page.select(".errorlist")] == [True]
    assert fault in page.find(id=path).find_parent(class_="field").text
    assert _values_of(page.find(id=path))[0].replace("_", " ") == (text.lower() if "name" in path else text)


def test_a_change_that_would_break_a_calling_tool_says_which():
    page = page_of("line", sent("line", **{"tool-results-0-name": "amount"}))

    assert "The tool order calls this one, and would no longer work: detail has no total" in page.text


def test_a_formula_is_offered_only_the_names_that_precede_it():
    page = page_of("line", sent("line"))
    offered = [each["value"] for each in page.select("#tool-steps-3-conditions-0 [data-inserts] option")]

    assert {"quantity", "item.prix", "ROUND("} <= set(offered)
    assert not {"tier.taux", "unit"} & set(offered)
