"""Apply to stored runs what is now recorded as they go. Where that cannot be told exactly, more is withheld."""

import json

from django.db import migrations
from django.db.models import Q

from apps.core.notes import Note


def reached(apps, pipeline):
    targets = apps.get_model("jobs", "SubPipeline").objects.filter(pipeline=pipeline).values_list("target", flat=True)
    return {pipeline}.union(*(reached(apps, target) for target in targets))


def offered_names(apps, pipeline):
    def names(app, model, field, is_public):
        rows = apps.get_model(app, model).objects.filter(pipeline=pipeline)
        return set(rows.filter(is_public=is_public).values_list(field, flat=True))

    kinds = [("connectors", "OutsideTool", "name"), ("datasets", "Node", "slug"), ("jobs", "SubPipeline", "name")]
    offered = set().union(*(names(*kind, is_public) for kind in kinds for is_public in (True, None)))
    return offered.difference(*(names(*kind, False) for kind in kinds))


def asked_by(apps, run, step, connector):
    """Its answer names the job that gave it, even if the link has gone since."""
    if isinstance(step.output, dict) and step.output.keys() == {"answer", "notices", "job"}:
        if job := apps.get_model("jobs", "Job").objects.filter(pk=step.output["job"]).first():
            return {job.pipeline_id, *job.consulted}
    link = apps.get_model("jobs", "SubPipeline").objects.filter(pipeline=run.pipeline_id, name=connector).first()
    return reached(apps, link.target_id) if link else set()


def withhold(apps, schema_editor):
    Job, Run = apps.get_model("jobs", "Job"), apps.get_model("scenarios", "Run")
    for pk in list(Run.objects.order_by("pk").values_list("pk", flat=True)):
        run = Run.objects.get(pk=pk)
        jobs = json.loads(run.release.canonical)["jobs"]
        specs = {spec["id"]: spec for job in jobs for spec in [*job["steps"], *job.get("compensations", ())]}
        offered = offered_names(apps, run.pipeline_id)
        messages = Job.objects.filter(conversation=run.conversation_id) if run.conversation_id else Job.objects.none()
        consulted = set().union(*messages.filter(created_at__lte=run.created_at).values_list("consulted", flat=True))
        run.input_consulted = sorted(consulted)
        for step in run.steps.exclude(started_at=None).order_by("started_at"):
            spec = specs[step.key]
            if step.tries and not spec.get("prompt"):
                consulted |= asked_by(apps, run, step, spec.get("connector"))
                step.is_public = spec.get("connector") in offered
            step.consulted = sorted(consulted)
            step.save(update_fields=["is_public", "consulted"])
            if step.status == "failed" and run.message and run.message.values.get("cause") == step.message:
                run.failed_step = step.key
        run.save(update_fields=["input_consulted", "failed_step"])
        if consulted:
            withhold_copies(apps, run, messages, consulted)


def withhold_copies(apps, run, messages, consulted):
    for job in messages.filter(Q(ended_at=None) | Q(ended_at__gte=run.created_at)):
        job.consulted = sorted(consulted.union(job.consulted))
        job.save(update_fields=["consulted"])
    calls = apps.get_model("pipelines", "Call").objects.filter(
        Q(caller=run.started_by) | Q(caller__startswith=f"{run.started_by} ("),
        pipeline=run.pipeline_id,
        door="scenario",
        at__gte=run.created_at,
    )
    calls = calls.filter(at__lte=run.ended_at) if run.ended_at else calls
    calls.exclude(error="").update(error="—")
    calls.update(arguments="", log="")
    told = apps.get_model("core", "Notification").objects.filter(path__endswith=f"/scenarios/run/{run.pk}/change/")
    told.exclude(event="scenario.approval_needed").update(message=Note.verbatim("—"))


class Migration(migrations.Migration):
    dependencies = [
        ("scenarios", "0002_readers"),
        ("connectors", "0002_closed_by_default"),
        ("jobs", "0003_withhold_and_erase"),
    ]

    operations = [migrations.RunPython(withhold)]
