import pytest

from apps.console.packages.changes import changes_in_words
from hns.manifest import Manifest
from tests.support.drafts import COLUMNS, DECLARATION

PRICE = COLUMNS["price"]
FOR_BUYERS = PRICE | {"only_for": "buyers"}
QUOTE = {"inputs": {"count": {"cell": "B1"}}, "outputs": {"total": {"cell": "B2"}}}


def with_tax(price):
    return plants(columns=COLUMNS | {"price": price, "taxed": {"formula": "price * 1.2", "optional": True}})


def plants(price=PRICE, **keys):
    return {"tables": {"plants": {"columns": COLUMNS | {"price": price}, **keys}}}


@pytest.mark.parametrize(
    ("before", "after", "disclosed", "others"),
    [
        (plants(), plants(), [], []),
        (
            plants(),
            plants(PRICE | {"header": "Cost"}),
            ["Agents will now get the column Cost."],
            ["Agents will no longer get the column Price."],
        ),
        (plants(FOR_BUYERS), plants(), ["Everyone will now get the column Price."], []),
        (plants(), plants(FOR_BUYERS), [], ["Only “buyers” gets the column Price."]),
        (
            plants(FOR_BUYERS),
            with_tax(FOR_BUYERS),
            ["Only “buyers” gets the column taxed."],
            ["The column taxed is computed as price * 1.2."],
        ),
        (
            with_tax(FOR_BUYERS),
            with_tax(PRICE),
            ["Everyone will now get the column Price.", "Everyone will now get the column taxed."],
            [],
        ),
        (plants(rows_of="code"), plants(), ["Everyone will now get every row."], []),
        (plants(notes=False), plants(), ["Agents will now get its titles and footnotes."], []),
        (plants(tools=[]), plants(tools=["search"]), ["It offers these tools: search."], []),
        (plants(), plants(PRICE | {"places": 0}), [], ["Price — Decimals to round to: “0”, instead of nothing."]),
        (plants(), plants(encoding="cp850"), [], ["encoding: “cp850”, instead of nothing."]),
        (
            {"calculators": {"quote": QUOTE}},
            {"calculators": {"quote": QUOTE | {"outputs": {"margin": {"cell": "B9"}}}}},
            ["Agents will now get margin, from B9."],
            ["total is removed."],
        ),
    ],
)
def test_each_change_is_said_and_those_that_disclose_something_stand_out(before, after, disclosed, others):
    sections = changes_in_words(*(Manifest.model_validate(DECLARATION | keys) for keys in (before, after)))
    changes = [change for _, of_one in sections for change in of_one]
    assert [change.sentence for change in changes if change.discloses] == disclosed
    assert [change.sentence for change in changes if not change.discloses] == others
