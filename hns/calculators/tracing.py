"""Where the error of an output starts."""

from collections.abc import Iterable, Mapping

from hns.calculators.engine import Engine
from hns.calculators.index import Index
from hns.calculators.places import Spot
from hns.calculators.plan import Link, named
from hns.calculators.values import Fault
from hns.i18n import gettext as _

SHOWN = 3


class Tracer:
    def __init__(self, engine: Engine, links: Iterable[Link]) -> None:
        self._engine = engine
        self._links = {link.spot: link for link in links}
        self._index = Index(self._links)

    def explain(self, output: Spot, label: str, inputs: Mapping[Spot, str]) -> str:
        """`inputs` says what the call put in each cell."""
        sentences = [_("%(cell)s cannot be computed.") % {"cell": named(output, label)}]
        for start in self._starts(output) or [Link(output, label, [])]:
            given = [told for spot, told in inputs.items() if any(block.holds(spot) for block in start.reads)]
            message = _("%(cell)s gives %(error)s for %(inputs)s.") if given else _("%(cell)s gives %(error)s.")
            code = self._code(start.spot)
            names = {"cell": named(start.spot, start.label), "error": code + _meanings().get(code, "")}
            sentences.append(message % {**names, "inputs": ", ".join(given[:SHOWN])})
        return " ".join(sentences)

    def _starts(self, output: Spot) -> list[Link]:
        """The cells in error that read no other."""
        starts: list[Link] = []
        codes = {output: self._code(output)}
        waiting = [output] if output in self._links else []
        while waiting and len(starts) < SHOWN:
            link = self._links[waiting.pop()]
            read = [spot for block in link.reads for spot in self._index.within(block) if spot != link.spot]
            new = {spot: self._code(spot) for spot in read if spot not in codes}
            codes |= new
            waiting += reversed([spot for spot in new if new[spot]])
            if not any(codes[spot] for spot in read):
                starts.append(link)
        return sorted(starts)

    def _code(self, spot: Spot) -> str:
        value = self._engine.get(spot)
        return value.code if isinstance(value, Fault) else ""


def _meanings() -> dict[str, str]:
    meanings = {
        "#N/A": _("nothing found"),
        "#DIV/0!": _("division by zero"),
        "#VALUE!": _("a value of the wrong kind"),
        "#NUM!": _("an impossible number"),
        "#REF!": _("a cell that does not exist"),
    }
    return {code: f" ({meaning})" for code, meaning in meanings.items()}
