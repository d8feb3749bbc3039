"""Text search by whole words: an index made at import, and the queries that it answers.

"5kg" and "5 kg" are the same two words, while a code such as P1011 or A-1 is one, so that "1" is in neither.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import repeat

from hns.database import Database
from hns.database.loading import INTERNAL, quote
from hns.declared.tables import Column, Table
from hns.text import fold

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese: each sign is a word
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(
    rf"""
    \0   # between two texts
    | (?<!\d) (?!x\d+\b) [a-z]{{1,4}} [-_./]? \d [a-z\d]* (?:[-_./][a-z\d]+)*   # a code, but not the x6 of a pack
    | \d+ (?:[-/.,]\d+)*
    | {_LETTER}+
    | [{_UNSPACED}]
    """,
    re.VERBOSE,
)
_UNIT_LETTERS = 2  # a word as short as this, after a number, is its unit
_LIKENESS = 0.75
_BATCH_ROWS, _INDEX_BUFFER_BYTES = 8192, 16 * 2**20

Phrase = list[str]


def index_name(table: Table) -> str:
    return quote(f"{INTERNAL}words {table.name}")


def searched(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.is_text]


def build_index(db: Database, table: Table) -> None:
    if not (columns := searched(table.columns.values())):
        return
    index, names = index_name(table), ", ".join(map(_index_column, columns))
    options = """content = '', columnsize = 0, tokenize = "ascii tokenchars '-_./'" """
    db.connection.execute(f"create virtual table {index} using fts5({names}, {options})")
    db.connection.execute(f"insert into {index} ({index}, rank) values ('hashsize', {_INDEX_BUFFER_BYTES})")
    rows = db.connection.execute(f"select _rowid_, {', '.join(each.sql for each in columns)} from {table.sql}")
    insert = f"insert into {index} (rowid, {names}) values (?{', ?' * len(columns)})"
    while batch := rows.fetchmany(_BATCH_ROWS):
        rowids, *cells = zip(*batch, strict=True)
        db.connection.executemany(insert, zip(rowids, *map(_words_of, cells), strict=True))
    db.connection.execute(f"create virtual table {_terms_name(table)} using fts5vocab({index}, row)")


def phrases_of(text: str) -> list[Phrase]:
    """What a row must hold: each of these runs of words. A quantity stays with its unit."""
    phrases: list[Phrase] = []
    for words in filter(None, map(str.split, _words_of(text.split()))):
        follows_a_number = bool(phrases) and phrases[-1][-1][0].isdigit()
        if follows_a_number and len(words) == 1 and words[0].isalpha() and len(words[0]) <= _UNIT_LETTERS:
            phrases[-1] += words
        else:
            phrases.append(words)
    return phrases


def exact_query(phrases: list[Phrase], columns: Collection[Column]) -> str:
    return _within(columns, " AND ".join(f'"{" ".join(phrase)}"' for phrase in phrases))


def loose_query(db: Database, table: Table, phrases: list[Phrase], columns: Collection[Column], *, wide: bool) -> str:
    """Rows that match, or would but for a plural and, if `wide`, for a typo, a word's end or the words' order."""
    if wide:
        words = [word for phrase in phrases for word in phrase]
        telling = [word for word in words if len(word) > _UNIT_LETTERS or not word.isalpha()]
        choices = [{*_quoted(_numbers_of(word)), *_lookalikes(db, table, word)} for word in telling or words]
    else:
        choices = [{*_quoted(" ".join([*phrase[:-1], end]) for end in _numbers_of(phrase[-1]))} for phrase in phrases]
    return _within(columns, " AND ".join(f"({' OR '.join(sorted(choice))})" for choice in choices))


def _words_of(texts: Sequence[str | None]) -> list[str]:
    """Each text as its words, with spaces between them. Many are worked as one, which is several times quicker."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    joined = fold("\0".join([text.replace("\0", " ") for text in distinct]))
    words = " ".join(_WORD.findall(joined)).replace(",", ".").split("\0")
    found: dict[str | None, str] = dict(zip(distinct, words, strict=False))
    return list(map(found.get, texts, repeat("")))


def _index_column(column: Column) -> str:
    return f"c_{column.name}"  # FTS5 keeps a few names for itself


def _terms_name(table: Table) -> str:
    return quote(f"{INTERNAL}terms {table.name}")


def _within(columns: Collection[Column], query: str) -> str:
    return f"{{{' '.join(map(_index_column, columns))}}}: ({query})"


def _quoted(words: Iterable[str]) -> Iterator[str]:
    return (f'"{word}"' for word in words)  # a word holds no quote


def _numbers_of(word: str) -> set[str]:
    """The word in the singular and in the plural, as French and English make them."""
    if len(word) <= _UNIT_LETTERS or not word.isalpha():
        return {word}
    endings = [("", "s"), ("", "x"), ("", "es"), ("al", "aux"), ("y", "ies")]
    pairs = [*endings, *((plural, singular) for singular, plural in endings)]
    return {word, *(word.removesuffix(old) + new for old, new in pairs if word.endswith(old))}


def _lookalikes(db: Database, table: Table, word: str) -> Iterator[str]:
    """All of them, not the best few: words in cells that the caller may not see must not crowd out the others."""
    if len(word) > _UNIT_LETTERS:
        yield f'"{word}"*'
    if len(word) > _UNIT_LETTERS + 1 and word.isalpha():
        select = f"select term from {_terms_name(table)} where term >= 'a' and term not glob '*[0-9]*'"
        terms = db.remember(select, lambda: [term for (term,) in db.connection.execute(select)])
        yield from _quoted(get_close_matches(word, terms, len(terms) + 1, _LIKENESS))
