"""A typed tool, put in its package and checked by the engine that will serve it."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from apps.console.tools.labels import language
from apps.console.tools.reading import Reading
from apps.console.tools.typed import ROOT, TypedTool
from apps.drafts.models import Draft
from apps.drafts.tools import with_tool
from hns.declared.package import Declared
from hns.i18n import speaking
from hns.manifest.faults import Fault, Faulty, parse_manifest


@dataclass(frozen=True)
class Checked:
    faults: dict[str, str]  # by the path of an input or of a row
    tool: dict[str, Any]
    package: Declared | None = None  # as it would be with this tool, if there is no fault


def check(draft: Draft, saved: Declared, saved_as: str, typed: TypedTool) -> Checked:
    """`saved` is what the draft declares now, and `saved_as` the name that it knows the tool by."""
    reading = Reading(typed, saved.tables)
    if typed.name != saved_as and (typed.name in saved.tools or typed.name in draft.unfinished):
        reading.faults[f"{ROOT}-name"] = _("Another tool has this name.")
    if reading.faults:
        return Checked(reading.faults, reading.declared)
    declaration = draft.declaration | with_tool(draft.declaration, saved_as, typed.name, reading.declared)
    try:
        with speaking(language()):
            return Checked({}, reading.declared, Declared(parse_manifest(declaration)))
    except Faulty as faulty:
        return Checked(dict(_placed(fault, typed.name, reading) for fault in faulty.faults), reading.declared)


def _placed(fault: Fault, name: str, reading: Reading) -> tuple[str, str]:
    match fault.key:
        case ("tools", tool, *inside) if tool == name:
            return reading.path_of(tuple(inside)), fault.cause
        case ("tools", caller, *_inside):
            message = _("The tool %(tool)s calls this one, and would no longer work: %(cause)s")
            return ROOT, message % {"tool": caller, "cause": fault.cause}
    return ROOT, fault.cause
