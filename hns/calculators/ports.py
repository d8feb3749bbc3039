"""Finding a calculator's declared inputs and outputs in one file."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hns.calculators.book import Book
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.plan import Lines, Plain, Rule, Slot, extent
from hns.calculators.references import blocks_of, expanded
from hns.calculators.rules import rule_at
from hns.calculators.syntax import shifted
from hns.calculators.values import Kind, Typed, signs, to_cell
from hns.errors import Error, Problems, problem
from hns.i18n import gettext as _
from hns.manifest.base import PYTHON_TYPES
from hns.manifest.calculators import Computed, Given, Input, InputColumn, Output, OutputColumn
from hns.reader.places import column_of
from hns.text import shorten, squeeze

MAX_LINES = 5000
KINDS_BY_RULE: dict[str, Kind] = {"whole": "integer", "decimal": "number", "date": "date", "time": "time"}

Ports = dict[str, Slot | Lines]


def locate(labels: Labels, declared: Mapping[str, Input | Output], problems: Problems) -> Ports:
    ports: Ports = {}
    for name, port in declared.items():
        try:
            ports[name] = _lines(labels, port) if port.range else _cell(labels, port)
        except Error as error:
            problems.add(problem(_("%(place)s: %(cause)s") % {"place": name, "cause": error.message}))
    return ports


def input_spots(inputs: Ports) -> list[Spot]:
    return [spot for port in inputs.values() for block in extent(port) for spot in block.spots()]


def leftovers(labels: Labels, inputs: Ports) -> Iterator[Spot]:
    """Cells of a saved line just below the declared ones: rows were inserted, and every call would count that line."""
    book, taken = labels.book, set(input_spots(inputs))
    for block in (block for port in inputs.values() if isinstance(port, Lines) for block in extent(port)):
        last = Spot(block.sheet, block.bottom, block.left)
        below = last.moved(1)
        if book[below].value is None or book.is_computed(below) or below in taken:
            continue
        row = book.filled.within(Block(last.sheet, last.row, bottom=last.row))
        formulas = {spot: book[spot].formula for spot in row if book[spot].formula}
        is_copy = any(shifted(formula, 1, 0) == book[spot.moved(1)].formula for spot, formula in formulas.items())
        if is_copy or any(each.holds(last) and each.holds(below) for each in labels.usage.ranges):
            yield below


def _block(book: Book, written: str) -> tuple[Block, bool]:
    """What an address or a defined name stands for, and whether it is a name."""
    sheet, _mark, rest = written.strip().removeprefix("=").rpartition("!")
    unquoted = sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet
    known = book.sheet(unquoted) or next((name for name in book.sheets if squeeze(name) == squeeze(unquoted)), None)
    if sheet and not known:
        message = _("The workbook has no sheet “%(sheet)s”. It has: %(sheets)s.")
        raise Error(message % {"sheet": shorten(unquoted), "sheets": shorten(", ".join(book.sheets), 300)})
    scopes = [scope for scope, name in book.names if name == rest.casefold()]
    home = Spot(known or (scopes[0] if len(scopes) == 1 else "") or book.sheets[0], 1, 0)
    said = expanded(book, home, rest)
    blocks = blocks_of(book, home, said[0]) if len(said) == 1 and said[0].is_reference else None
    if not blocks or len(blocks) > 1:
        message = _("%(cell)s is neither an address, such as Devis!B4, nor the name of a cell in this workbook.")
        raise Error(message % {"cell": shorten(written)})
    if not (sheet or scopes) and said[0].kind == "cells" and len(book.sheets) > 1:
        raise Error(_("The workbook has several sheets. Say which, as in %(cell)s.") % {"cell": blocks[0]})
    return blocks[0], bool(scopes) or said[0].kind != "cells"


def _cell(labels: Labels, port: Input | Output) -> Slot:
    book = labels.book
    block, is_named = _block(book, port.cell or "")
    spot = block.corner
    # The name of a merged cell may span the whole of it.
    if not block.is_cell and not (is_named and set(book.filled.within(block)) <= {spot}):
        raise Error(_("%(cells)s is several cells. Declare it as a range, with its columns.") % {"cells": block})
    if port.label:
        fits = labels.usage.is_read if isinstance(port, Input) else book.is_computed
        spot = labels.follow(spot, port.label, spot.__eq__ if is_named else fits)
    if isinstance(port, Output) and not book.is_computed(spot):
        message = _("%(cell)s holds no formula, so every call would get the same answer. Put its formula back.")
        raise Error(message % {"cell": spot})
    return _slot(book, port, [spot], port.label or labels.of(spot))


def _lines(labels: Labels, port: Input | Output) -> Lines:
    book = labels.book
    block, is_named = _block(book, port.range or "")
    if block.height > MAX_LINES:
        raise Error(_("%(cells)s has more than %(limit)d lines. Shorten it.") % {"cells": block, "limit": MAX_LINES})
    if len(port.columns) != block.width and not all(each.column or each.label for each in port.columns.values()):
        message = _('%(cells)s is %(width)d columns wide. Name them all, or give each its letter, as in column = "B".')
        raise Error(message % {"cells": block, "width": block.width})
    declared: Mapping[str, InputColumn | OutputColumn] = port.columns
    columns = {
        name: column_of(column.column.upper()) if column.column else block.left + position
        for position, (name, column) in enumerate(declared.items())
    }
    wanted = {name: column.label for name, column in port.columns.items() if column.label}
    if wanted or port.label:
        headers = labels.find_row(block.sheet, wanted or {next(iter(columns)): port.label or ""})
        moved = {name for name, header in headers.items() if header.column != columns[name]}
        if moved and len(headers) < len(columns):
            message = _("The columns of %(cells)s have moved. Give each its label, so that they can be followed.")
            raise Error(message % {"cells": block})
        columns |= {name: header.column for name, header in headers.items()}
        top = block.top if is_named else next(iter(headers.values())).row + 1
        block = block._replace(top=top, bottom=top + block.height - 1)
    slots = {}
    for name, column in port.columns.items():
        spots = list(block._replace(left=columns[name], right=columns[name]).spots())
        if isinstance(port, Input) and (taken := next(filter(book.is_computed, spots), None)):
            raise Error(_("%(cell)s holds a formula, which a line would overwrite.") % {"cell": taken})
        slots[name] = _slot(book, column, spots, column.label or labels.text(labels.header(spots[0])))
    is_optional = isinstance(port, Input) and port.optional
    return Lines(block=block, description=port.description, columns=slots, optional=is_optional)


def _slot(book: Book, declared: Given | Computed, spots: list[Spot], label: str) -> Slot:
    first = spots[0]
    sample = book[next((spot for spot in spots if book[spot].value not in (None, "")), first)]
    notes = [declared.description or label, f"({declared.unit})" if declared.unit else ""]
    notes.append("(20 % = 0.2)" if "%" in signs(sample.format) else "")
    slot = Slot(spot=first, label=label, kind=declared.type, description=" ".join(filter(None, notes)))
    if isinstance(declared, Computed):
        # What has no declared type is given as it comes, which may be "sur devis" in place of a price.
        by_format = sample._replace(value=None).kind
        slot.kind = declared.type or (by_format if by_format in ("date", "datetime", "time") else None)
        slot.is_loose, slot.places = not declared.type, declared.places
        return slot
    rule = rule_at(book, first)
    by_rule = KINDS_BY_RULE.get(rule.type) if rule else None
    slot.kind = declared.type or (by_rule if by_rule == "integer" else sample.kind or by_rule)
    slot.is_loose, slot.optional, slot.rules = not declared.type, declared.optional, [rule] if rule else []
    slot.holds_number = isinstance(sample.value, float)
    return slot


def constrain(slot: Slot, declared: Given, book: Book) -> None:
    """Add what hns.toml asks of an input, once its type is known."""

    def in_cell(key: str, value: Any) -> Plain:
        try:
            typed: Typed = TypeAdapter(PYTHON_TYPES[slot.kind or "text"]).validate_python(
                value if slot.kind == "yes_no" else str(value)
            )
        except ValidationError:
            message = _("%(key)s must be of the type %(type)s, which %(value)s is not.")
            raise Error(message % {"key": key, "type": slot.kind, "value": shorten(str(value))}) from None
        stored = to_cell(typed, book.epoch)
        return stored if isinstance(stored, Plain) else ""

    for key, test, bound in (("min", "greaterThanOrEqual", declared.min), ("max", "lessThanOrEqual", declared.max)):
        if bound is not None:
            slot.rules.append(Rule(type="decimal", operator=test, values=[in_cell(key, bound)]))
    if declared.choices:
        slot.rules.append(Rule(type="list", values=[in_cell("choices", choice) for choice in declared.choices]))
    if declared.default == "":
        slot.optional = True
    elif declared.default is not None:
        slot.default = in_cell("default", declared.default)
