"""A node's restrictions, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.accounts.models import Team
from apps.datasets.models import Node
from hns.declared.package import Declared


class Share(NamedTuple):
    audience: str
    teams: list[Team]
    gets: list[str]


class WhoGetsWhat(NamedTuple):
    shares: list[Share]
    rules: list[str]


def who_gets_what(node: Node) -> WhoGetsWhat | None:
    """None if all callers get the same answers."""
    restrictions = node.package_version.restrictions if node.package_version else None
    if restrictions is None or not restrictions.ask_who:
        return None
    teams = {each.name: list(each.teams.all()) for each in node.audiences.prefetch_related("teams")}
    declared = restrictions.declared if restrictions.exist else None
    names = sorted({*restrictions.audiences, *(teams if restrictions.is_personal else ())})
    shares = [Share(name, teams.get(name, []), list(_kept_for(name, declared)) if declared else []) for name in names]
    rules = list(_rules(declared)) if declared else []
    if restrictions.is_personal:
        rules.append(_("The package’s own code is told who calls, and decides what she gets."))
    return WhoGetsWhat(shares, rules)


def _kept_for(audience: str, declared: Declared) -> Iterator[str]:
    for name, table in declared.tables.items():
        if audience in table.needs:
            yield _("the table %(table)s") % {"table": name}
            continue
        for column in table.columns.values():
            if audience in column.needs:
                yield _("the column “%(column)s” of %(table)s") % {"column": column.header, "table": name}
        if table.declared.all_rows_for == audience:
            yield _("all the rows of %(table)s") % {"table": name}
    results = {
        name: {each: type_.needs for each, type_ in tool.type.fields.items()} for name, tool in declared.tools.items()
    }
    whole = {name: tool.needs for name, tool in declared.tools.items()}
    for name, calculator in declared.manifest.calculators.items():
        results[name] = {each: frozenset([output.only_for or ""]) for each, output in calculator.outputs.items()}
        whole[name] = frozenset([calculator.only_for or ""])
    for name, needs in results.items():
        kept = [result for result in needs if audience in needs[result]]
        if audience in whole[name] or len(kept) == len(needs):
            yield _("the tool %(tool)s") % {"tool": name}
        else:
            yield from (_("the result %(result)s of %(tool)s") % {"result": each, "tool": name} for each in kept)


def _rules(declared: Declared) -> Iterator[str]:
    for name, table in declared.tables.items():
        if owner := table.declared.rows_of:
            rule = _("In %(table)s, each person gets only the rows where “%(column)s” names her or one of her teams.")
            yield rule % {"table": name, "column": table.columns[owner].header}
    for name, tool in declared.tools.items():
        for result in tool.declared.reveals:
            rule = _("The result %(result)s of %(tool)s is given even to those who may not see what it comes from.")
            yield rule % {"result": result, "tool": name}
