"""Launching and stopping jobs, and the conversations that they belong to."""

import unicodedata
import uuid
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone
from django.utils.text import Truncator

from apps.agents.actors import limits_of
from apps.agents.budgets import Amount
from apps.agents.running import require_usable_schema
from apps.connectors.arguments import check_arguments
from apps.core import audit, files, leases, revision
from apps.core.actors import Actor
from apps.core.errors import Forbidden, Refused, TooMany
from apps.core.notes import note
from apps.datasets.uploads import why_too_large
from apps.jobs import ending, erasing
from apps.jobs.models import Attachment, Conversation, Job
from apps.pipelines.models import Pipeline

MAX_MESSAGE_LENGTH = 100_000

Upload: TypeAlias = "UploadedFile[bytes]"


def launch_job(
    *,
    actor: Actor,
    pipeline: Pipeline,
    message: str = "",
    attachments: Sequence[Upload] = (),
    arguments: Mapping[str, Any] | None = None,
    schema: Mapping[str, Any] | None = None,
    conversation: Conversation | None = None,
    agent: str = "",
    kind: Job.Kind = Job.Kind.CHAT,
    max_cost: Decimal | None = None,
    consulted: Collection[int] = (),
) -> Job:
    """With a schema, the job is an extraction. A conversation that was never saved starts with this message."""
    values = _checked(actor, pipeline, message, arguments, schema, kind)
    if conversation:
        _require_owner(actor, conversation, pipeline)
        values |= {"conversation": conversation, "is_test": conversation.is_test}
    if agent:
        _require_choosable(agent, pipeline, conversation)
        values["agent"] = agent
    stored = _stored(attachments)
    with revision.turn_of(actor.user_id), revision.locked():
        _require_room(actor, 1)
        if conversation:
            _take_turn(conversation, title=message.strip() or ", ".join(each.name for each in stored))
        return _queue(Job(**values, **_drawing_on(consulted), max_cost=max_cost), stored)


def launch_sub_job(
    *,
    actor: Actor,
    pipeline: Pipeline,
    message: str,
    arguments: Mapping[str, Any],
    caller_id: int,
    allowance: Amount,
    consulted: Collection[int],
) -> Job:
    """For another job's agent. It may spend `allowance`, and ends with that job at the latest."""
    values = _checked(actor, pipeline, message, arguments, None, Job.Kind.CHAT) | _drawing_on(consulted)
    with revision.locked():
        if not Job.objects.pending().filter(pk=caller_id).exists():
            raise Refused(note("Stopped with the job that asked for it."))
        return _queue(Job(**values, caller_id=caller_id, max_tokens=allowance.tokens, max_cost=allowance.cost), [])


def launch_batch(
    *,
    actor: Actor,
    pipeline: Pipeline,
    documents: Sequence[Upload],
    message: str = "",
    arguments: Mapping[str, Any] | None = None,
    schema: Mapping[str, Any] | None = None,
) -> uuid.UUID:
    """One job for each document, or none at all."""
    values = _checked(actor, pipeline, message, arguments, schema, Job.Kind.ANALYSIS)
    if not documents:
        raise Refused(note("Choose at least one document."), field="files")
    batch, stored = uuid.uuid4(), _stored(documents)
    with revision.turn_of(actor.user_id), revision.locked():
        _require_room(actor, len(stored))
        for attachment in stored:
            _queue(Job(**values, batch=batch), [attachment])
    return batch


def stop_job(*, actor: Actor, job: Job) -> None:
    """No further model or tool is called. An import or a call that has begun goes on to its end."""
    with revision.locked():
        job.refresh_from_db()
        (job.pipeline.require_member if job.user_id == actor.user_id else job.pipeline.require_editor)(actor)
        if not job.has_ended:
            reason = note("Stopped by %(user)s.", user=actor.name)
            ending.cut_short(job, reason)
            audit.record("job.stopped", actor=actor, subject=job, description=reason)


def start_conversation(*, actor: Actor, pipeline: Pipeline, is_test: bool = False) -> Conversation:
    conversation = new_conversation(actor=actor, pipeline=pipeline, is_test=is_test)
    conversation.save()
    return conversation


def new_conversation(*, actor: Actor, pipeline: Pipeline, is_test: bool = False) -> Conversation:
    """Not saved: it is kept only if a first message is launched in it."""
    conversation = Conversation(pipeline=pipeline, user_id=_person(actor), is_test=is_test)
    _require_owner(actor, conversation, pipeline)
    return conversation


