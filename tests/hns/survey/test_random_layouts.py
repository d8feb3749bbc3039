"""Whatever the layout, the proposed declaration gives the true rows, this month and the next."""

import pytest

from hns.declared.reading import open_table
from hns.report import collect, new_doubts
from hns.survey.plan import Survey
from hns.survey.workbook import survey
from tests.support.layouts import PRICE, Layout
from tests.support.sheets import write


def imported(file, table):
    name, price = (next(one.name for one in table.included if one.header.endswith(text)) for text in ("Nom", PRICE))
    with collect() as report:
        rows = [(getattr(row, name), getattr(row, price)) for row in open_table(file, table.declaration())]
    return [(name, price and float(price)) for name, price in rows], report.as_json()


def check(folder, seed):
    layout = Layout(seed)
    march, april = layout.sheet(0), layout.sheet(1)
    first, second = (write(folder, layout.kind, sheet.rows) for sheet in (march, april))
    found = Survey.model_validate(survey(source=first._path, name="a", language="fr", header_rows={}, crossed={}))
    table = found.tables[0]
    assert table.include, (table.note, layout)
    (march_rows, before), (april_rows, after) = imported(first, table), imported(second, table)
    assert (march_rows, april_rows) == (march.truth, april.truth), layout
    assert [doubt["message"] for doubt in new_doubts(before, after) if "Hygiène" not in doubt["value"]] == [], layout
    assert any("8,5 %" in note for note in table.notes) == layout.has_footnote, layout


@pytest.mark.parametrize("seed", range(40))
def test_no_layout_is_misread(tmp_path, seed):
    check(tmp_path, seed)
