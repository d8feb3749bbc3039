"""The rows behind a source, for the person whose answer cited them.

The worker shows any row that it is asked for, and a table without tools, such as every customer's discount, must not
become browsable. So the only way in is a signed citation, made where an answer is shown to that person.
"""

from typing import NamedTuple

from django.core import signing
from pydantic import JsonValue, TypeAdapter, ValidationError

from apps.core import loop
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import history
from apps.datasets.audiences import people_of
from apps.datasets.models import Node
from apps.datasets.pins import Pin, pin_of
from apps.datasets.tool_source import NodeSource
from apps.packages.models import PackageVersion, Status
from apps.sandbox.errors import SandboxBusy, SandboxUnavailable, ScriptFailed
from apps.sandbox.replies import Column, Shape
from hns.calls import Caller
from hns.declared import behind


class Citation(NamedTuple):
    pipeline_id: int
    node: str
    version: int | None  # a trial's data has no number
    imported_at: str  # tells that version from the one of a later node of the same name
    file: str
    sheet: str
    rows: list[int]
    is_tried: bool = False  # by an editor, who sees everything
    seen_as: int | None = None  # unless she tried it as this member

    @classmethod
    def given_to(cls, actor: Actor, token: str) -> "Citation":
        """Raises BadSignature unless it was signed for this very person."""
        return cls(*_signer(actor).unsign_object(token))

    def signed_for(self, actor: Actor) -> str:
        return _signer(actor).sign_object(self, compress=True)


class CitedColumn(Column):
    unit: str


class CitedRow(Shape):
    number: int
    values: list[JsonValue]


class CitedTable(Shape):
    table: str
    columns: list[CitedColumn]
    rows: list[CitedRow]


def rows_behind(*, actor: Actor, citation: Citation) -> list[CitedTable]:
    """From the data that answered, with today's rights. Raises ObjectDoesNotExist if the node is not for the actor."""
    usable = Node.objects.editable_by(actor)
    if not citation.is_tried:
        usable |= Node.objects.visible_to(actor).filter(is_public=True)
    node = usable.get(pipeline=citation.pipeline_id, slug=citation.node)
    source, pin = NodeSource(node, watches=()), _pin(node, citation)
    caller = _caller(actor, citation, node, source)
    _require_servable(pin, source, caller)
    kinds = {name: kind for kind, name in pin["receipt"].get("files", {}).items()}
    place = {"file": kinds.get(citation.file, ""), "sheet": citation.sheet, "rows": citation.rows}
    try:
        answer = loop.run(source.ask(source.served(pin), behind.REQUEST, place, caller))
        return TypeAdapter(list[CitedTable]).validate_python(answer.result)  # package code can forge it
    except (SandboxUnavailable, SandboxBusy, ScriptFailed, ValidationError, OSError):
        raise Refused(note("These rows cannot be read now. Try again in a moment.")) from None


def _signer(actor: Actor) -> signing.Signer:
    return signing.Signer(salt=f"hns.citations.{actor.user_id}")


def _caller(actor: Actor, citation: Citation, node: Node, source: NodeSource) -> Caller:
    if citation.seen_as is not None:
        return source.access.caller_of(Actor.of(people_of(node).get(pk=citation.seen_as)))
    return source.access.caller_of(actor, is_author=citation.is_tried)


def _pin(node: Node, citation: Citation) -> Pin:
    pins: list[Pin]
    if citation.version is None:
        pins = list(node.imports.filter(trial_data__isnull=False).values_list("trial_pin", flat=True))
    else:
        kept = node.versions.filter(number=citation.version)
        pins = [history.ready_pin(version) or pin_of(version, version.inputs) for version in kept]
    if pin := next((pin for pin in pins if pin["receipt"]["imported_at"] == citation.imported_at), None):
        return pin
    raise Refused(note("The data that gave this answer is no longer kept."))


def _require_servable(pin: Pin, source: NodeSource, caller: Caller) -> None:
    """Data is read by the package version that built it, which knows nothing of a later one's restrictions."""
    is_superseded = source.pin is None or source.pin["package"] != pin["package"]
    may_show_too_much = is_superseded and source.access.restrictions.ask_who and not caller.is_author
    if may_show_too_much or not PackageVersion.objects.filter(archive=pin["package"], status=Status.APPROVED).exists():
        raise Refused(note("The data that gave this answer has been withdrawn."))
