"""An editor's choices of who sees what on a node."""

import re
from collections.abc import Collection, Mapping

from django.conf import settings
from django.db.models import Q, QuerySet
from pydantic import TypeAdapter, ValidationError

from apps.accounts.models import Team, User
from apps.core import audit, files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets.models import Alias, Audience, Node
from apps.sandbox.caller import Caller
from apps.sandbox.errors import ScriptFailed
from hns.declared import owners
from hns.manifest.base import AUDIENCE_NAME


def set_audiences(*, actor: Actor, node: Node, audiences: Mapping[str, Collection[Team]]) -> None:
    """These audiences get these teams, and all others none."""
    with revision.changing():
        node.pipeline.require_editor(actor)
        before = {audience.name: set(audience.teams.all()) for audience in node.audiences.prefetch_related("teams")}
        for name in sorted(before.keys() | audiences.keys()):
            had, teams = before.get(name, set()), set(audiences.get(name, ()))
            if teams == had:
                continue
            if teams - had:
                _require_known(node, name)
            if foreign := teams - had - set(teams_to_choose(actor, node)):
                raise Refused(
                    note("%(team)s is not one of the pipeline's teams.", team=foreign.pop()), field="audiences"
                )
            node.audiences.filter(name=name).delete()
            if teams:
                Audience.objects.create(node=node, name=name).teams.set(teams)
            listed = ", ".join(sorted(map(str, teams))) or "—"
            description = note("The audience %(name)s is now: %(teams)s.", name=name, teams=listed)
            audit.record("node.audience_changed", actor=actor, subject=node, description=description)


def set_aliases(*, actor: Actor, node: Node, aliases: Mapping[str, User | Team]) -> None:
    """These values stand for these people and teams, and no others for anybody."""
    with revision.changing():
        node.pipeline.require_editor(actor)
        before = {alias.value: alias.holder for alias in node.aliases.select_related("user", "team")}
        wanted = {owners.comparable(value): holder for value, holder in aliases.items()}
        changed = {value for value in before.keys() | wanted.keys() if before.get(value) != wanted.get(value)}
        allowed = {*teams_to_choose(actor, node), *people_of(node)} if changed else set()
        for value in sorted(changed):
            node.aliases.filter(value=value).delete()
            if holder := wanted.get(value):
                if holder not in allowed:
                    raise Refused(note("%(name)s does not use this pipeline.", name=holder), field="aliases")
                if not 0 < len(value) <= owners.LONGEST:
                    reason = note("A value has from 1 to %(limit)s characters.", limit=owners.LONGEST)
                    raise Refused(reason, field="aliases")
                Alias.objects.create(node=node, value=value, **{"user" if isinstance(holder, User) else "team": holder})
            description = note("“%(value)s” now stands for: %(name)s.", value=value, name=holder or "—")
            audit.record("node.alias_changed", actor=actor, subject=node, description=description)


def teams_to_choose(actor: Actor, node: Node) -> QuerySet[Team]:
    """An editor does not learn the names of the installation's other teams, unless an administrator chose them."""
    if actor.is_administrator:
        return Team.objects.all()
    known = [node.pipeline.teams.all(), node.pipeline.editor_teams.all()]
    chosen = Q(pk__in=node.audiences.values("teams")) | Q(pk__in=node.aliases.values("team"))
    return Team.objects.filter(Q(pk__in=known[0]) | Q(pk__in=known[1]) | chosen)


def people_of(node: Node) -> QuerySet[User]:
    """Those who use the node's pipeline."""
    pipeline = node.pipeline
    teams = [*pipeline.teams.all(), *pipeline.editor_teams.all()]
    users = User.objects.filter(Q(teams__in=teams) | Q(pk__in=pipeline.editors.all()), is_active=True)
    return users.distinct().order_by("username")


def values_of_nobody(*, actor: Actor, node: Node) -> dict[str, int]:
    """The values of the `rows_of` columns that name no one who uses the pipeline, each with its number of rows."""
    node.pipeline.require_editor(actor)
    if node.current is None or not node.current.package_version.restrictions.owned_tables:
        return {}
    package, data = (files.local_path(each) for each in (node.current.package_version.sha256, node.current.data_id))
    with Caller(settings.HNS_SANDBOX, package, data) as caller:
        try:
            found = TypeAdapter(dict[str, int]).validate_python(caller.call(owners.REQUEST, {}).result)
        except ValidationError as error:
            raise ScriptFailed(str(error)) from None
    people = people_of(node)
    names = people.values_list("username", "email")
    teams = Team.objects.filter(members__in=people).values_list("name")
    known = {owners.comparable(name) for row in (*names, *teams, *node.aliases.values_list("value")) for name in row}
    return {value: rows for value, rows in found.items() if owners.comparable(value) not in known}


def _require_known(node: Node, name: str) -> None:
    """A misspelt audience would leave its people without their columns. Python tools may test for any name."""
    known = [version.restrictions for version in node.package.versions.all()]
    names = sorted({each for restrictions in known for each in restrictions.audiences})
    if name not in names and not (any(each.is_personal for each in known) and re.fullmatch(AUDIENCE_NAME, name)):
        reason = note(
            "The package has no audience named %(name)s. Its audiences are: %(known)s.",
            name=name[:60],
            known=", ".join(names) or "—",
        )
        raise Refused(reason, field="audiences")
