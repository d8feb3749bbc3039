import pytest

from hns.doubts import Kind, Reading, doubt
from hns.outline import Outline
from hns.report import Report, new_doubts


def report(*doubts, **outline):
    return Report(doubts={one["key"]: one for one in doubts}, outlines=[Outline("T", "Tarifs", **outline)]).as_json()


def test_a_doubt_is_new_once_wherever_its_row_moves():
    march, april = (doubt(Kind.TOTAL, Reading.READ, table="T", cell=row, value="Total Nord") for row in ("7", "9"))
    assert new_doubts(report(), report(march)) == [march]
    assert new_doubts(report(march), report(april)) == []


@pytest.mark.parametrize("previous", [None, {}, {"tables": [], "warnings": []}])
def test_a_report_that_kept_no_doubts_raises_no_alarm(previous):
    assert new_doubts(previous, report(doubt(Kind.CUT_LINE, Reading.READ), columns=["Prix"])) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Tarif au 1er mars 2027", "Tarif au 01/04/2027"),
        ("Prix de mars 2027 (v2)", "Prix d'avril 2027 (v3)"),
        ("Valable du 1 au 31 décembre 2026", "Valable du 1 au 31 janvier 2027"),
        ("Printed Monday, March 1, 2027 at 09:30", "Printed Thursday, April 15, 2027 at 17:02"),
        ("Mercuriale semaine 9", "Mercuriale  semaine 13"),
    ],
)
def test_a_note_may_change_in_its_dates(before, after):
    assert new_doubts(report(notes=[before]), report(notes=[after])) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Gazole mars : 8,5 %", "Gazole avril : 9,5 %"),
        ("Gazole mars 8 %", "Gazole avril 9 %"),
        ("Franco dès 2000 €", "Franco dès 2050 €"),
        ("Prix HT 2027", "Prix TTC 2027"),
        ("Prix en €", "Prix en $"),
    ],
)
def test_any_other_change_to_a_note_is_one_doubt(before, after):
    [found] = new_doubts(report(notes=[before]), report(notes=[after]))
    assert after in found["message"]


def test_a_footer_may_count_the_rows():
    assert new_doubts(report(rows=8, notes=["8 articles"]), report(rows=9, notes=["9 articles"])) == []
    assert len(new_doubts(report(rows=8, notes=["Gazole 8 %"]), report(rows=9, notes=["Gazole 9 %"]))) == 1
