"""What a new version changed in the rows, and whether that looks like a mistake."""

from collections.abc import Collection, Iterator
from copy import copy
from typing import Any

from django.conf import settings

from apps.core import files
from apps.core.actors import Actor
from apps.core.notes import Note, note
from apps.datasets.models import DataVersion, Findings
from apps.sandbox import versions
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.versions import CalculatorComparison, Comparison, Parts, Preview, TableComparison
from hns.doubts import Doubt, Reading, word
from hns.doubts import Kind as DoubtKind
from hns.report import about, new_doubts

SUSPICIOUS_FACTOR = 2
FEWEST_LEAPS = 3
DOUBTS_QUOTED = 3


def compare_versions(
    *, actor: Actor, old: DataVersion, new: DataVersion, table: str | None = None, offset: int = 0, limit: int = 50
) -> Comparison:
    for version in (old, new):
        version.node.pipeline.require_editor(actor)
    return _compare(old, new, table=table, offset=offset, limit=limit)


def preview_version(
    *, actor: Actor, version: DataVersion, table: str | None = None, offset: int = 0, limit: int = 50, search: str = ""
) -> Preview:
    version.node.pipeline.require_editor(actor)
    data = files.local_path(version.data_id)
    return versions.preview(settings.HNS_SANDBOX, data=data, table=table, offset=offset, limit=limit, search=search)


def assess(old: DataVersion | None, new: DataVersion) -> None:
    """Give `new` the one-line summary of its change, and say what is suspicious about it, if anything."""
    new.summary, new.suspicion, doubts = _findings(old, new, doubts_since(old, new))
    new.report = {**new.report, "new_doubts": doubts}
    new.base_number = old.number if old else None


def findings_for_writer(old: DataVersion | None, new: DataVersion, kinds: Collection[str]) -> Findings:
    """Of the kinds of file that she brought, and of nothing in the data before that is kept from some callers."""
    code = new.package_version
    if code.kinds.are_several:
        old, new = old and _about(old, kinds), _about(new, kinds)
    doubts = doubts_since(old, new)
    if not code.restrictions.ask_who:
        return _findings(old, new, doubts, code.restrictions.open_parts(kinds))
    doubts = [doubt for doubt in doubts if doubt["kind"] != DoubtKind.LOST_NOTE]  # it quotes the earlier file
    found = _findings(old, new, doubts, code.restrictions.open_parts(kinds))
    remark = note("This counts only what everyone may see.")
    return found._replace(summary=found.summary and Note.join([found.summary, remark]))


def _about(version: DataVersion, kinds: Collection[str]) -> DataVersion:
    partial = copy(version)
    partial.report = about(version.report, kinds)
    return partial


def _findings(old: DataVersion | None, new: DataVersion, doubts: list[Doubt], only: Parts | None = None) -> Findings:
    summary, oddities = _weigh(old, new, only) if old and only != {} else (None, None)
    return Findings(summary, Note.join([oddities, _in_words(doubts)]) if oddities or doubts else None, doubts)


def doubts_since(old: DataVersion | None, new: DataVersion) -> list[Doubt]:
    if new.is_initial:  # an administrator has approved it, and nothing may quote it
        return []
    if old is None or "outlines" not in old.report:
        # No earlier file shows what is usual here, so only a doubt without a safe reading counts.
        return [doubt for doubt in new.report.get("doubts", []) if doubt["reading"] == Reading.NONE]
    # A lost column is among the oddities already. A lost note would be quoted from the earlier file.
    unsaid = {DoubtKind.LOST_COLUMN, DoubtKind.LOST_NOTE} if old.is_initial else {DoubtKind.LOST_COLUMN}
    return [doubt for doubt in new_doubts(old.report, new.report) if doubt["kind"] not in unsaid]


def _in_words(doubts: list[Doubt]) -> Note | None:
    if not doubts:
        return None
    quoted = [Note.verbatim(word(doubt)) for doubt in doubts[:DOUBTS_QUOTED]]
    more = note("The import’s report lists the others.") if len(doubts) > DOUBTS_QUOTED else None
    return Note.join([note("To be checked in the file:"), *quoted, more])


