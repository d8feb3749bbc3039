"""Whose rows are whose, in a table with `rows_of`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from hns.calls import Call, Caller
from hns.declared.tables import Table

REQUEST = "_owners"  # asked like a tool, under a name that no tool can have
LONGEST, LISTED = 200, 2000


def comparable(name: str) -> str:
    """Case does not count, but accents do: léa and lea may be two people."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def has_all_rows(caller: Caller, table: Table) -> bool:
    """Of a table with `rows_of`."""
    return caller.is_author or table.declared.all_rows_for in caller.audiences


def own_texts(call: Call, table: Table) -> set[str]:
    """The texts of its `rows_of` column that name the caller."""

    def by_owner() -> dict[str, list[str]]:
        texts: dict[str, list[str]] = {}
        for name, text, _count in _owners(call, table):
            texts.setdefault(comparable(name), []).append(text)
        return texts

    caller, owners = call.caller, call.db.remember((table.name, "owners of"), by_owner)
    names = (caller.username, caller.email, *caller.teams, *caller.aliases)
    return {text for name in names for text in owners.get(comparable(name), ())}


def rows_by_owner(call: Call, tables: Iterable[Table]) -> dict[str, int]:
    """For the editor who must tie each name to somebody."""
    counts: Counter[str] = Counter()
    for table in tables if call.caller.is_author else ():
        for name, _text, count in _owners(call, table) if table.declared.rows_of else ():
            counts[name] += count
    return dict(counts.most_common(LISTED))


def _owners(call: Call, table: Table) -> Iterator[tuple[str, str, int]]:
    """Each name, the text that holds it, and the number of rows with that text. A cell of codes may name several."""
    is_a_list = table.columns[table.declared.rows_of or ""].kind == "codes"
    select = f"select {table.owner_sql(table)}, count(*) from {table.sql} group by 1"
    for text, count in call.db.connection.execute(select):
        names = dict.fromkeys(map(str.strip, re.split(r"[,;\n]", text) if is_a_list else [text]))
        yield from ((name, text, count) for name in names if name)
