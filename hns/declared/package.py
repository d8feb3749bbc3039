"""All that a manifest declares, checked as a whole. It needs no data, so the server and its forms can make one too."""

from collections.abc import Iterator
from contextlib import contextmanager

from hns.calls import RESERVED_NAMES, Offer
from hns.declared.calculators import Calculator
from hns.declared.checking import plain_table
from hns.declared.computed import ComputedTool
from hns.declared.table_tools import Get, Search, Total
from hns.declared.tables import Table
from hns.declared.unions import union_table
from hns.errors import suggest
from hns.i18n import gettext as _
from hns.manifest import Manifest
from hns.manifest.faults import Fault, Faulty, in_order
from hns.manifest.tools import CallStep

MAX_CALL_DEPTH = 8


class Declared:
    """Making it raises Faulty, with the first fault of each table, or else of each tool."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.tables = _tables(manifest)
        self.tools = _tools(manifest, self.tables)
        self.offers: dict[str, Offer] = dict(self.tools)
        for offer in _table_tools(self.tables):
            if self.offers.setdefault(offer.name, offer) is not offer:
                cause = _(
                    "A table already offers a tool of this name. Choose another, or take it from the table's tools."
                )
                raise Faulty([Fault(("tools", offer.name), cause)])
        self.calculators = {name: Calculator(name, manifest) for name in manifest.calculators}
        for name, calculator in self.calculators.items():
            if self.offers.setdefault(name, calculator) is not calculator:
                raise Faulty([Fault(("calculators", name), _("Another tool has this name. Choose another."))])


@contextmanager
def _noting(faults: list[Fault]) -> Iterator[None]:
    try:
        yield
    except Faulty as error:
        faults += error.faults


def _tables(manifest: Manifest) -> dict[str, Table]:
    """Unions come last, in the order in which they can be loaded."""
    tables, faults = dict[str, Table](), list[Fault]()
    for name, table in manifest.tables.items():
        with _noting(faults):
            if not table.union:
                tables[name] = plain_table(name, manifest)
    if faults:
        raise Faulty(faults)
    unions = {name: table.union for name, table in manifest.tables.items() if table.union}
    for name in in_order(unions, lambda name: ("tables", name)):
        tables[name] = union_table(name, manifest.tables[name], tables)
    return tables


def _tools(manifest: Manifest, tables: dict[str, Table]) -> dict[str, ComputedTool]:
    calls: dict[str, list[str]] = {}
    for name, tool in manifest.tools.items():
        if name in RESERVED_NAMES:
            cause = _("%(name)s is the name of a built-in tool. Choose another.") % {"name": name}
            raise Faulty([Fault(("tools", name), cause)])
        steps = {index: step.call for index, step in enumerate(tool.steps) if isinstance(step, CallStep)}
        for index, called in steps.items():
            if called not in manifest.tools:
                cause = f"{_('There is no tool named %(name)s.') % {'name': called}} {suggest(called, manifest.tools)}"
                raise Faulty([Fault(("tools", name, "steps", index, "call"), cause)])
        calls[name] = list(steps.values())
    tools, depths, faults = dict[str, ComputedTool](), dict[str, int](), list[Fault]()
    for name in in_order(calls, lambda name: ("tools", name)):
        depths[name] = 1 + max((depths[called] for called in calls[name]), default=0)
        if depths[name] > MAX_CALL_DEPTH:
            cause = _("Tools may call each other %(limit)d deep.") % {"limit": MAX_CALL_DEPTH}
            faults.append(Fault(("tools", name), cause))
        elif tools.keys() >= {*calls[name]}:
            with _noting(faults):
                tools[name] = ComputedTool(name, manifest.tools[name], tables, tools)
    if faults:
        raise Faulty(faults)
    return {name: tools[name] for name in manifest.tools}


def _table_tools(tables: dict[str, Table]) -> Iterator[Offer]:
    for table in tables.values():
        for tool in (Get, Search, Total):
            if tool.verb in table.declared.tools and (table.key or tool is not Get):
                yield tool(table)
