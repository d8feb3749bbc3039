"""The `find` step: the one row that meets some conditions, or all of them."""

import re
from typing import Any

from hns.calls import sources_of
from hns.declared.misses import Wanted, no_row, several_rows
from hns.declared.parameters import constant
from hns.declared.runs import Run
from hns.declared.tables import RANGES, Column, Table, no_such_column
from hns.declared.views import Condition, Row, View
from hns.errors import Error
from hns.formulas.compiling import Scope, compile_formula
from hns.formulas.terms import MOMENTS, NUMBERS, Term, Type, Values, kind_name, needs_of
from hns.i18n import gettext as _
from hns.manifest.faults import Fault, Faulty, Key, blamed_on, goes_with
from hns.manifest.tools import FindStep

MAX_ROWS = 50_000

_CONDITION = re.compile(r"\s*(<>|<=|>=|=|<|>)(.*)", re.DOTALL)
_COMPARED_WITH = {
    **dict.fromkeys(("number", "integer", "band"), NUMBERS),
    "text": ("text", "integer"),
    "codes": ("text", "integer"),
    "datetime": ("datetime", "date"),
}


def split_condition(condition: str) -> tuple[str, str]:
    """Its operator and its formula."""
    if (parts := _CONDITION.fullmatch(condition)) is None:
        raise Error(_("A condition starts with =, <>, <, <=, > or >=, as in “= reference”."))
    return parts[1], parts[2].strip()


class Find:
    def __init__(self, key: Key, step: FindStep, table: Table, scope: Scope) -> None:
        self.name, self.step, self.table = step.name, step, table
        self.tests: list[tuple[Column, str, Term]] = []
        for name, condition in step.where.items():
            with blamed_on((*key, "where", name)):
                self.tests.append(self._test(self._column(name), condition, scope))
        with blamed_on((*key, "highest" if step.highest else "lowest")):
            self.by = self._ranking_column()
        self.otherwise = None if step.otherwise is None else self._fallback(key, step.otherwise)
        if cause := self._conflict():
            raise Faulty([Fault(key, cause)])

        deciding = [column for column, _operator, _term in self.tests] + ([self.by] if self.by else [])
        self.needs = table.needs.union(*(each.needs for each in deciding), needs_of(test[2] for test in self.tests))
        fields = {name: type_ for column in table.columns.values() for name, type_ in column.types.items()}
        row = Type("row", self.needs, fields)
        self.type = Type("list", self.needs, item=row) if step.all else row

    @property
    def indexed(self) -> tuple[Column, ...]:
        """The columns of the index that serves it: those that must be equal, then one that is ordered."""
        equal = [column for column, operator, _term in self.tests if operator == "="]
        ordered = [self.by] if self.by else [column for column, _operator, _term in self.tests if column not in equal]
        return (*equal, *ordered[:1])

    def run(self, run: Run) -> None:
        view = View(self.table, run.call)
        rows = run.attempt(self.name, self.needs, lambda values: self._rows(view, values))
        found: Any = list(rows.values()) if self.step.all else next(iter(rows.values()), self.otherwise)
        run.values[self.name] = found
        if run.may_see(self.needs):
            run.call.trail.cite(places := view.places(rows))
            if run.call.trail.working is not None:
                shown = found[:20] if self.step.all else found
                run.show(self.name, self.type, shown, table=self.table.name, sources=sources_of(places))
        if run.keeps_notes and run.call.caller.is_in(self.table.needs):
            run.call.trail.note(view.notes())

    def _rows(self, view: View, values: Values) -> dict[int, Row]:
        wanted: Wanted = [(column, operator, term.filled(values)) for column, operator, term in self.tests]
        conditions, columns = [view.compare(*each) for each in wanted], self.table.columns.values()
        if self.step.all:
            if len(rows := view.rows(columns, conditions, f"order by _rowid_ limit {MAX_ROWS + 1}")) > MAX_ROWS:
                raise Error(_("More than %(limit)d rows match.") % {"limit": MAX_ROWS})
            return rows
        rows = self._best(view, conditions, wanted) if self.by else view.rows(columns, conditions, "limit 2")
        if len(rows) > 1:
            raise Error(several_rows(view, wanted, conditions))
        if not rows and self.otherwise is None:
            raise Error(no_row(view, wanted, filled=self.by))
        return rows

    def _best(self, view: View, conditions: list[Condition], wanted: Wanted) -> dict[int, Row]:
        """An empty open cell ranks last; any other takes no part."""
        assert self.by
        by, direction = self.by, "desc" if self.step.highest else "asc"
        conditions = conditions if by.declared.open else [*conditions, Condition(f"{by.sql} not null")]
        order = f"order by {by.sql} {direction} nulls last, _rowid_ limit 2"
        ranked = list(view.rows(self.table.columns.values(), conditions, order).items())
        values = [row[by.name] for _rowid, row in ranked]
        if len(values) == 2 and values[0] == values[1] and self.step.ties != "first":
            tie = Condition(f"{by.sql} is null") if values[0] is None else view.compare(by, "=", values[0])
            raise Error(several_rows(view, [*wanted, (by, "=", values[0])], [*conditions, tie]))
        return dict(ranked[:1])

    def _column(self, name: str) -> Column:
        if name not in self.table.columns:
            raise Error(no_such_column(name, self.table.columns))
        return self.table.columns[name]

    def _test(self, column: Column, condition: str, scope: Scope) -> tuple[Column, str, Term]:
        operator, formula = split_condition(condition)
        term = compile_formula(formula, scope)
        if term.kind not in (kinds := _COMPARED_WITH.get(column.kind, (column.kind,))):
            message = _("%(column)s is compared with %(expected)s, and this is %(found)s.")
            raise Error(
                message % {"column": column.name, "expected": kind_name(kinds[0]), "found": kind_name(term.kind)}
            )
        if operator not in ("=", "<>") and (column.kind in RANGES or (column.kind, term.kind) == ("text", "integer")):
            raise Error(_("Only = and <> apply to %(column)s.") % {"column": column.name})
        return column, operator, term

    def _ranking_column(self) -> Column | None:
        if (name := self.step.highest or self.step.lowest) is None:
            return None
        if (column := self._column(name)).kind not in (*NUMBERS, *MOMENTS):
            raise Error(_("Choose by a column of numbers or of dates."))
        return column

    def _fallback(self, key: Key, given: dict[str, Any]) -> Row:
        """The columns that it leaves out are blank."""
        row: Row = {name: None for column in self.table.columns.values() for name in column.types}
        for name, value in given.items():
            with blamed_on((*key, "otherwise", name)):
                column = self._column(name)
                row[name] = constant(value, "text" if column.is_text else column.kind)
        return row

    def _conflict(self) -> str:
        step = self.step
        if (step.highest and step.lowest) or (step.all and (self.by or step.otherwise is not None)):
            return _("Choose one of highest, lowest and all. With all, there is no otherwise.")
        if step.ties == "first" and not self.by:
            return goes_with("ties", "highest / lowest")
        if self.table.owned and (self.by or step.otherwise is not None):
            return _(
                "Each caller gets only some rows of this table, and a row that is absent must not change a price. "
                "Remove otherwise, highest and lowest."
            )
        return ""
