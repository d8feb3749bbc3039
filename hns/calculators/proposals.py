"""Cells, as hns.toml would declare them: names, labels, types and units, but none of the file's values."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from hns.calculators.finder import Form, Found
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.rules import rule_at
from hns.calculators.values import signs
from hns.reader.looks import read_format
from hns.reader.places import letters

Declared = dict[str, Any]
Namer = Callable[[str, str, Collection[str]], str]  # a text, a fallback, and the names that are taken


def input_at(labels: Labels, spot: Spot) -> Declared:
    return _placed(labels, spot) | _given(labels, [spot])


def output_at(labels: Labels, spot: Spot) -> Declared:
    return _placed(labels, spot) | _computed(labels, spot)


def calculator_of(labels: Labels, found: Found, name: Namer) -> Declared:
    def by_name(ports: Iterable[tuple[str, Declared]], fallback: str) -> dict[str, Declared]:
        named: dict[str, Declared] = {}
        for text, port in ports:
            named[name(text, fallback, named)] = port
        return named

    def lines(form: Form, columns: Iterable[int], describe: Callable[[Block], Declared]) -> Declared:
        blocks = [form.rows._replace(left=column, right=column) for column in columns]
        ports = [
            (labels.text(labels.header(block.corner)), _column(labels, block) | describe(block)) for block in blocks
        ]
        return {"range": str(blocks[0]._replace(right=blocks[-1].right)), "columns": by_name(ports, "column")}

    inputs = [(labels.of(spot), input_at(labels, spot)) for spot in found.inputs]
    outputs = [(labels.of(spot), output_at(labels, spot)) for spot in found.outputs]
    for form in found.forms:
        inputs.append(("lines", lines(form, form.given, lambda block: _given(labels, list(block.spots())))))
        if form.computed:
            outputs.append(("lines", lines(form, form.computed, lambda block: _computed(labels, block.corner))))
    first = next(labels.book.filled.within(Block(found.sheet, bottom=3)), None)
    is_title = first and labels.book.filled.count(Block(found.sheet, first.row, bottom=first.row)) == 1
    title = labels.book.shown(first) if first and is_title and not labels.book.is_computed(first) else ""
    return {"description": title, "inputs": by_name(inputs, "input"), "outputs": by_name(outputs, "output")}


def _placed(labels: Labels, spot: Spot) -> Declared:
    """A label that the sheet repeats, or that the cell could not be found by, only describes it."""
    place, label = labels.place(spot), labels.of(spot)
    is_own = place and not labels.book.is_computed(place) and labels.places(spot.sheet, label) == [place]
    return {"cell": str(spot)} | ({"label" if is_own else "description": label} if label else {})


def _column(labels: Labels, block: Block) -> Declared:
    header = labels.header(block.corner)
    label = labels.text(header)
    is_own = header == block.corner.moved(-1) and len(labels.all_places(block.sheet, label)) == 1
    return {"column": letters(block.left)} | ({"label" if is_own else "description": label} if label else {})


def _given(labels: Labels, spots: list[Spot]) -> Declared:
    book, rule = labels.book, rule_at(labels.book, spots[0])
    cell = book[next((spot for spot in spots if book[spot].value is not None), spots[0])]
    if rule and rule.type in ("list", "whole", "date", "time"):  # the import takes the type from it
        return _unit(cell.format)
    return {"type": cell.kind or ("text" if labels.usage.is_key(spots[0]) else "number")} | _unit(cell.format)


def _computed(labels: Labels, spot: Spot) -> Declared:
    """An amount is given as the sheet shows it, if that is to the cent or finer."""
    cell = labels.book[spot]
    shown = signs(cell.format)
    decimals = re.search(r"\.(0{2,12})(?![0#])", shown)
    is_amount = decimals and cell.kind == "number" and not re.search("[%e]|,$", shown)
    return ({"places": len(decimals[1])} if decimals and is_amount else {}) | _unit(cell.format)


def _unit(number_format: str) -> Declared:
    return {"unit": currency} if (currency := read_format(number_format)[1]) else {}
