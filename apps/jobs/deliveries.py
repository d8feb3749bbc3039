"""Handing a message's attachments to the nodes that take them, and keeping its trace up with their imports."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from apps.core import leases
from apps.datasets import outcomes, together, uploads
from apps.datasets.models import Import, Node, Outcome
from apps.jobs.models import Attachment, Delivery, Job, Step
from hns.manifest import is_accepted


def takers(name: str, nodes: Sequence[Node]) -> list[Node]:
    """The nodes that accept this name; if none does, those that accept its extension, and will say why not."""
    patterns = {node: node.accepted_patterns() for node in nodes if node.accepts_attachments}
    by_name = [node for node in patterns if is_accepted(name, patterns[node])]
    # By its extension alone, since some names are never accepted, such as that of Excel's lock file.
    plain = f"file{PurePosixPath(name).suffix}"
    return by_name or [node for node in patterns if is_accepted(plain, _extensions(patterns[node]))]


def _extensions(patterns: list[str]) -> list[str]:
    return [f"*{suffix}" for pattern in patterns if (suffix := PurePosixPath(pattern).suffix)]


def hand_in(job: Job, wanted: Mapping[Attachment, Sequence[Node]]) -> None:
    """All or none. The steps and the imports are made together, so that a job taken up again hands nothing in twice."""
    with leases.holding(job):
        if job.steps.filter(kind=Step.Kind.IMPORT).exists():
            return
        runs = {each: [_hand_in(job, each, node) for node in nodes] for each, nodes in wanted.items()}
        queued = [run for own in runs.values() for run in own if not run.has_ended]
        if refused := [each.name for each, own in runs.items() if all(run.has_ended for run in own)]:
            together.call_off(queued, together.came_with(refused))
        elif reason := together.rivals(queued):
            together.call_off(queued, reason)
        elif len(queued) > 1:
            together.set_aside(queued)
            delivery = Delivery.objects.create()
            delivery.imports.set(queued)
            leases.send(delivery)


def _hand_in(job: Job, attachment: Attachment, node: Node) -> Import:
    name = attachment.name
    # A test goes on with the files that it was given in earlier messages.
    batch = str(job.conversation_id if job.is_test and job.conversation_id else job.pk)
    run = uploads.hand_in_file(
        actor=job.actor, node=node, name=name, content=attachment.file, is_trial=job.is_test, batch=batch
    )
    job.steps.create(kind=Step.Kind.IMPORT, node=node.slug, file_name=name, attachment=attachment, run=run)
    _copy_outcome(run)
    return run


def on_import_saved(instance: Import, **details: Any) -> None:
    """A trace follows its imports to their end, even once its job has been stopped."""
    if instance.has_ended:
        _copy_outcome(instance)
        for waiting in Delivery.objects.claimable():
            leases.send(waiting)


def _copy_outcome(run: Import) -> None:
    Step.objects.filter(run=run, kind=Step.Kind.IMPORT).update(
        outcome=Outcome(run.result), message=run.message, version_number=run.version_number, log=run.log
    )


def perform(delivery: Delivery) -> None:
    together.import_all(delivery.imports.all(), partial(leases.holding, delivery))
    with leases.holding(delivery):
        delivery.delete()


def give_up(delivery: Delivery) -> None:
    while run := delivery.imports.filter(ended_at=None).first():
        outcomes.give_up(run)
    delivery.delete()
