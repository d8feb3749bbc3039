"""What a draft's pages show of its samples: the rows that agents would get, or why the files cannot be read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import get_language

from apps.console.nodes.cells import Shown, show_row, show_value
from apps.core.actors import Actor
from apps.drafts.models import Draft, Trial
from apps.drafts.surveys import Findings, Found, left_out_columns, marks, surveyed_column
from apps.drafts.trials import first_rows, import_samples
from apps.sandbox import versions
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from hns import i18n, report
from hns.declared.package import Declared
from hns.declared.tables import Table as CheckedTable
from hns.doubts import Doubt, Kind
from hns.formulas.compiling import WORD
from hns.manifest.tables import Table
from hns.reader.values import ERROR_TEXT
from hns.text import squeeze

MAX_REMEDIES = 5


class Rows(NamedTuple):
    names: list[str]
    cells: list[list[Shown]]


class Remedy(NamedTuple):
    """A word that stands among numbers or dates, and could be treated as empty."""

    table: str
    column: str
    header: str
    word: str


@dataclass(frozen=True)
class TableView:
    name: str
    declared: Table
    found: Found | None
    units: dict[str, str]  # of each column
    rows: Rows
    count: int | None
    notes: list[str]
    skipped: list[tuple[str, list[int]]]  # each reason, and its rows
    restricted: list[tuple[str, str]]  # each column, and its audience

    @property
    def headings(self) -> list[tuple[str, str, bool]]:
        """Each column's name, its unit, and whether it holds numbers."""
        numbers = {self.rows.names[at] for row in self.rows.cells for at, cell in enumerate(row) if cell.is_number}
        # A percentage is stored as a fraction, which the sign would belie.
        return [(name, self.units.get(name, "").removeprefix("%"), name in numbers) for name in self.rows.names]

    @property
    def left_out(self) -> list[str]:
        columns = left_out_columns(self.declared, self.found.plan).values() if self.found else ()
        return [column.header or column.letter for column in columns]

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """What the survey guessed, as long as it stands."""
        if self.found is None:
            return []
        pairs = ((each, surveyed_column(name, each, self.found.plan)) for name, each in self.declared.columns.items())
        return [
            (plan.header or plan.letter, plan.note)
            for column, plan in pairs
            if plan
            and plan.note
            and plan.include
            and (column.type, column.ends) == (plan.declared.type, plan.declared.ends)
        ]


