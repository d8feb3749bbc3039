"""Prometheus metrics, read from the database, so that every web process gives those of the whole installation."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Avg, Count, Max, Min, Q, Sum
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.core.models import Leased, StoredFile
from apps.datasets.models import Check, Import, Node, Watch
from apps.jobs.models import Job
from apps.operations.models import Installation
from apps.pipelines.models import Call

# Gauges over a window, since a counter made of log rows would fall whenever old rows are removed.
WINDOW = timedelta(minutes=5)


class InstallationCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        yield from _calls(now - WINDOW)
        yield from _outcomes(now - WINDOW)
        yield from _queues(now)
        yield from _nodes()
        size = StoredFile.objects.aggregate(size=Sum("size", default=0))["size"]
        yield _gauge("stored_bytes", "Size of the stored files.", [], [[size]])
        seen_at = Installation.objects.values_list("scheduler_seen_at", flat=True).first()
        yield _gauge("scheduler_timestamp_seconds", "When a scheduled task last ran.", [], [[seen_at or 0]])


def _calls(since: datetime) -> Iterator[GaugeMetricFamily]:
    calls = Call.objects.filter(at__gte=since).order_by().values_list("pipeline__slug")
    rows = calls.annotate(Count("pk"), errors=Count("pk", ~Q(error="")), mean=Avg("milliseconds") / 1000)
    rows = rows.annotate(longest=Max("milliseconds") / 1000)
    columns = {
        "recent_calls": "Tool calls of the last five minutes.",
        "recent_call_errors": "Those that gave an error.",
        "recent_call_mean_seconds": "Their mean duration.",
        "recent_call_max_seconds": "Their longest duration.",
    }
    for position, (name, meaning) in enumerate(columns.items(), start=1):
        yield _gauge(name, meaning, ["pipeline"], [(row[0], row[position]) for row in rows])


def _outcomes(since: datetime) -> Iterator[GaugeMetricFamily]:
    for name, ended, pipeline in (
        ("imports", Import.objects.all(), "node__pipeline__slug"),
        ("checks", Check.objects.filter(run=None), "watch__feed__node__pipeline__slug"),
        ("jobs", Job.objects.all(), "pipeline__slug"),
    ):
        rows = ended.filter(ended_at__gte=since).order_by().values_list(pipeline, "result").annotate(Count("pk"))
        yield _gauge(
            f"recent_{name}", f"The {name} that ended in the last five minutes.", ["pipeline", "outcome"], rows
        )


def _queues(now: datetime) -> Iterator[GaugeMetricFamily]:
    waiting, running, delay = (dict.fromkeys(settings.HNS_QUEUE_SLOTS, 0.0) for _ in range(3))
    for model in apps.get_models():
        if issubclass(model, Leased):
            unclaimed = model.objects.claimable().aggregate(count=Count("pk"), since=Min("due_at"))
            waiting[model.queue] += unclaimed["count"]
            running[model.queue] += model.objects.running().count()
            delay[model.queue] = max(delay[model.queue], (now - (unclaimed["since"] or now)).total_seconds())
    yield _gauge("work_waiting", "Work that no worker holds.", ["queue"], waiting.items())
    yield _gauge("work_running", "Work that a worker holds.", ["queue"], running.items())
    yield _gauge("work_delay_seconds", "How long the oldest waiting work has been due.", ["queue"], delay.items())


def _nodes() -> Iterator[GaugeMetricFamily]:
    nodes, watches = Node.objects.exclude(current=None), Watch.objects.all()
    for name, meaning, column in (
        ("data_version", "Number of the current data version.", "current__number"),
        ("data_timestamp_seconds", "When the current data was imported.", "current__imported_at"),
    ):
        yield _gauge(name, meaning, ["pipeline", "node"], nodes.values_list("pipeline__slug", "slug", column))
    for name, meaning, column in (
        ("source_blocked", "1 while the folder's file fails its import and stops the tools.", "is_blocking"),
        ("source_unreadable", "1 while the folder cannot be read.", "is_unreadable"),
        ("source_check_timestamp_seconds", "When the folder was last checked.", "checked_at"),
    ):
        rows = watches.values_list("feed__node__pipeline__slug", "feed__node__slug", "feed__kind", column)
        yield _gauge(name, meaning, ["pipeline", "node", "kind"], rows)


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    """Each row holds its labels, then its value."""
    gauge = GaugeMetricFamily(f"hns_{name}", meaning, labels=labels)
    for *names, value in rows:
        gauge.add_metric(names, value.timestamp() if isinstance(value, datetime) else float(value or 0))
    return gauge
