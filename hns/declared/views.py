"""A table as one call may read it. Every query of a declared tool goes through here, so none can forget who calls."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from difflib import get_close_matches
from typing import Any, NamedTuple

from hns.calls import Call, Sheet
from hns.database.loading import quote
from hns.database.values import store
from hns.declared import words
from hns.declared.bands import Band, read_bands
from hns.declared.codes import read_code, read_codes
from hns.declared.loading import NOTES
from hns.declared.owners import comparable, owners_in
from hns.declared.tables import RANGES, Column, Table, audience
from hns.formulas.numbers import Number, settled
from hns.formulas.operators import as_moment, as_text
from hns.i18n import gettext as _
from hns.text import fold, shorten

FEW = 20  # a column with no more values than this lists them all
NEIGHBOURS = 500

Row = dict[str, Any]


class Condition(NamedTuple):
    """Its SQL names declared columns alone. Whatever a person wrote is among its values."""

    sql: str
    values: tuple[Any, ...] = ()


NOTHING = Condition("false")


class View:
    def __init__(self, table: Table, call: Call) -> None:
        self.table, self.call, self.db = table, call, call.db
        sees_all = table.declared.all_rows_for and call.caller.is_in(audience(table.declared.all_rows_for))
        self.has_all_rows = bool(not table.declared.rows_of or sees_all or call.caller.is_author)
        self._own = [] if self.has_all_rows else [self._own_rows()]

    # Reading

    def select(self, what: str, conditions: Sequence[Condition], rest: str = "") -> list[Any]:
        conditions = [*conditions, *self._own]
        where = " and ".join([condition.sql for condition in conditions]) or "true"
        values = [value for condition in conditions for value in condition.values]
        sql = f"select {what} from {self.table.sql} where {where} {rest}"
        return self.db.connection.execute(sql, values).fetchall()

    def count(self, conditions: Sequence[Condition]) -> int:
        return int(self.select("count(*)", conditions)[0][0])

    def rows(self, columns: Collection[Column], conditions: Sequence[Condition], rest: str = "") -> dict[int, Row]:
        """By rowid, each with the words of its empty cells."""
        names = [name for column in columns for name in (column.name, column.word) if name]
        numbers = [column for column in columns if column.kind == "number"]
        rows = {}
        for rowid, *values in self.select(", ".join(["_rowid_", *map(quote, names)]), conditions, rest):
            rows[rowid] = row = dict(zip(names, values, strict=True))
            for column in numbers:
                if row[column.name] is not None:
                    row[column.name] = column.number(row[column.name])
        return rows

    def places(self, rowids: Collection[int]) -> dict[Sheet, set[int]]:
        """Row numbers would tell how many rows lie between the caller's own."""
        found = self.db.origins.of(self.table.stored_name, rowids)
        return found if self.has_all_rows else {sheet: set() for sheet in found}

    def notes(self) -> list[str]:
        select = f"select name, notes from {NOTES}"
        notes = self.db.remember(NOTES, lambda: {n: json.loads(t) for n, t in self.db.connection.execute(select)})
        return notes[self.table.name]  # type: ignore[no-any-return]

    def draw_on(self, rowids: Collection[int]) -> None:
        self.call.trail.cite(self.places(rowids))
        self.call.trail.note(self.notes())

    # Conditions

    def compare(self, column: Column, operator: str, value: Any) -> Condition:
        """`operator` is one of the six of formulas. No empty cell meets it, unless its column is open."""
        if column.kind in RANGES:
            holds = self._holding(column, value)
            negated = Condition(f"({column.sql} not null and not {holds.sql})", holds.values)
            return holds if operator == "=" else negated
        if column.kind == "text":
            sql, stored = f"fold({column.sql}) {operator} ?", fold(as_text(value).strip())
        else:
            sql, stored = f"{column.sql} {operator} ?", _stored(column, value)
        is_limit = column.declared.open and operator not in ("=", "<>")
        return Condition(f"({column.sql} is null or {sql})" if is_limit else sql, (stored,))

    def matching(self, query: str) -> Condition:
        index = words.index_name(self.table)
        return Condition(f"_rowid_ in (select rowid from {index} where {index} match ?)", (query,))

    def _holding(self, column: Column, value: Any) -> Condition:
        if column.kind == "codes":
            lists = self.db.remember((self.table.name, column.name), lambda: read_codes(self._texts(column)))
            code = read_code(as_text(value))
            return _among(column.sql, [text for text, codes in lists.items() if codes.holds(code) or text == value])
        if isinstance(value, str):  # a band, as a row gave it
            return Condition(f"fold({column.sql}) = ?", (fold(value.strip()),))
        mark, number = self.table.declared.decimal, settled(value)
        bands = self.db.remember((self.table.name, column.name), lambda: read_bands(self._texts(column), mark))
        return self._in_band(column, {text: band for text, band in bands.items() if band.holds(number)}, number)

    def _in_band(self, column: Column, holding: dict[str, Band], number: Number) -> Condition:
        """On an end that two bands share, one gives way. It does so only to a band of the same carrier or product."""
        ending = [text for text, band in holding.items() if band.low < band.high == number]
        starting = [text for text, band in holding.items() if number == band.low < band.high]
        held = _among(column.sql, holding)
        if not (column.declared.ends and ending and starting):
            return held
        winners, losers = (ending, starting) if column.declared.ends == "upper" else (starting, ending)
        wins, loses = _among(column.sql, winners), _among(column.sql, losers)
        peers = self.table.peers(column)
        group = ", ".join(["0", *(f"coalesce(fold({each.sql}), '')" for each in peers)])
        gives_way = f"{loses.sql} and ({group}) in (select {group} from {self.table.sql} where {wins.sql})"
        return Condition(f"({held.sql} and not ({gives_way}))", held.values + loses.values + wins.values)

    def _own_rows(self) -> Condition:
        caller, column = self.call.caller, self.table.columns[self.table.declared.rows_of or ""]
        names = {comparable(name) for name in (caller.username, caller.email, *caller.teams, *caller.aliases) if name}
        owners = self.db.remember((self.table.name, "owners of"), lambda: _by_owner(column, self._texts(column)))
        return _among(column.sql, {text for name in names for text in owners.get(name, ())})

    def _texts(self, column: Column) -> list[str]:
        """Those of all rows: they serve to build conditions, and are never shown."""
        select = f"select distinct {column.sql} from {self.table.sql} where {column.sql} not null"
        return [text for (text,) in self.db.connection.execute(select)]

    # Suggestions

    def closest(
        self, column: Column, value: Any, conditions: Sequence[Condition] = (), among: Sequence[Condition] = ()
    ) -> str:
        """A sentence on the values of a column that come close to one that it lacks, or "".

        If they are many, it looks at those that sort next to it, `among` the rows worth looking at.
        """
        filled = [*conditions, Condition(f"{column.sql} not null")]
        few = self._values(column, filled, f"limit {FEW + 1}")
        if len(few) <= FEW:
            listed = _listed(few if column.is_text else sorted(few))
            return _("Values of %(column)s: %(values)s.") % {"column": column.name, "values": listed} if few else ""
        filled += among
        sql = f"fold({column.sql})" if column.is_text else column.sql
        wanted, count = (fold(as_text(value)), NEIGHBOURS) if column.is_text else (_stored(column, value), 1)
        near = self._values(column, [*filled, Condition(f"{sql} < ?", (wanted,))], f"order by {sql} desc limit {count}")
        near += self._values(column, [*filled, Condition(f"{sql} >= ?", (wanted,))], f"order by {sql} limit {count}")
        if column.is_text:
            spellings = {fold(text[:200]): text for text in near}
            alike = [*get_close_matches(wanted[:200], spellings, 5), *(text for text in spellings if wanted in text)]
            near = [spellings[text] for text in dict.fromkeys(alike)][:5]
        return (
            _("Closest in %(column)s: %(values)s.") % {"column": column.name, "values": _listed(near)} if near else ""
        )

    def _values(self, column: Column, conditions: Sequence[Condition], rest: str) -> list[Any]:
        found = [value for (value,) in self.select(f"distinct {column.sql}", conditions, rest)]
        return list(map(column.number, found)) if column.kind == "number" else found


def _by_owner(column: Column, texts: list[str]) -> dict[str, list[str]]:
    owned: dict[str, list[str]] = {}
    for text in texts:
        for name in owners_in(column, text):
            owned.setdefault(comparable(name), []).append(text)
    return owned


def _among(sql: str, texts: Iterable[str]) -> Condition:
    return Condition(f"{sql} in (select value from json_each(?))", (json.dumps(list(texts)),))


def _stored(column: Column, value: Any) -> Any:
    if column.kind in ("number", "integer"):
        return float(settled(value))
    return store(as_moment(value) if column.kind == "datetime" and isinstance(value, date) else value)


def _listed(values: Iterable[Any]) -> str:
    return " | ".join(shorten(as_text(value)) for value in values)
