"""Which answers would change: the node's recent calls, replayed on two sets of data. No agent sees these runs."""

import json
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from apps.core import audit, files
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets.building import build_with
from apps.datasets.models import DataVersion, Node
from apps.datasets.planning import make_recipe, plan_update
from apps.datasets.plans import Plan
from apps.packages.models import BuiltData, PackageVersion, Status
from apps.pipelines.models import Call
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import replay
from apps.sandbox.replies import Reply

MAX_CALLS = 200
LOG_ROWS_READ = 5000

Calls = list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Difference:
    tool: str
    arguments: dict[str, Any]
    old: Reply
    new: Reply


@dataclass(frozen=True)
class Replay:
    total: int
    differences: list[Difference]


def replay_versions(*, actor: Actor, old: DataVersion, new: DataVersion) -> Replay:
    for version in (old, new):
        version.node.pipeline.require_editor(actor)
        _require_approved(version)
    return _replay(recent_calls(new.node), (old.package_version, old), (new.package_version, new))


def replay_update(*, actor: Actor, node: Node, package_version: PackageVersion) -> Replay:
    """The running version against one that awaits approval: the one time that unapproved code sees a node's file."""
    actor.require_administrator()
    current = node.current
    if current is None or package_version.package_id != node.package_id:
        raise Refused(note("%(node)s has no data to compare on.", node=node))
    if package_version.status == Status.REVOKED:
        raise Refused(note("%(version)s is revoked, and may not run.", version=package_version))
    _require_approved(current)
    description = note("Tried on a copy of the data of %(node)s.", node=node)
    audit.record("package.tried", actor=actor, subject=package_version, description=description)
    # The earlier examples too: one that was dropped or given a new answer is what an approver most needs to see.
    examples = [
        (each["tool"], each["arguments"]) for each in current.package_version.examples + package_version.examples
    ]
    calls = {json.dumps(call, sort_keys=True): call for call in examples + recent_calls(node)}
    sides = (current.package_version, current), (package_version, _rebuild(node, package_version))
    return _replay(list(calls.values()), *sides)


def recent_calls(node: Node) -> Calls:
    """The latest distinct calls, under the package's own names for its tools."""
    logged = Call.objects.filter(source=node.source_key).exclude(arguments="").values_list("tool", "arguments")
    distinct = list(dict.fromkeys(logged[:LOG_ROWS_READ]))[:MAX_CALLS]
    calls = [(tool.removeprefix(node.published_name("")), json.loads(arguments)) for tool, arguments in distinct]
    # The server reads `as_of`. Both sides would refuse it, which would pass for an answer that stays the same.
    tools = node.package_version.tools if node.package_version else []
    with_their_own = {tool["name"] for tool in tools if "as_of" in tool["input_schema"].get("properties", {})}
    for tool, arguments in calls:
        if tool not in with_their_own:
            arguments.pop("as_of", None)
    return calls


def _require_approved(version: DataVersion) -> None:
    if not version.package_version.is_approved:
        raise Refused(note("%(version)s is revoked, and may not run.", version=version.package_version))


def _rebuild(node: Node, package_version: PackageVersion) -> BuiltData:
    recipe = make_recipe(node, package_version)
    if recipe.missing:
        raise Refused(recipe.missing)
    try:
        return build_with(recipe)[0]
    except ScriptFailed as failure:
        if isinstance(plan := plan_update(node, package_version), Plan) and plan.fallback:
            return plan.fallback
        reason = note(
            "%(version)s cannot import %(file)s: %(cause)s",
            version=package_version,
            file=", ".join(file.name for file in recipe.files),
            cause=failure.message,
        )
        raise Refused(reason) from None


def _replay(calls: Calls, *sides: tuple[PackageVersion, BuiltData]) -> Replay:
    if not calls:
        return Replay(0, [])
    try:
        before, after = (
            replay(
                settings.HNS_SANDBOX, files.local_path(code.sha256), data=files.local_path(built.data_id), calls=calls
            )
            for code, built in sides
        )
    except ScriptFailed as failure:
        raise Refused(Note.verbatim(failure.message)) from None
    compared = [
        (call, old, new) for call, old, new in zip(calls, before, after, strict=True) if old.tried and new.tried
    ]
    differences = [
        Difference(*call, old, new) for call, old, new in compared if (old.result, old.error) != (new.result, new.error)
    ]
    return Replay(len(compared), differences)
