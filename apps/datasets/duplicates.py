"""A file that a node has imported before is not imported again: an old list must not come back by mistake."""

from django.db.models import Q

from apps.core.notes import Note, note
from apps.datasets.models import DataVersion, Findings, Import, Outcome, Review
from apps.datasets.plans import Settled


def find(run: Import) -> Settled | None:
    node = run.node
    same_kind = Q(kind=run.file_kind) | ~Q(kind__in=node.kinds)
    versions = node.versions.filter(files__in=node.files.filter(same_kind, file=run.file_id)).exclude(
        review__in=[Review.WITHDRAWN, Review.REBUILT]
    )
    if run.effective_at and run.by_editor:  # the usual list may well be due back when a promotion ends
        versions = versions.undecided().filter(effective_at=run.effective_at)
    if version := versions.filter(pk=node.current_id or 0).first() or versions.first():
        return Settled(Outcome.DUPLICATE, _explain(run, version), version.number)
    if not run.by_editor and (pruned := node.pruned_files.filter(sha256=run.file_id).first()):
        text = note(
            "%(file)s was already imported, as version %(number)s, which is no longer kept. "
            "Only an editor can import it again.",
            file=run.file_name,
            number=pruned.number,
        )
        return Settled(Outcome.DUPLICATE, text, pruned.number)
    return None


def _explain(run: Import, version: DataVersion) -> Note:
    values = {"file": run.file_name, "number": version.number}
    if version.is_current:
        return note("%(file)s is already the current data, as version %(number)s.", **values)
    if version.is_held:
        code = version.package_version
        may_read_all = run.by_editor or not (code.kinds.are_several or code.restrictions.ask_who)
        return version.why_held(None if may_read_all else Findings())
    if version.is_scheduled:
        return version.when_in_force()
    if run.file_kind:
        return note(
            "%(file)s was already imported, in version %(number)s, and does not come back into force. "
            "An editor can choose Use this file again.",
            **values,
        )
    return note(
        "%(file)s was already imported, as version %(number)s, and does not become current. "
        "An editor can choose that version with Make current.",
        **values,
    )