class Reading:
    """Making it runs the sandbox, so never under the write lock."""

    def __init__(self, actor: Actor, draft: Draft, *, rows: int = 0) -> None:
        self.draft, self.manifest, self.findings = draft, draft.manifest, Findings(draft)
        self.trial: Trial | None = None
        self.failure: Exception | None = None
        self._previews: dict[str, versions.Preview] = {}
        try:
            if self.manifest.declares_tools and draft.files.exists():
                self.trial = import_samples(actor=actor, draft=draft)
            if self.trial and rows:
                self._previews = first_rows(self.trial, rows)
        except (ScriptFailed, SandboxUnavailable) as failure:
            self.failure = failure
        self._limit = rows

    @property
    def report(self) -> dict[str, Any]:
        return dict(self.trial.report) if self.trial else {}

    @cached_property
    def tables(self) -> dict[str, TableView]:
        views: dict[str, TableView] = {}
        for name, table in Declared(self.manifest).tables.items():  # unions come last
            view = self._view(table)
            members = [views[member.name] for member in table.members]
            views[name] = replace(view, rows=_one_of_each(members, list(table.columns))) if members else view
        return views

    @property
    def news(self) -> list[Doubt]:
        """How a file that was replaced differs from the one before, other than in its rows."""
        earlier = getattr(self.draft.base, "initial", None)
        if earlier is None or not self.trial:
            return []
        if {each.file_id for each in self.draft.files.all()} <= {each.file_id for each in earlier.version.files.all()}:
            return []
        news = (Kind.NEW_SHEET, Kind.NEW_COLUMN, Kind.LOST_COLUMN, Kind.NEW_NOTE, Kind.LOST_NOTE, Kind.NEW_SECTION)
        with i18n.speaking(get_language() or ""):
            doubts = report.new_doubts(earlier.report, self.report)
        return [doubt for doubt in doubts if doubt["kind"] in news and not self._is_taken_up(doubt)]

    @property
    def remedies(self) -> list[Remedy]:
        problems = self.failure.problems if isinstance(self.failure, ScriptFailed) else []
        return list(dict.fromkeys(each for problem in problems for each in self._remedies(problem)))[:MAX_REMEDIES]

    def _is_taken_up(self, doubt: Doubt) -> bool:
        if doubt["kind"] == Kind.NEW_COLUMN and (table := self.manifest.tables.get(doubt["table"])):
            return any(squeeze(doubt["value"]) in marks(*column) for column in table.columns.items())
        return False

    def _remedies(self, problem: dict[str, Any]) -> Iterator[Remedy]:
        word = problem["value"]
        if not any(map(str.isalpha, word)) or any(map(str.isdigit, word)) or ERROR_TEXT.fullmatch(word):
            return
        for name, table in self.manifest.tables.items():
            found = self.findings.declared.get(name)
            if found is None or found.plan.sheet == problem["sheet"]:
                for each, column in table.columns.items():
                    is_there = squeeze(problem["column"]) in marks(each, column) or each == table.value
                    if is_there and column.type != "text" and not column.key and word not in column.empty:
                        yield Remedy(name, each, column.header_or(each), word)

    def _view(self, checked: CheckedTable) -> TableView:
        name, table, found = checked.name, checked.declared, self.findings.declared.get(checked.name)
        units = {each: column.declared.unit for each, column in checked.columns.items()}
        outlines = zip(self.report.get("outlines", ()), self.report.get("tables", ()), strict=True)
        if read := next(((outline, counts) for outline, counts in outlines if outline["table"] == name), None):
            count, notes, skipped = read[1]["rows"], read[0]["notes"], read[1]["skipped"]
        else:
            count, notes, skipped = (
                (found.plan.row_count, found.plan.notes, found.plan.skipped) if found else (None, [], [])
            )
        by_reason = defaultdict(list)
        for row in skipped:
            by_reason[row["reason"]].append(row["row"])
        if preview := self._previews.get(name):
            rows = _as_imported(preview, table)
        else:
            rows = self._as_surveyed(table, found) if found else Rows(list(units), [])
        restricted = [(each, own.only_for) for each, own in checked.as_enforced.columns.items() if own.only_for]
        return TableView(name, table, found, units, rows, count, notes, list(by_reason.items()), restricted)

    def _as_surveyed(self, table: Table, found: Found) -> Rows:
        """While the import fails, the rows as the file has them."""
        columns = {name: surveyed_column(name, column, found.plan) for name, column in table.columns.items()}
        places = {name: found.plan.columns.index(column) for name, column in columns.items() if column}
        first = found.plan.first_rows[: self._limit]
        return Rows(
            list(places), [[show_value(row.cells[at], is_number=False) for at in places.values()] for row in first]
        )


def _as_imported(preview: versions.Preview, table: Table) -> Rows:
    """A word that is treated as empty stands in its cell, as in the file."""
    words = {name + WORD for name, column in table.columns.items() if column.empty}
    every = [column.name for column in preview.columns]
    names = [name for name in every if name not in words]
    rows = (dict(zip(every, show_row(row, preview.columns), strict=True)) for row in preview.rows)
    return Rows(
        names, [[row[name] if row[name].text else row.get(name + WORD, row[name]) for name in names] for row in rows]
    )


def _one_of_each(members: list[TableView], names: list[str]) -> Rows:
    """A union's rows: the first of each of its tables."""
    firsts = (dict(zip(each.rows.names, row, strict=True)) for each in members for row in each.rows.cells[:1])
    return Rows(names, [[row.get(name, Shown("", is_number=False)) for name in names] for row in firsts])
