"""Apply to stored jobs what is now recorded as they run, and erase those whose conversation is known to be deleted."""

from collections import defaultdict
from datetime import timedelta

from django.db import migrations
from django.db.models import Q

NOT_KEPT = "—"


def blank(calls):
    calls.exclude(error="").update(error=NOT_KEPT)
    calls.update(arguments="", log="")


def calls_of(apps, job):
    """The log did not name a call's job: these are the calls that its user's agents made while it ran."""
    name = job.user.username
    calls = apps.get_model("pipelines", "Call").objects.filter(
        Q(caller=name) | Q(caller__startswith=f"{name} ("),
        pipeline=job.pipeline_id,
        door="agent",
        at__gte=job.created_at,
    )
    return calls.filter(at__lte=job.ended_at) if job.ended_at else calls


def name_sessions(apps, schema_editor):
    """So that a conversation deleted from now on takes its earlier calls with it."""
    for job in apps.get_model("jobs", "Job").objects.filter(steps__kind="tool").distinct().select_related("user").iterator():
        calls_of(apps, job).update(session=str(job.pk))


def note_consulted(apps, schema_editor):
    Job, Call = apps.get_model("jobs", "Job"), apps.get_model("pipelines", "Call")
    consulted = defaultdict(set)
    # The latest first: a job is younger than its caller.
    for pk, caller, pipeline in Job.objects.exclude(caller=None).order_by("-pk").values_list("pk", "caller", "pipeline"):
        consulted[caller] |= {pipeline, *consulted.get(pk, ())}
    for pk, conversation in Job.objects.filter(sub_jobs__isnull=False).exclude(conversation=None).values_list("pk", "conversation"):
        for later in Job.objects.filter(conversation=conversation, pk__gt=pk).values_list("pk", flat=True):
            consulted[later] |= consulted[pk]
    # The order of a caller's questions is not known, so each may repeat the answers to all the others.
    for pk, caller, pipeline in Job.objects.exclude(caller=None).order_by("pk").values_list("pk", "caller", "pipeline"):
        if others := consulted[caller] - {pipeline, *consulted.get(pk, ())}:
            Job.objects.filter(pk=pk).update(prompt_consulted=sorted(others))
            consulted[pk] |= others
    for pk, pipelines in consulted.items():
        Job.objects.filter(pk=pk).update(consulted=sorted(pipelines))
        blank(calls_of(apps, Job.objects.get(pk=pk)))
    Call.objects.filter(source__startswith="pipeline:").exclude(error="").update(error=NOT_KEPT, log="")


def erase_deleted(apps, schema_editor):
    """A message written on a page always had a conversation. One sent with a key may never have had one."""
    Job = apps.get_model("jobs", "Job")
    alone = Job.objects.filter(kind="chat", conversation=None, max_tokens=None, max_cost=None).exclude(ended_at=None)
    for pk in list(alone.values_list("pk", flat=True)):
        job = Job.objects.get(pk=pk)
        if job.is_test or not (job.limits.get("credential") or may_come_from_try_a_tool(apps, job)):
            erase(apps, job)


def may_come_from_try_a_tool(apps, job):
    calls = apps.get_model("pipelines", "Call").objects.filter(at__lte=job.created_at)
    if not calls.exists():  # the log does not go back so far
        removed = apps.get_model("core", "AuditEntry").objects.filter(event="subpipeline.deleted", at__gte=job.created_at)
        return removed.exists() or apps.get_model("jobs", "SubPipeline").objects.filter(target=job.pipeline_id).exists()
    tried = calls.filter(door="try", source__startswith="pipeline:", at__gte=job.created_at - timedelta(minutes=5))
    return any(call.at + timedelta(milliseconds=call.milliseconds) >= job.created_at for call in tried)


def erase(apps, job):
    job.prompt, job.schema, job.answer, job.message, job.is_erased = "", None, None, None, True
    job.save()
    job.steps.filter(kind__in=["model", "tool"]).update(arguments=None, result=None, message=None, log="")
    job.steps.filter(kind="import").update(attachment=None)
    job.attachments.all().delete()
    blank(calls_of(apps, job))
    for asked in job.sub_jobs.all():
        erase(apps, asked)


def end_imports(apps, schema_editor):
    """The trace of a job whose worker did not see its import end still shows that import as queued."""
    steps = apps.get_model("jobs", "Step").objects.filter(kind="import", outcome="queued", run__ended_at__isnull=False)
    for step in steps.select_related("run"):
        run = step.run
        step.outcome, step.message, step.version_number, step.log = run.result, run.message, run.version_number, run.log
        step.save()


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_readers"), ("pipelines", "0002_call_session")]

    operations = [
        migrations.RunPython(name_sessions),
        migrations.RunPython(note_consulted),
        migrations.RunPython(erase_deleted),
        migrations.RunPython(end_imports),
    ]
