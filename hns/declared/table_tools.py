"""The three tools of a table: get_, search_ and total_."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from hns.calls import Call, Caller
from hns.declared.misses import no_row, several_rows
from hns.declared.parameters import described, record_of, value_type
from hns.declared.selections import Selection, selection_parameters
from hns.declared.tables import Column, Table, no_such_column
from hns.declared.totals import tally
from hns.declared.views import Condition, Row, View
from hns.errors import Error
from hns.formulas.terms import NUMBERS
from hns.i18n import gettext as _
from hns.i18n import ngettext
from hns.text import shorten, squeeze

PAGE_SIZE, MAX_PAGE_SIZE, NEAR_ROWS, MAX_KEYS = 50, 500, 10, 200

PAGING = {
    "page": (Annotated[int, Field(ge=1, le=1_000_000)], 1),
    "page_size": (Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)], PAGE_SIZE),
}


class TableTool:
    verb: ClassVar[str]

    def __init__(self, table: Table) -> None:
        self.table, self.name = table, f"{self.verb}_{table.name}"

    def is_for(self, caller: Caller) -> bool:
        return caller.is_in(self.table.needs) and bool(self.table.visible(caller))

    def description(self, caller: Caller) -> str:
        """Only one tool of a table describes its columns, which keeps the list of tools short."""
        offered = [verb for verb in ("search", "get", "total") if verb in self.table.declared.tools]
        if self.verb == offered[0] or (self.verb == "total" and offered[0] == "get"):
            listed = "; ".join(map(_legend, self.table.visible(caller).values()))
            columns = _("Columns: %(columns)s.") % {"columns": listed}
        else:
            columns = _("search_%(table)s describes the columns.") % {"table": self.table.name}
        return "\n".join(filter(None, [self.table.declared.description, self.purpose(), columns]))

    def purpose(self) -> str:
        raise NotImplementedError

    def parameters(self, caller: Caller) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError


class Get(TableTool):
    verb = "get"

    def is_for(self, caller: Caller) -> bool:
        return all(caller.is_in(column.needs) for column in self.table.key)

    def purpose(self) -> str:
        return _("The one row of %(table)s that has this key.") % {"table": self.table.name}

    def parameters(self, caller: Caller) -> dict[str, Any]:
        key = self.table.key
        one = value_type(key[0].kind) if len(key) == 1 else record_of({c.name: value_type(c.kind) for c in key})
        also = described(Annotated[list[one], Field(max_length=MAX_KEYS)], _("More keys to get at once."))  # type: ignore[valid-type]
        own = {c.name: described(value_type(c.kind), c.declared.description, c.declared.unit) for c in key}
        return own | {name: (kind, None) for name, kind in (("also", also), ("columns", list[str])) if name not in own}

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        view, key = View(self.table, call), self.table.key
        first = {column.name: arguments.pop(column.name) for column in key}
        columns = _chosen(self.table.visible(call.caller), arguments.get("columns"), key)
        if not (others := arguments.get("also")):
            return self._one(view, columns, first)
        rows, missing = [], []
        for each in [first, *(other if len(key) > 1 else {key[0].name: other} for other in others)]:
            try:
                rows.append(self._one(view, columns, each))
            except Error as error:
                missing.append(error.message)
        return {"rows": rows, "missing": missing}

    def _one(self, view: View, columns: list[Column], key: dict[str, Any]) -> Row:
        """The row that has this key as it is written or, failing that, in another case or with other accents."""
        wanted = [(column, "=", key[column.name]) for column in self.table.key]
        loose = [view.compare(*each) for each in wanted]
        if len(rows := view.rows(columns, loose, "limit 2")) > 1:
            exact = [Condition(f"{each.sql} = ?", (value,)) for each, _is, value in wanted if each.kind == "text"]
            rows = view.rows(columns, loose + exact, "limit 2") or rows
        if len(rows) != 1:
            raise Error(several_rows(view, wanted, loose) if rows else no_row(view, wanted))
        view.draw_on(rows)
        return _shown(columns, rows.values())[0]


class Search(TableTool):
    verb = "search"

    def purpose(self) -> str:
        said = _("Find rows of %(table)s, a page at a time. `total` counts the matches; `near` rows only come close.")
        return said % {"table": self.table.name}

    def parameters(self, caller: Caller) -> dict[str, Any]:
        columns = self.table.visible(caller)
        order = {"order_by": (Literal[*columns], None), "descending": (bool, False)}
        return selection_parameters(columns) | order | PAGING | {"columns": (list[str], None)}

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        view, visible = View(self.table, call), self.table.visible(call.caller)
        selection = Selection(view, visible, arguments["text"], arguments["filters"])
        columns, page, size = _chosen(visible, arguments["columns"]), arguments["page"], arguments["page_size"]
        direction = "desc" if arguments["descending"] else "asc"
        by = visible.get(arguments["order_by"])
        order = f"{view.sorted_by(by)} {direction} nulls last, _rowid_" if by else f"_rowid_ {direction}"
        rows = view.rows(columns, selection.conditions, f"order by {order} limit {size} offset {(page - 1) * size}")
        total = len(rows) if page == 1 and len(rows) < size else view.count(selection.conditions)
        answer = {"total": total, "page": page, "pages": -(-total // size), "rows": _shown(columns, rows.values())}
        conditions = selection.near(has_matches=total > 0) if page == 1 else None
        if near := view.rows(columns, conditions, f"order by {order} limit {NEAR_ROWS}") if conditions else {}:
            answer["near"] = _shown(columns, near.values())
        if not total and (hint := " ".join(selection.misses())):
            answer["hint"] = hint
        view.draw_on(rows | near)
        return answer


class Total(TableTool):
    verb = "total"

    def purpose(self) -> str:
        said = _("Count rows of %(table)s, in all and by `group_by`. `of` adds an exact sum, min, max and average.")
        return said % {"table": self.table.name}

    def parameters(self, caller: Caller) -> dict[str, Any]:
        columns = self.table.visible(caller)
        amounts = [name for name, column in columns.items() if column.kind in NUMBERS]
        of = {"of": (Literal[*amounts], None)} if amounts else {}
        return of | {"group_by": (Literal[*columns], None)} | selection_parameters(columns) | PAGING

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        view, visible = View(self.table, call), self.table.visible(call.caller)
        selection = Selection(view, visible, arguments["text"], arguments["filters"])
        of, by = visible.get(arguments.get("of", "")), visible.get(arguments["group_by"])
        whole, groups, rowids = tally(view, selection.conditions, of, by)
        answer = whole.figures(of)
        if by:
            page, size = arguments["page"], arguments["page_size"]
            shown = [{"group": group.label, **group.figures(of)} for group in groups[(page - 1) * size : page * size]]
            answer |= {"total_groups": len(groups), "page": page, "pages": -(-len(groups) // size), "groups": shown}
        hints = [] if whole.count else list(selection.misses())
        if (conditions := selection.near(has_matches=whole.count > 0)) and (near := view.count(conditions)):
            said = ngettext(
                "%(count)d other row nearly matches the text, and is not counted.",
                "%(count)d other rows nearly match the text, and are not counted.",
                near,
            )
            hints.append(said % {"count": near})
        view.draw_on(rowids)
        return answer | {"hint": " ".join(hints)} if hints else answer


def _chosen(visible: dict[str, Column], names: list[str] | None, always: Iterable[Column] = ()) -> list[Column]:
    if unknown := [name for name in names or () if name not in visible]:
        raise Error(no_such_column(shorten(unknown[0]), visible))
    return [column for name, column in visible.items() if not names or name in names or column in always]


def _shown(columns: list[Column], rows: Iterable[Row]) -> list[Row]:
    if not (words := {column.word for column in columns if column.word}):
        return list(rows)
    return [{name: value for name, value in row.items() if value is not None or name not in words} for row in rows]


def _legend(column: Column) -> str:
    declared = column.declared
    headers = [header for header in declared.headers[:1] if squeeze(header) != squeeze(column.name)]
    remarks = [*([declared.description] if declared.description else headers), declared.unit]
    if declared.open:
        remarks.append(_("null means no limit"))
    said = ", ".join(filter(None, remarks))
    return f"{column.name} ({said})" if said else column.name
