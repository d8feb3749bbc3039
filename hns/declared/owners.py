"""Whose rows are whose, in a table with `rows_of`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from hns.calls import Call
from hns.declared.tables import Column, Table

REQUEST = "_owners"  # asked like a tool, under a name that no tool can have
LONGEST, LISTED = 200, 2000


def comparable(name: str) -> str:
    """Case does not count, but accents do: léa and lea may be two people."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def owners_in(column: Column, text: str) -> list[str]:
    """A cell of codes may name several."""
    names = re.split(r"[,;\n]", text) if column.kind == "codes" else [text]
    return [name.strip() for name in names if name.strip()]


def rows_by_owner(call: Call, tables: Iterable[Table]) -> dict[str, int]:
    """For the editor who must tie each name to somebody."""
    counts: Counter[str] = Counter()
    for table in tables if call.caller.is_author else ():
        if table.declared.rows_of and not table.members:
            column = table.columns[table.declared.rows_of]
            select = f"select {column.sql}, count(*) from {table.sql} where {column.sql} not null group by 1"
            for text, count in call.db.connection.execute(select):
                counts.update(dict.fromkeys(owners_in(column, text), count))
    return dict(counts.most_common(LISTED))
