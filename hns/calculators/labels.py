"""The texts that name cells. A cell is known by its label, so that it is still found once a row has been inserted."""

from collections.abc import Callable, Mapping
from functools import cached_property

from hns.calculators.book import Book
from hns.calculators.index import Index
from hns.calculators.places import Spot
from hns.calculators.usage import Usage
from hns.errors import Error
from hns.i18n import gettext as _
from hns.text import shorten, squeeze


def comparable(label: str) -> str:
    return squeeze(label).rstrip(":*=")


class Labels:
    def __init__(self, book: Book) -> None:
        self.book, self.usage = book, Usage(book)
        # A lone "€" or ":" between a label and its cell names nothing.
        self._texts = {
            spot: cell.value
            for spot, cell in book.cells.items()
            if isinstance(cell.value, str) and any(map(str.isalnum, cell.value))
        }
        self._index = Index(self._texts)

    def place(self, spot: Spot) -> Spot | None:
        """Of the nearest text to the left, or else above."""
        leftwards = (spot._replace(column=column) for column in reversed(range(spot.column)))
        return next(filter(self._texts.__contains__, leftwards), None) or self.header(spot)

    def header(self, spot: Spot) -> Spot | None:
        row = self._index.last_row(spot.block._replace(top=1, bottom=spot.row - 1))
        return spot._replace(row=row) if row else None

    def text(self, place: Spot | None) -> str:
        return shorten(self._texts[place], 400).rstrip(" :*=") if place else ""

    def of(self, spot: Spot) -> str:
        return self.text(self.place(spot))

    def all_places(self, sheet: str, label: str) -> list[Spot]:
        return self._by_text.get((sheet, comparable(label)), [])

    def places(self, sheet: str, label: str) -> list[Spot]:
        """Where a sheet has this label. A list that formulas look things up in may repeat it, in its header too."""
        found = self.all_places(sheet, label)
        return [spot for spot in found[:100] if not self.usage.is_listed(spot)] or found

    def find_row(self, sheet: str, labels: Mapping[str, str]) -> dict[str, Spot]:
        """Headers, which are known by standing in one row."""
        found = {name: self.all_places(sheet, label) for name, label in labels.items()}
        rows = set.intersection(*({spot.row for spot in spots} for spots in found.values()))
        missing_first = sorted(found, key=lambda name: bool(found[name]))
        return {name: _only(sheet, labels[name], [s for s in found[name] if s.row in rows]) for name in missing_first}

    def follow(self, declared: Spot, label: str, fits: Callable[[Spot], bool]) -> Spot:
        """The cell that has this label now. `fits` tells it from a blank column that was inserted before it."""
        place = _only(declared.sheet, label, self.places(declared.sheet, label))
        around = [*(place.moved(right=step) for step in range(1, 50)), *(place.moved(step) for step in range(1, 4))]
        labelled = [spot for spot in dict.fromkeys([declared, *around]) if self.place(spot) == place]
        fitting = list(filter(fits, labelled))
        beside = [spot for spot in fitting if spot.row == place.row]
        for found in (
            [spot for spot in fitting if spot == declared],
            [spot for spot in beside if spot.column == declared.column],
            beside or fitting,
            [] if fitting else [spot for spot in labelled if spot == declared],
        ):
            if len(found) == 1:
                return found[0]
        message = _("The label “%(label)s” is in %(place)s, and it is not clear which cell it names. It was %(cell)s.")
        raise Error(message % {"label": shorten(label), "place": place, "cell": declared.address})

    @cached_property
    def _by_text(self) -> dict[tuple[str, str], list[Spot]]:
        found: dict[tuple[str, str], list[Spot]] = {}
        for spot, text in self._texts.items():
            found.setdefault((spot.sheet, comparable(text)), []).append(spot)
        return found


def _only(sheet: str, label: str, found: list[Spot]) -> Spot:
    if len(found) == 1:
        return found[0]
    if found:
        message = _("The label “%(label)s” is in the sheet “%(sheet)s” several times: %(cells)s. Keep only one.")
    else:
        message = _("The label “%(label)s” is not in the sheet “%(sheet)s”. Write it beside its cell again.")
    cells = ", ".join(spot.address for spot in found[:10])
    raise Error(message % {"label": shorten(label), "sheet": sheet, "cells": cells})