def _weigh(old: DataVersion, new: DataVersion, only: Parts | None) -> tuple[Note | None, Note | None]:
    try:
        comparison = _compare(old, new, limit=0, only=only)
    except ScriptFailed:
        return None, note("It could not be compared with the previous version.")
    gone = _absent_columns(new) - _absent_columns(old)
    oddities = [note("the column %(column)s is no longer in the file", column=header) for header in sorted(gone)]
    oddities += [oddity for table in comparison.tables for oddity in _oddities(table, gone)]
    oddities += [oddity for each in comparison.calculators for oddity in _calculator_oddities(each)]
    oddities = list({str(oddity): oddity for oddity in oddities}.values())  # a table and a calculator may share a list
    suspicion = note("This looks odd: %(reasons)s.", reasons=Note.join(oddities, "; ")) if oddities else None
    return summarise(comparison), suspicion


def summarise(comparison: Comparison) -> Note:
    cells = [
        note(
            "Changes in the calculator %(name)s: %(formulas)s to formulas, %(constants)s to values.",
            name=each.name,
            formulas=each.formulas,
            constants=each.constants,
        )
        for each in comparison.calculators
    ]
    if not cells:
        return _summarise_rows(comparison)
    return Note.join([_summarise_rows(comparison), *cells] if comparison.tables else cells)


def _summarise_rows(comparison: Comparison) -> Note:
    # A note has no plural forms, and French words agree with their number.
    counts = [
        (comparison.added, note("1 added"), note("%(count)s added", count=comparison.added)),
        (comparison.removed, note("1 removed"), note("%(count)s removed", count=comparison.removed)),
        (comparison.changed, note("1 changed"), note("%(count)s changed", count=comparison.changed)),
    ]
    parts = [
        *(one if count == 1 else several for count, one, several in counts if count),
        note("largest %(change)s", change=_percentage(comparison.largest_change))
        if comparison.largest_change
        else None,
    ]
    return note("Rows: %(changes)s.", changes=Note.join(parts, ", ")) if any(parts) else note("No row changed.")


def _compare(old: DataVersion, new: DataVersion, **options: Any) -> Comparison:
    before, after = files.local_path(old.data_id), files.local_path(new.data_id)
    return versions.compare(settings.HNS_SANDBOX, old=before, new=after, **options)


def _absent_columns(version: DataVersion) -> set[str]:
    return {header for table in version.report.get("tables", []) for header in table["absent_columns"]}


def _oddities(table: TableComparison, gone: set[str]) -> Iterator[Note]:
    if (table.old_rows - table.new_rows) * 3 > table.old_rows:
        yield note(
            "%(table)s went from %(old)s rows to %(new)s", table=table.name, old=table.old_rows, new=table.new_rows
        )
    headers = {column.name: column.header for column in table.columns}
    for name in table.median_factors | table.slips:
        if (column := headers.get(name, name)) not in gone:
            moves = _odd_move(column, table.median_factors.get(name, 1), table.leaps.get(name, 0), table.new_rows)
            yield from list(moves) or _slip(column, table.slips.get(name))


def _calculator_oddities(calculator: CalculatorComparison) -> Iterator[Note]:
    """Whoever may hand in prices must not alter the logic unseen."""
    if first := calculator.first_formula:
        cell = f"{first.sheet}!{first.cell} ({first.label})".removesuffix(" ()")
        if calculator.formulas == 1:
            yield note("the formula of %(cell)s changed", cell=cell)
        else:
            yield note("%(count)s formulas changed, such as that of %(cell)s", count=calculator.formulas, cell=cell)
    moves = [odd for move in calculator.moves for odd in _odd_move(move.column, move.factor, move.leaps, move.count)]
    yield from moves or (odd for column, row in calculator.slips.items() for odd in _slip(column, row))


def _odd_move(column: str, factor: float, leaps: int, count: int) -> Iterator[Note]:
    if not 1 / SUSPICIOUS_FACTOR < factor < SUSPICIOUS_FACTOR:
        yield note("most values of %(column)s moved by %(change)s", column=column, change=_percentage(factor - 1))
    elif leaps >= max(FEWEST_LEAPS, count / 10):
        yield note("%(count)s values of %(column)s moved tenfold or more", count=leaps, column=column)


def _slip(column: str, row: str | None) -> Iterator[Note]:
    if row:
        yield note("%(column)s may be mistyped for “%(row)s”: it is off tenfold or more", column=column, row=row)


def _percentage(ratio: float) -> Note:
    if abs(ratio) < 0.005:
        return note("less than 1 %%")
    return note("%(number)s %%", number=f"{ratio * 100:+.0f}")