def delete_conversation(*, actor: Actor, conversation: Conversation) -> None:
    """Its jobs stay in the pipeline's log, without their text."""
    with revision.locked():
        _require_owner(actor, conversation, conversation.pipeline)
        for job in conversation.jobs.all():
            erasing.erase(job)
        conversation.delete()


def _drawing_on(consulted: Collection[int]) -> dict[str, list[int]]:
    """A message written by an agent or a scenario may repeat what other pipelines have told it."""
    return {"prompt_consulted": sorted(consulted), "consulted": sorted(consulted)}


def _person(actor: Actor) -> int:
    if actor.user_id is None:
        raise Forbidden(note("A job is launched in the name of a person."))
    return actor.user_id


def _require_owner(actor: Actor, conversation: Conversation, pipeline: Pipeline) -> None:
    (pipeline.require_editor if conversation.is_test else pipeline.require_member)(actor)
    if conversation.user_id != actor.user_id or conversation.pipeline_id != pipeline.pk:
        raise Forbidden(note("This conversation is not yours."))


def _require_choosable(agent: str, pipeline: Pipeline, conversation: Conversation | None) -> None:
    if not (conversation and conversation.is_test):
        raise Refused(note("An agent can be chosen only in a test."), field="agent")
    if not pipeline.assignments.filter(agent__key=agent).exists():
        raise Refused(note("This pipeline has no agent with the id %(id)s.", id=agent), field="agent")


def _checked(
    actor: Actor,
    pipeline: Pipeline,
    message: str,
    arguments: Mapping[str, Any] | None,
    schema: Mapping[str, Any] | None,
    kind: Job.Kind,
) -> dict[str, Any]:
    pipeline.require_member(actor)
    if len(message) > MAX_MESSAGE_LENGTH:
        too_long = note("A message may have %(limit)s characters. Attach the text instead.", limit=MAX_MESSAGE_LENGTH)
        raise Refused(too_long, field="message")
    if "\0" in message:
        raise Refused(note("The message holds a null character."), field="message")
    if schema is not None:
        require_usable_schema(schema)
    return {
        "pipeline": pipeline,
        "user_id": _person(actor),
        "limits": limits_of(actor),
        "kind": kind if schema is None else Job.Kind.EXTRACTION,
        "prompt": message.replace("\r\n", "\n"),
        "arguments": check_arguments(pipeline, arguments or {}, actor),
        "schema": schema,
    }


def _stored(uploads: Sequence[Upload]) -> list[Attachment]:
    if len(uploads) > (limit := settings.HNS_MAX_ATTACHMENTS):
        raise Refused(note("Send at most %(limit)s files at once (HNS_MAX_ATTACHMENTS).", limit=limit), field="files")
    for upload in uploads:
        if reason := why_too_large(upload.name or "", upload.size or 0):
            raise Refused(reason, field="files")
    return [Attachment(name=unicodedata.normalize("NFC", each.name or ""), file=files.store(each)) for each in uploads]


def _require_room(actor: Actor, count: int) -> None:
    if Job.objects.pending().filter(user=actor.user_id).count() + count > (limit := settings.HNS_MAX_WAITING_JOBS):
        raise TooMany(
            note("One person may have %(limit)s jobs waiting (HNS_MAX_WAITING_JOBS). Let some end first.", limit=limit)
        )


def _take_turn(conversation: Conversation, *, title: str) -> None:
    if Job.objects.pending().filter(conversation=conversation.pk).exists():
        raise Refused(note("The last message of this conversation has not been answered yet."))
    conversation.title = conversation.title or Truncator(" ".join(title.split())).chars(60)[:80]
    conversation.active_at = timezone.now()
    conversation.save()


def _queue(job: Job, attachments: Sequence[Attachment]) -> Job:
    job.save()
    job.attachments.add(*attachments, bulk=False)
    # Behind a backlog of its own it is sent when its turn comes. A message now would only be in others' way.
    alike = {"user": job.user_id, "pipeline": job.pipeline_id, "batch__isnull": job.batch is None, "caller": None}
    if job.caller_id or Job.objects.pending().filter(**alike).count() <= settings.HNS_QUEUE_SLOTS["jobs"]:
        leases.send(job)
    return job
