import pytest

from apps.drafts.models import Draft
from tests.support import quarry
from tests.support.pages import form_of, text_of

PRICE = {
    "parameters": {"reference": {}},
    "steps": [{"name": "item", "find": "catalogue", "where": {"reference": "= reference"}}],
    "returns": {"price": "item.prix"},
}
TWICE = {
    "parameters": {"reference": {}},
    "steps": [{"name": "one", "call": "price"}],
    "returns": {"total": "one.price * 2", "half": "one.price * .5"},
}
FORMULA = "tool-results-0-formula"


@pytest.fixture
def draft(admin):
    return quarry.draft(admin, "catalogue", tools={"price": PRICE, "twice": TWICE})


@pytest.fixture
def open_tool(admin, draft):
    return lambda name="price": form_of(admin.pages.get(f"{draft.get_absolute_url()}tools/{name}/"), "seal")


def saved(draft):
    return Draft.objects.get(pk=draft.pk).manifest


def test_a_faulty_tool_is_kept_as_typed_and_holds_the_version_back_until_it_is_dropped(admin, draft, open_tool):
    page = open_tool().send(do="save", **{FORMULA: "ROUND(item.prix"})

    assert "incomplete" in text_of(page, ".errorlist")
    assert open_tool().values[FORMULA] == ["ROUND(item.prix"]
    assert saved(draft).tools["price"].returns == {"price": "item.prix"}
    assert "price Not saved" in text_of(admin.pages.get(draft.get_absolute_url()), "#computed-tools")

    open_tool().send(do="discard")
    assert open_tool().values[FORMULA] == ["item.prix"]
    assert Draft.objects.get().unfinished == {}


def test_rows_are_added_moved_and_removed_without_a_script_and_a_removal_can_be_undone(open_tool):
    def press(order):
        return form_of(open_tool().send(rows=order), "seal")

    press("add tool-steps check")
    assert press("up tool-steps-1").values["tool-steps-0-kind"] == ["check"]
    without = press("remove tool-steps-1")
    assert "tool-steps-1-table" not in open_tool().values

    without.send(undo=without.element.find(attrs={"name": "undo"})["value"])
    assert open_tool().values["tool-steps-1-conditions-0-value"] == ["reference"]
    assert open_tool().send(rows="add tool-name").status_code == 400


def test_a_new_order_of_results_is_a_change_like_any_other(open_tool):
    open_tool("twice").send(rows="up tool-results-1")

    assert open_tool("twice").values["tool-results-0-name"] == ["half"]


def test_an_older_tab_undoes_nothing_until_it_is_told_to(draft, open_tool):
    first, second = open_tool(), open_tool()
    first.send(do="save", **{FORMULA: "item.prix * 2"})

    stale = second.send(do="save", **{FORMULA: "item.prix * 3"})

    assert "changed in another tab" in text_of(stale)
    assert open_tool().values[FORMULA] == ["item.prix * 2"]
    form_of(stale, "seal").send(do="overwrite")
    assert open_tool().values[FORMULA] == ["item.prix * 3"]


def test_a_tool_that_another_calls_is_not_removed(draft, open_tool):
    assert "twice calls it" in text_of(open_tool().send(do="remove"), "body")
    open_tool("twice").send(do="remove")

    assert list(saved(draft).tools) == ["price"]


def test_a_kept_answer_shows_when_a_change_breaks_it_until_the_new_one_is_accepted(admin, draft, open_tool):
    missed = open_tool().send(do="try", **{"args/reference": "Z9"})
    assert "No row of catalogue has reference = Z9" in text_of(missed, "#outcome")
    tried = open_tool().send(do="try", **{"args/reference": "g1"})
    assert "Catalogue · row 2 RéférenceG1" in text_of(tried, ".working-out").replace("Référence ", "Référence")

    assert "changed meanwhile" in text_of(
        form_of(tried, "seal").send(True, do="keep", **{"args/reference": "S2"}), "body"
    )
    form_of(tried, "seal").send(do="keep")
    assert [(each.arguments, each.result) for each in saved(draft).examples] == [
        ({"reference": "g1"}, {"price": "12.4"})
    ]

    changed = open_tool().send(**{FORMULA: "item.prix + 1"})
    assert "Another answer Price 12.4 → 13.4" in text_of(changed, "#trial")
    open_tool().send(do="save")
    examples = form_of(admin.pages.get(f"{draft.get_absolute_url()}examples/"), "accept")
    page = examples.send(True, accept=examples.element.find(attrs={"name": "accept"})["value"])
    assert "As expected" in text_of(page, "#examples")
    assert [each.result for each in saved(draft).examples] == [{"price": "13.4"}]


def test_a_price_without_an_end_is_found_though_its_column_was_only_optional(admin):
    columns = quarry.COLUMNS["historique"] | {"au": {"header": "Valable au", "type": "date", "optional": True}}
    draft = quarry.draft(admin, "historique", tables={"historique": {"file": "historique", "columns": columns}})
    editor = form_of(admin.pages.get(f"{draft.get_absolute_url()}patterns/dated/"), "do").send(True, do="start")

    tried = form_of(editor, "seal").send(do="try", **{"args/reference": "G1", "args/day": "2027-06-30"})

    assert text_of(tried, ".result") == "Price 12.4"
