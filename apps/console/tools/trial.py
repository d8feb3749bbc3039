"""Beside the form: the tool as it is typed, called on the draft's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.console.tools.working import ShownStep, localised, show_working
from apps.core.actors import Actor
from apps.drafts.examples import Proof, example_of, prove
from apps.drafts.models import Draft
from apps.drafts.trials import trying
from apps.sandbox.caller import Caller
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.replies import Reply
from hns.calls import AUTHOR
from hns.declared.package import Declared
from hns.manifest import Example
from hns.worker.offers import OfferedTool


@dataclass
class Trial:
    reply: Reply | None = None
    example: Example | None = None  # the reply, as it would be kept
    notes: list[str] = field(default_factory=list)
    steps: list[ShownStep] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)
    trouble: str = ""  # why the tool could not be called at all


def schema_of(package: Declared, name: str) -> Mapping[str, Any]:
    schema: Mapping[str, Any] = OfferedTool(package.tools[name], "en").describe(AUTHOR)["input_schema"]
    return schema


def try_out(actor: Actor, draft: Draft, package: Declared, name: str, arguments: dict[str, Any] | None) -> Trial:
    """Its examples are run too, so that a change which breaks one shows at once."""
    trial, examples = Trial(), [example for example in package.manifest.examples if example.tool == name]
    if arguments is None and not examples:
        return trial
    try:
        with trying(actor=actor, draft=draft, manifest=package.manifest) as caller:
            if arguments is not None:
                trial = _call(caller, package, name, arguments)
            trial.proofs = [prove(caller, example) for example in examples]
    except ScriptFailed as failure:
        trial.trouble = failure.message
    except SandboxUnavailable:
        trial.trouble = _("The sandbox is unavailable, so the data cannot be read now. Try again in a moment.")
    return trial


def _call(caller: Caller, package: Declared, name: str, arguments: dict[str, Any]) -> Trial:
    today = timezone.localdate()
    try:
        answer = caller.call(name, arguments, today=today, working=True)
    except ScriptFailed as failure:
        reply, notes, working = Reply(error=failure.message), [], failure.working
    else:
        reply, notes, working = Reply(answer.result), answer.trail.get("notes", []), answer.trail.get("working", [])
    example = example_of(name, arguments, reply, today)  # an answer may rest on the day
    shown = replace(reply, result=localised(reply.result, package.tools[name].type))
    return Trial(shown, example, notes, show_working(working, package, name))
