"""A table as one call may read it. Every query of a declared tool goes through here, so none can forget who calls."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from hns.calls import Call, Sheet
from hns.database.loading import quote
from hns.database.values import store
from hns.declared import words
from hns.declared.bands import Band, check_fraction, read_bands
from hns.declared.codes import read_code, read_codes
from hns.declared.loading import NOTES
from hns.declared.owners import has_all_rows, own_texts
from hns.declared.tables import RANGES, Column, Table
from hns.formulas.numbers import Number, settled
from hns.formulas.operators import as_moment, as_text
from hns.text import fold

Row = dict[str, Any]


class Condition(NamedTuple):
    """Its SQL names declared columns alone. Whatever a person wrote is among its values."""

    sql: str
    values: tuple[Any, ...] = ()


NOTHING = Condition("false")


class View:
    def __init__(self, table: Table, call: Call) -> None:
        self.table, self.call, self.db = table, call, call.db
        self._own = [self._own_rows(each) for each in table.owned.values() if not has_all_rows(call.caller, each)]
        self.has_all_rows = not self._own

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

    def sorted_by(self, column: Column) -> str:
        """What to order by, so that "5 à 10" comes before "10 à 15", and "École" before "Zoo"."""
        if column.kind != "band":
            return f"fold({column.sql})" if column.is_text else column.sql
        bands, name = self._bands(column), f"bands {self.table.name}.{column.name}"
        register = partial(self.db.connection.create_function, name, 1, lambda text: text and float(bands[text].low))
        self.db.remember(name, register)
        return f"{quote(name)}({column.sql})"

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
            sql, stored = f"{column.sql} {operator} ?", as_stored(column, value)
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
        number, bands = settled(value), self._bands(column)
        if number > 1 and any("%" in text for text in bands):
            # Only the caller's own bands, since an error must not tell of the others.
            check_fraction(number, [bands[text] for (text,) in self.select(f"distinct {column.sql}", []) if text])
        return self._in_band(column, {text: band for text, band in bands.items() if band.holds(number)}, number)

    def _bands(self, column: Column) -> dict[str, Band]:
        mark = self.table.declared.decimal
        return self.db.remember((self.table.name, column.name), lambda: read_bands(self._texts(column), mark))

    def _in_band(self, column: Column, holding: dict[str, Band], number: Number) -> Condition:
        """On an end that two bands share, one gives way. It does so only to a band of the same carrier or product."""
        ending = [text for text, band in holding.items() if band.low < band.high == number]
        starting = [text for text, band in holding.items() if number == band.low < band.high]
        held = _among(column.sql, holding)
        if not (column.declared.ends and ending and starting):
            return held
        winners, losers = (ending, starting) if column.declared.ends == "upper" else (starting, ending)
        wins, loses = _among(column.sql, winners), _among(column.sql, losers)
        peers = self.table.peers_sql(column)
        gives_way = f"{loses.sql} and {peers} in (select {peers} from {self.table.sql} where {wins.sql})"
        return Condition(f"({held.sql} and not ({gives_way}))", held.values + loses.values + wins.values)

    def _own_rows(self, owned: Table) -> Condition:
        owner = self.table.owner_sql(owned)
        own = _among(owner, own_texts(self.call, owned))
        return own if owned is self.table else Condition(f"({owner} is null or {own.sql})", own.values)

    def _texts(self, column: Column) -> list[str]:
        """Those of all rows: they serve to build conditions, and are never shown."""
        select = f"select distinct {column.sql} from {self.table.sql} where {column.sql} not null"
        return [text for (text,) in self.db.connection.execute(select)]


def _among(sql: str, texts: Iterable[str]) -> Condition:
    return Condition(f"{sql} in (select value from json_each(?))", (json.dumps(list(texts)),))


def as_stored(column: Column, value: Any) -> Any:
    if column.kind in ("number", "integer"):
        return float(settled(value))
    return store(as_moment(value) if column.kind == "datetime" and isinstance(value, date) else value)
