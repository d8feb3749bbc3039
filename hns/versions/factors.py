"""How far the numbers of one table moved between two versions."""

from array import array
from collections.abc import Iterable, Sequence
from statistics import median

from hns.database.loading import quote
from hns.text import shorten
from hns.versions.pairs import HUGE, TablePair
from hns.versions.slips import ENOUGH_VALUES, LEAP, is_outsized, is_slip, is_steady


class Factors:
    """A factor is a new number divided by the old one."""

    def __init__(self, pair: TablePair) -> None:
        self.pair = pair
        self.matched, self.changed, self.by_column = pair.compare_matched()

    def largest_change(self) -> float | None:
        extremes = (factor for column in self.by_column.values() for factor in (min(column), max(column)))
        return largest_of(factor - 1 for factor in extremes if factor != 1)

    def medians(self) -> dict[str, float]:
        """How far each column of numbers moved: row by row if keys match most rows, or else as a whole."""
        matched, changed, factors = self.matched, self.changed, self.by_column
        keys_match = matched > 0 and matched * 2 >= min(self.pair.old["rows"], self.pair.new["rows"])
        medians = {
            name: median(factors[name]) if keys_match and name in factors else self._whole_factor(name, keys_match)
            for name in self.pair.numbers
        }
        if keys_match and changed * 2 >= matched:
            texts = (
                name for name in self.pair.shared if self.pair.types["o"][name] == self.pair.types["n"][name] == "str"
            )
            medians |= {name: self._text_factor(name) for name in texts if name not in self.pair.key}
        return {name: _tidy(factor) for name, factor in medians.items() if factor is not None}

    def leaps(self) -> dict[str, int]:
        """Not in whole numbers or in a mostly empty column: stocks and discounts leap in any month."""
        return {
            name: sum(not 1 / LEAP < factor < LEAP for factor in column)
            for name, column in self.by_column.items()
            if self.pair.types["n"][name] != "int" and len(column) * 2 > self.matched
        }

    def slips(self) -> dict[str, str]:
        return {name: row for name in self.pair.numbers if (row := self._slip(name, self.by_column.get(name, ())))}

    def _slip(self, name: str, factors: Sequence[float]) -> str:
        """The key, or else the first cell, of a row whose number looks mistyped."""
        old, new = f"abs(1.0 * o.{quote(name)})", f"abs(1.0 * n.{quote(name)})"
        naming = self.pair.key or [self.pair.columns[0]["name"]]
        row = " || ' ' || ".join(f"ifnull(n.{quote(each)}, '…')" for each in naming)
        if not all(1 / LEAP < factor < LEAP for factor in factors) and is_steady(factors):
            leap = f"max({old} / {new}, {new} / {old})"
            leapt = f"not {self.pair.is_loose('n')} and {leap} between {LEAP - 1} and {HUGE}"
            for before, after, label in self.pair.run(
                f"select {old}, {new}, {row} from {self.pair.matched} where {leapt}"
            ):
                if is_slip(before, after):
                    return shorten(str(label))
        largest, count = self.pair.run(
            f"select max({old}), count(*) from {self.pair.source['o']} where {old} > 0"
        ).fetchone()
        highest, label = self.pair.run(f"select max({new}), {row} from {self.pair.source['n']}").fetchone()
        return shorten(str(label)) if highest and is_outsized(highest, largest, count) else ""

    def _whole_factor(self, name: str, keys_match: bool) -> float | None:
        old, new = self._sizes("o", name), self._sizes("n", name)
        is_mostly_filled = len(old) * 2 > self.pair.old["rows"]
        if not new:
            return 0 if is_mostly_filled and self.pair.new["rows"] else None
        # A few scattered values, such as the month's discounts, say nothing of each other.
        if is_mostly_filled or (not keys_match and min(len(old), len(new)) >= ENOUGH_VALUES):
            return min(median(new) / median(old), HUGE)
        return None

    def _text_factor(self, name: str) -> float | None:
        """One "on request" among its prices makes a column text. It still counts if most of its cells are numbers."""
        old, new = (
            f"case when {column} not glob '*[^0-9.,]*' then cast(replace({column}, ',', '.') as real) end"
            for column in (f"o.{quote(name)}", f"n.{quote(name)}")
        )
        pairs = f"select ({new}) / ({old}) as factor from {self.pair.matched} where not {self.pair.is_loose('n')}"
        factors = [factor for (factor,) in self.pair.run(f"select factor from ({pairs}) where factor < {HUGE}")]
        return median(factors) if len(factors) * 2 > self.matched else None

    def _sizes(self, side: str, name: str) -> "array[float]":
        """The column's values without their signs or zeros, which could put a median anywhere."""
        column = f"{side}.{quote(name)}"
        is_sized = f"typeof({column}) in ('integer', 'real') and {column} != 0 and abs(1.0 * {column}) < {HUGE}"
        sizes = self.pair.run(f"select abs(1.0 * {column}) from {self.pair.source[side]} where {is_sized}")
        return array("d", (size for (size,) in sizes))


def largest_of(changes: Iterable[float | None]) -> float | None:
    return max((_tidy(change) for change in changes if change is not None), key=abs, default=None)


def _tidy(ratio: float) -> float:
    """The ratio without binary noise: a price that doubled must not read as 1.9999999999999998."""
    return float(f"{ratio:.12g}")
