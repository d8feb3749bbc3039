"""Besides right and refused, a reading may be unsure. A doubt says where, why, and which reading was taken."""

from enum import StrEnum, auto

from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from hns.errors import describe, problem
from hns.i18n import gettext as _
from hns.phrases import joined
from hns.text import shorten, squeeze


class Kind(StrEnum):
    # Raised by a file alone.
    TOTAL = auto()
    OTHER_TABLE = auto()
    BESIDE = auto()  # by the survey only: a declaration says which columns it takes
    HIDDEN_ROWS = auto()
    STRUCK_ROWS = auto()
    MANUAL_CALCULATION = auto()
    DATE_ORDER = auto()
    CUT_LINE = auto()
    # Raised by comparing it with the one before.
    NEW_SHEET = auto()
    NEW_COLUMN = auto()
    LOST_COLUMN = auto()
    NEW_NOTE = auto()
    LOST_NOTE = auto()
    NEW_SECTION = auto()


class Reading(StrEnum):
    READ = auto()
    LEFT_OUT = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    NONE = auto()  # none is safe


class Doubt(TypedDict):
    """`key` names no row number, so the same doubt has the same key in next month's file."""

    key: str
    kind: Kind
    table: str
    sheet: str
    cell: str  # "C7", "7" for a whole row, or ""
    value: str  # the text in question
    reading: Reading
    message: str


def doubt(kind: Kind, reading: Reading, *, table: str = "", sheet: str = "", cell: str = "", value: str = "") -> Doubt:
    is_about_value = kind not in (Kind.HIDDEN_ROWS, Kind.STRUCK_ROWS, Kind.DATE_ORDER)
    found: Doubt = {
        "key": f"{kind}:{table}:{squeeze(value[:200]) if is_about_value else ''}",
        "kind": kind,
        "table": table,
        "sheet": sheet,
        "cell": cell,
        "value": shorten(value, 200),
        "reading": reading,
        "message": "",
    }
    found["message"] = word(found)
    return found


def word(found: Doubt, *, with_reading: bool = True) -> str:
    """The doubt as a sentence in the language now active, its place first."""
    causes: dict[str, str] = {
        Kind.TOTAL: _("“%(value)s” may be a total, a heading or a remark rather than data."),
        Kind.OTHER_TABLE: _("“%(value)s” seems to start another table, which runs to the end of the sheet."),
        Kind.BESIDE: _("Past an empty column, “%(value)s” may start another table, unrelated to the rows on its left."),
        Kind.HIDDEN_ROWS: _("Some rows are hidden or filtered out, such as “%(value)s”."),
        Kind.STRUCK_ROWS: _("Some rows are struck through, such as “%(value)s”."),
        Kind.MANUAL_CALCULATION: _(
            "The workbook is set to manual calculation, so the results of its formulas may be out of date. "
            "Set its calculation to automatic, and save it again."
        ),
        Kind.DATE_ORDER: _("Dates such as “%(value)s” may have the day or the month first."),
        Kind.CUT_LINE: _("The last line, “%(value)s”, looks cut short. Check that the file is whole."),
        Kind.NEW_SHEET: _("The sheet “%(value)s” is new."),
        Kind.NEW_COLUMN: _("The column “%(value)s” is new."),
        Kind.LOST_COLUMN: _("The column “%(value)s” is gone."),
        Kind.NEW_NOTE: _("A title or a footnote is new or has changed: “%(value)s”."),
        Kind.LOST_NOTE: _("A title or a footnote is gone: “%(value)s”."),
        Kind.NEW_SECTION: _("“%(value)s” was taken for a section's title, but may be a row left unfinished."),
    }
    readings: dict[str, str] = {
        Reading.READ: _("Read as data."),
        Reading.LEFT_OUT: _("Left out."),
        Reading.DAY_FIRST: _("Read day first."),
        Reading.MONTH_FIRST: _("Read month first."),
    }
    if not found["value"]:
        causes[Kind.TOTAL] = _("This row has no label, and may be a total rather than data.")
    if (found["kind"], found["reading"]) == (Kind.TOTAL, Reading.NONE):
        readings[Reading.NONE] = _("Remove the row if it is a total; if it is data, move it up.")
    needs_no_reading = (Kind.MANUAL_CALCULATION, Kind.LOST_COLUMN, Kind.NEW_NOTE, Kind.LOST_NOTE, Kind.NEW_SECTION)
    reading = readings.get(found["reading"], "") if with_reading and found["kind"] not in needs_no_reading else ""
    cause = joined(" ", filter(None, [causes[found["kind"]] % found, reading]))
    return describe(problem(cause, sheet=found["sheet"], cell=found["cell"]))
