"""What a formula reads and calls, through names and tables."""

import re
from dataclasses import dataclass, field

from hns.calculators.book import Book, Table
from hns.calculators.places import COLUMNS, ROWS, Block, Spot
from hns.calculators.syntax import Word, edges, shifted, words

BY_POSITION = ("ROW", "ROWS", "COLUMN", "COLUMNS")  # they ask where a cell is, not what it holds
RESIZING = ("SUMIF", "AVERAGEIF")  # their third argument takes the size of their first
MAX_WORDS = 20_000  # names that each use the next one twice double a formula at every step
_FIXED_INDIRECT = re.compile(r'\bINDIRECT\("([^"]+)"\)')
_SPECIFIER = re.compile(r"\[((?:'.|[^\[\]'])*)\]")


@dataclass
class Reading:
    """`blocks` are surely read. `reach` is where OFFSET, INDIRECT or INDEX may go, depending on the inputs."""

    blocks: list[Block] = field(default_factory=list)
    reach: list[Block] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    unknown: list[Word] = field(default_factory=list)  # names and tables that this workbook does not have
    is_linked: bool = False  # to another workbook


def read(book: Book, spot: Spot, formula: str) -> Reading:
    reading = Reading()
    said = expanded(book, spot, formula)
    declared = {word.body.upper() for word in said if word.kind == "name" and word.call.function in ("LET", "LAMBDA")}
    every = []
    for word in said:
        if "[" in word.sheet:
            reading.is_linked = True
        elif word.kind == "function" and word.body not in declared:
            reading.functions.add(word.body)
        elif word.is_reference:
            if (blocks := blocks_of(book, spot, word)) is None:
                if word.body.upper() not in (*declared, "TRUE", "FALSE"):
                    reading.unknown.append(word)
                continue
            every += blocks
            _note(reading, [_resized(book, spot, said, word, block) for block in blocks], said, word)
    if "INDIRECT" in reading.functions:
        reading.reach += map(Block, book.sheets)
    if any(word.text == ":" for word in said):  # as in A1:INDEX(…)
        reading.reach += _bounds(every)
    return reading


def expanded(book: Book, spot: Spot, formula: str, within: tuple[tuple[str, str], ...] = ()) -> list[Word]:
    """The formula's words, with each defined name replaced by those of its definition.

    A name that is part of its own definition stays, and so counts as unknown.
    """
    said: list[Word] = []
    for word in words(_FIXED_INDIRECT.sub(r"\1", formula)):
        key = name_key(book, spot, word)
        if key in within and word.kind == "function":  # a LAMBDA that calls itself
            continue
        if key and key not in within and len(said) < MAX_WORDS:
            definition = shifted(book.names[key][1], spot.row - 1, spot.column)
            inner = expanded(book, spot, definition, (*within, key))
            said += [Word(*each[:4], word.calls + each.calls) for each in inner] if word.calls else inner
        else:
            said.append(word)
    return said


def name_key(book: Book, spot: Spot, word: Word) -> tuple[str, str] | None:
    if word.kind not in ("name", "function") or "[" in word.sheet or word.text.startswith("_xlpm."):
        return None
    keys = [(scope, word.body.casefold()) for scope in (book.sheet(word.sheet) or spot.sheet, "")]
    key = next((key for key in keys if key in book.names), None)
    # A name may be that of a function, such as Rate. Only a LAMBDA can be called.
    return None if key and word.kind == "function" and "LAMBDA(" not in book.names[key][1].upper() else key


def blocks_of(book: Book, spot: Spot, word: Word) -> list[Block] | None:
    """None for what the workbook does not have. Defined names are left to `expanded`."""
    if word.kind == "cells":
        ends = [book.sheet(name) for name in (word.sheet or spot.sheet).split(":")]
        if None in ends:
            return None
        positions = [book.sheets.index(name or "") for name in ends]
        return [Block(sheet, *edges(word.body)) for sheet in book.sheets[min(positions) : max(positions) + 1]]
    name, bracket, inside = word.body.partition("[")
    around = (table for table in book.tables.values() if table.block.holds(spot))
    table = book.tables.get(name.casefold()) if name else next(around, None)
    block = table and _part_of(table, spot, bracket + inside)
    return [block] if block else None


