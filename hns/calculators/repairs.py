"""Formulas that the engine would get wrong as they are written, said another way, or else refused with an Error.

Each case is in the tests. A formula that is rewritten must still give the result that Excel stored.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from hns.calculators.arrays import takes_one
from hns.calculators.book import Book
from hns.calculators.lookups import Lookups
from hns.calculators.places import Spot
from hns.calculators.references import blocks_of, expanded, name_key, plain_block
from hns.calculators.syntax import rewritten, shifted, words
from hns.errors import Error
from hns.i18n import gettext as _

MAX_NESTED_NAMES = 30

Repair = Callable[[Spot, str, list[str]], str | None]


class Repairs:
    def __init__(self, book: Book, inputs: Iterable[Spot] = ()) -> None:
        self._book = book
        lookups = Lookups(book, inputs)
        self._by_function: dict[str, Repair] = {
            "INT": self._int,
            "INDIRECT": self._indirect,
            "YEARFRAC": self._yearfrac,
            **dict.fromkeys(("SUMIF", "AVERAGEIF"), self._sumif),
            **dict.fromkeys(("VLOOKUP", "HLOOKUP"), lookups.vlookup),
            **dict.fromkeys(("XLOOKUP", "XMATCH"), lookups.xlookup),
            **dict.fromkeys(("LOOKUP", "MATCH"), lookups.match),
            **dict.fromkeys(("ROW", "COLUMN"), self._row),
            **dict.fromkeys(("OFFSET", "CODE"), self._offset),
        }

    def of(self, spot: Spot, formula: str) -> str:
        """Takes the formula as the engine understood it."""

        def repair(function: str, arguments: list[str]) -> str | None:
            known = self._by_function.get(function)
            return known(spot, function, [each.strip() for each in arguments]) if known else None

        repaired = rewritten("".join(self._spelled_out(spot, formula)), repair)
        filled = self._book.arrays.get(spot)
        if repaired != formula and filled and spot not in self._book.spilling:  # once rewritten, it would spill
            return f"TAKE({repaired},{filled.height},{filled.width})"
        return repaired

    def _spelled_out(self, spot: Spot, formula: str, depth: int = 0) -> Iterator[str]:
        """With plain ranges for names and tables.

        OFFSET and ROW refuse a name. And the engine does not see that a formula depends on a table's cells, so it
        would use the previous call's values.
        """
        book, said = self._book, words(formula)
        for position, word in enumerate(said):
            is_variable = word.kind == "name" and f"_xlpm.{word.body}".casefold() in book[spot].formula.casefold()
            key = name_key(book, spot, word) if word.kind == "name" and not is_variable else None
            if word.text == "@":
                yield "@" if takes_one(book, spot, said[position + 1]) else ""
            elif key and depth < MAX_NESTED_NAMES:
                definition = shifted(book.names[key][1], spot.row - 1, spot.column)
                spelled = "".join(self._spelled_out(spot, definition, depth + 1))
                yield spelled if len(words(spelled)) == 1 else f"({spelled})"
            elif word.kind in ("table", "name") and not is_variable and (blocks := blocks_of(book, spot, word)):
                yield blocks[0].reference
            else:
                yield f"{word.body}(" if word.kind == "function" else word.text

    def _int(self, spot: Spot, function: str, arguments: list[str]) -> str:
        """Excel first rounds to 15 digits, so that INT(4.35*100) is 435."""
        return f"FLOOR.MATH({arguments[0]})"

    def _indirect(self, spot: Spot, function: str, arguments: list[str]) -> str | None:
        """The engine's takes addresses only, so a name is first looked up in a list of the workbook's."""
        self._refuse_arrays(spot, function, arguments)
        text = arguments[0]
        if len(arguments) > 1 or "!" in text or "ADDRESS(" in text or not (known := self._addresses):
            return None
        pairs = {name: address for (scope, name), address in sorted(known.items()) if scope in ("", spot.sheet)}
        listed = ";".join(f"{_quoted(name)},{_quoted(address)}" for name, address in pairs.items())
        return f"INDIRECT(IFERROR(VLOOKUP({text},{{{listed}}},2,FALSE),{text}))" if listed else None

    @cached_property
    def _addresses(self) -> dict[tuple[str, str], str]:
        book = self._book
        columns = [f"{name}[{column}]" for name, table in book.tables.items() for column in table.columns]
        found = {}
        for scope, name in [*book.names, *(("", name) for name in [*book.tables, *columns])]:
            home = Spot(book.sheet(scope) or book.sheets[0], 1, 0)
            said = expanded(book, home, name)
            if len(said) == 1 and said[0].is_reference and (blocks := blocks_of(book, home, said[0])):
                found[scope, name] = blocks[0].reference
        return found

    def _yearfrac(self, spot: Spot, function: str, arguments: list[str]) -> None:
        """On the American basis, it is a day short from the end of February to a 31st."""
        if arguments[2:] not in (["1"], ["2"], ["3"], ["4"]):
            raise Error(_("HNS may not compute YEARFRAC as Excel does on its default basis. Give it a basis, 1 to 4."))

    def _sumif(self, spot: Spot, function: str, arguments: list[str]) -> str | None:
        """The third argument takes the size of the first, and the engine does not see that it depends on the rest."""
        if len(arguments) < 3:
            return None
        tested, added = plain_block(self._book, spot, arguments[0]), plain_block(self._book, spot, arguments[2])
        if not (tested and added) or added.sized_like(tested) == added:
            return None
        return f"{function}({arguments[0]},{arguments[1]},{added.sized_like(tested).reference})"

    def _row(self, spot: Spot, function: str, arguments: list[str]) -> None:
        """Of a range that is computed, it gives only the first row, or an error."""
        if any(word.kind == "function" for word in words(arguments[0])):
            message = _("HNS may not compute %(function)s of a computed range as Excel does. Use SEQUENCE, or a range.")
            raise Error(message % {"function": function})

    def _offset(self, spot: Spot, function: str, arguments: list[str]) -> None:
        self._refuse_arrays(spot, function, arguments[1:] if function == "OFFSET" else arguments)

    def _refuse_arrays(self, spot: Spot, function: str, arguments: list[str]) -> None:
        for word in (word for argument in arguments for word in words(argument)):
            block = plain_block(self._book, spot, word.text)
            is_array = word.kind == "array" or (block and not block.is_cell)
            if is_array and all(call.function in ("ROW", "COLUMN") for call in word.calls):
                message = _("HNS cannot give %(function)s several values at once. Use a cell for each.")
                raise Error(message % {"function": function})


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))
