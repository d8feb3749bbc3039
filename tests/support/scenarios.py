"""Scenarios for tests, and a hotel for them to act on. Import the `hotel` fixture, and `by_hand` to play the worker."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from apps.core import leases
from apps.jobs.models import Job
from apps.scenarios.models import Attempt
from tests.support.people import PIPELINE
from tests.support.services import Answer, WebhookReceiver, add_webhook

EXAMPLE = Path(__file__).parents[2] / "examples/scenarios/reservation.yaml"
REFUSES = Answer({"error": "No."}, 400)
TOOLS = {"book": ["guest", "total"], "cancel": ["reference"], "mail": ["text"]}


class Hotel(WebhookReceiver):
    """With `honours_keys`, it acts once for each idempotency key, as such services do. Otherwise, once a request."""

    def __init__(self, *, book="/book", cancel="/cancel"):
        super().__init__()
        self.honours_keys, self.made, self.cancelled, self._by_key = True, [], [], {}
        self.answers |= {book: self.book, cancel: self.cancel}

    def book(self, request):
        key = request.headers["Idempotency-Key"]
        if not (self.honours_keys and key in self._by_key):
            self.made.append(request.json["arguments"])
            self._by_key[key] = f"R{len(self.made)}"
        return {"reference": self._by_key[key]}

    def cancel(self, request):
        key = request.headers["Idempotency-Key"]
        if not (self.honours_keys and key in self._by_key):
            self._by_key[key] = None
            self.cancelled.append(request.json["arguments"]["reference"])
        return {}

    @property
    def asked(self):
        return [request.path[1:] for request in self.received]

    def forget(self):
        for record in (self.received, self.made, self.cancelled, self._by_key):
            record.clear()


@pytest.fixture
def hotel(settings, pipeline):
    with Hotel() as service:
        for name, parameters in TOOLS.items():
            add_webhook(settings, pipeline, service, name, [{"name": each} for each in parameters], is_public=True)
        yield service


def step(name, tool=None, /, **fields):
    return {"id": name, "connector": tool or name, "side_effect": True, **fields}


def book(**fields):
    inputs = {"guest": "input.guest", "total": {"value": "10.00"}}
    return step("book", **{"inputs": inputs, "reversible": True, "compensation_step_id": "cancel"} | fields)


def cancel(**fields):
    return step("cancel", **{"inputs": {"reference": "steps.book.reference"}} | fields)


def mail(name="mail", **fields):
    return step(name, "mail", **{"inputs": {"text": {"value": name}}} | fields)


def quote(name="quote", **fields):
    return {"id": name, "connector": "tarifs", "tool": "price", "inputs": {"sku": {"value": "A1"}}} | fields


def job(name, *steps, **fields):
    return {"id": name, "steps": list(steps), **fields}


def document(*jobs, **fields):
    return {
        "format": "hpl/v1",
        "pipeline_id": "stay",
        "name": "Stay",
        "input_schema": {"type": "object", "properties": {"guest": {"type": "string"}}, "required": ["guest"]},
        "allowed_connectors": ["tarifs", *TOOLS],
        "jobs": list(jobs),
    } | fields


def booking(*then, undo=None, **fields):
    """Book, then write to the guest. `fields` are those of the booking."""
    return document(job("main", book(**fields), *(then or [mail()]), compensations=[undo or cancel()]))


def draft(editor, written, pipeline=PIPELINE):
    answer = editor.post(
        f"{pipeline}/scenario-drafts/", source=written if isinstance(written, str) else json.dumps(written)
    )
    assert answer.status_code == 201, answer.json()
    return answer.json()


def publish(editor, written, pipeline=PIPELINE):
    return release_draft(editor, draft(editor, written, pipeline), pipeline)


def release_draft(editor, saved, pipeline=PIPELINE):
    assert saved["dry_run"]["faults"] == []
    answer = editor.post(f"{pipeline}/scenario-drafts/{saved['id']}/release/", sha256=saved["dry_run"]["sha256"])
    assert answer.status_code == 201, answer.json()
    return answer.json()


def start(person, scenario="stay", *, wait=60, pipeline=PIPELINE, **body):
    """The run, once it has ended or asks something."""
    answer = person.post(f"{pipeline}/scenarios/{scenario}/runs/?wait={wait}", **{"input": {"guest": "Ada"}} | body)
    assert answer.status_code in (200, 202), answer.json()
    return answer.json()


def look(person, run, wait=0):
    return person.get(f"{PIPELINE}/runs/{run['id']}/?wait={wait}").json()


def decide(editor, run, decision="approve", *, wait=60, **body):
    """Answer the run's first open question, and give the run."""
    review = look(editor, run)["reviews"][0]
    body = {"sha256": review["sha256"]} | body if decision == "approve" else body
    answer = editor.post(f"{PIPELINE}/reviews/{review['id']}/{decision}/?wait={wait}", **body)
    assert answer.status_code in (200, 202), answer.json()
    return answer.json()


def statuses(run):
    return {each["id"]: each["status"] for each in run["steps"]}


class Hand:
    """The worker, played by the test, for which no time passes: pauses are over at once, and so are dead leases."""

    def pending(self):
        found = []
        for model in (Job, Attempt):
            model.objects.pending().update(due_at=timezone.now() - timedelta(seconds=1), lease_until=None)
            found += [(model._meta.label_lower, pk) for pk in model.objects.pending().values_list("pk", flat=True)]
        return sorted(found)

    def take(self, work):
        leases.work_on(*work)

    def work(self, choose=min):
        while pending := self.pending():
            self.take(choose(pending))


@pytest.fixture
def by_hand(workers, monkeypatch):
    monkeypatch.setattr(leases, "send", lambda row: None)
    return Hand()