def plain_block(book: Book, spot: Spot, text: str) -> Block | None:
    """If the text is one address and nothing else."""
    said = words(text)
    blocks = blocks_of(book, spot, said[0]) if len(said) == 1 and said[0].kind == "cells" else None
    return blocks[0] if blocks and len(blocks) == 1 else None


def _resized(book: Book, spot: Spot, said: list[Word], word: Word, block: Block) -> Block:
    if word.call.function not in RESIZING or word.call.argument != 2:
        return block
    tested = (each for each in said if each.is_reference and each.call == word.call._replace(argument=0))
    model = next((block for each in tested for block in blocks_of(book, spot, each) or ()), None)
    return block.sized_like(model) if model else block


def _note(reading: Reading, blocks: list[Block], said: list[Word], word: Word) -> None:
    offsets = [call for call in word.calls if call[:2] == ("OFFSET", 0)]
    for call in offsets:
        arguments = [
            "".join(each.text for each in said if call._replace(argument=number) in each.calls).strip(" ,)")
            for number in range(5)
        ]
        reading.reach += (_offset(block, arguments) if len(offsets) == 1 else Block(block.sheet) for block in blocks)
    if word.call[:2] == ("INDEX", 0):
        reading.reach += blocks
    elif word.call.function not in BY_POSITION and word.call[:2] != ("OFFSET", 0):
        reading.blocks += blocks


def _offset(block: Block, arguments: list[str]) -> Block:
    """Whatever is not a plain number may be anything."""

    def span(start: int, size: int, by: str, new_size: str, whole: tuple[int, int]) -> tuple[int, int]:
        if not re.fullmatch(r"(-?\d+)?", by):
            return whole
        start += int(by or 0)
        if not re.fullmatch(r"\d*", new_size):
            return (start, whole[1]) if re.fullmatch(r"COUNTA?\([^()]*(\)-1)?", new_size) else whole
        return start, start + int(new_size or size) - 1

    top, bottom = span(block.top, block.height, arguments[1], arguments[3], (1, ROWS))
    left, right = span(block.left, block.width, arguments[2], arguments[4], (0, COLUMNS - 1))
    return Block(block.sheet, max(top, 1), max(left, 0), bottom, right)


def _bounds(blocks: list[Block]) -> list[Block]:
    by_sheet = {sheet: [each[1:] for each in blocks if each.sheet == sheet] for sheet, *_edges in blocks}
    sides = {sheet: list(zip(*each, strict=True)) for sheet, each in by_sheet.items()}
    return [Block(sheet, min(t), min(le), max(b), max(r)) for sheet, (t, le, b, r) in sides.items()]


def _part_of(table: Table, spot: Spot, specifiers: str) -> Block | None:
    """Reads "[Prix]", "[@Prix]" or "[[#This Row],[Prix]:[Remise]]"."""
    block = table.block
    first, last = block.top + table.headers, block.bottom - table.totals
    parts = {
        "#all": (block.top, block.bottom),
        "#data": (first, last),
        "#headers": (block.top, first - 1),
        "#totals": (last + 1, block.bottom),
        "#this row": (spot.row, spot.row) if first <= spot.row <= last else (1, 0),
    }
    named = [each.casefold().removeprefix("@") for each in _SPECIFIER.findall(specifiers)]
    named += ["#this row"] if specifiers.startswith("[@") else []
    spans = [parts[name] for name in named if name in parts] or [parts["#data"]]
    wanted = [re.sub("'(.)", r"\1", name) for name in named if name and name not in parts]
    top, bottom = min(span[0] for span in spans), max(span[1] for span in spans)
    if top > bottom or not set(wanted) <= set(table.columns):
        return None
    columns = [block.left + table.columns.index(name) for name in wanted] or [block.left, block.right]
    return Block(block.sheet, top, min(columns), bottom, max(columns))
