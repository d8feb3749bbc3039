"""Schemathesis calls every REST operation as an administrator: no call may crash, or contradict /api/schema/.

The installation, and one sound request for each operation, are those of the table of roles and routes.
"""

import asyncio
import os
import re
import socket
import traceback
from collections import Counter
from contextlib import suppress
from unittest import SkipTest

import hypothesis
import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode, checks
from schemathesis.core.failures import FailureGroup

from apps.accounts.api import TeamSerializer
from apps.agents.manifest.services import replace_webhook_key
from apps.core import api
from apps.core.actors import SYSTEM
from apps.core.notes import note
from apps.core.outbound import Unreachable, transport
from apps.jobs.services import start_conversation
from tests.roles.world import TABLES, world  # noqa: F401 (a fixture)

pytestmark = pytest.mark.conformance

EXAMPLES = 8
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# Their very purpose is to reach another system.
LEFT_OUT = {
    "POST /api/catalogue/refresh/",
    "POST /api/connections/{name}/test/",
    "POST /api/connections/{connection}/tools/{name}/test/",
    "POST /api/folders/{name}/test/",
    "POST /api/pipelines/{pipeline}/outside-tools/{name}/fetch-fields/",
    "POST /api/providers/{name}/test/",
}
# What generation seldom or never gives. Each is tried in each field of a request that is otherwise sound.
ODD_VALUES = [None, "", "[é", 2**63 - 1, 10**30, [{}], {"a": {"é": [1e308]}}]
# The table's own bodies for these get past the check of rights, and no further.
BODIES = {
    "POST /api/folders/": {
        "name": "seau",
        "kind": "s3",
        "settings": {"bucket": "prices", "region": "eu-west-3", "access_key_id": "id", "secret_access_key": "key"},
    },
    "POST /api/providers/": {"name": "autre", "kind": "openai", "base_url": "https://models.invalid/v1"},
    "POST /api/connections/": {"name": "crm", "url": "https://crm.invalid", "auth": "bearer", "secret": "key"},
    "POST /api/pipelines/{pipeline}/outside-tools/": {
        "kind": "webhook",
        "name": "order",
        "description": "Order.",
        "connection": "stock",
        "parameters": [{"name": "shop", "type": "integer", "place": "query", "source": "fixed", "value": 1}],
        "schema": {"properties": {"sku": {"type": "string", "enum": ["A1"]}}, "required": ["sku"]},
    },
    "POST /api/pipelines/{pipeline}/jobs/": {
        "message": "Bonjour",
        "arguments": {"region": "Nord"},
        "schema": {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]},
    },
}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Generated bodies hold arbitrary addresses: every look-up and connection fails before a packet leaves."""

    def refuse(*arguments, **options):
        raise OSError("This test has no network.")

    def find_nothing(host):
        raise Unreachable(note("No server was found under that name."))

    for name in ("getaddrinfo", "getnameinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, refuse)
    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, refuse)
    monkeypatch.setattr(asyncio.BaseEventLoop, "create_connection", refuse)
    monkeypatch.setattr(asyncio.SelectorEventLoop, "sock_connect", refuse)
    monkeypatch.setattr(transport, "resolve", find_nothing)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@pytest.fixture
def server(no_network, workers):
    """No server is started: the application is called in this process."""
    return "https://hns.invalid"


@pytest.fixture
def schema(world, workers, settings, monkeypatch):  # noqa: F811
    world.conversation = start_conversation(actor=world.admin.actor, pipeline=world.pipeline)
    world.webhook_key = replace_webhook_key(actor=SYSTEM)
    monkeypatch.setattr(api, "MAX_WAIT_SECONDS", 0)
    settings.DEBUG_PROPAGATE_EXCEPTIONS = True
    # As in Django's own test client: they would close the connection in the middle of a call's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    with workers.paused():
        config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
        yield schemathesis.openapi.from_wsgi("/api/schema/", WSGIHandler(), config=config)
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def variations(value):
    """`value` with one part replaced, at any depth, by each odd value."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {name: varied} for name, part in value.items() for varied in variations(part))
    elif isinstance(value, list) and value:
        yield from ([varied] for varied in variations(value[0]))


class Trial:
    """The calls to one operation."""

    def __init__(self, operation, installation):
        self.operation, self.statuses, self.faults = operation, Counter(), {}
        self.key = installation.webhook_key if operation.path.endswith("/webhook/") else installation.admin.key
        pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", operation.path)
        route, match = next(
            (route, match)
            for table in TABLES.values()
            for route in table.ROUTES
            if route.method == operation.method.upper()
            and (match := re.fullmatch(pattern, route.path.format_map(vars(installation)).partition("?")[0]))
        )
        self.path = match.groupdict()
        body = BODIES.get(operation.label, route.body) or {}
        self.sound = body(installation) if callable(body) else body

    def run(self):
        self.vary_the_sound_request()
        has_input = bool(self.operation.body or self.operation.query)
        if self.path:
            self.generate(2)
        if has_input:
            examples = EXAMPLES if self.operation.body else 3
            for mode in GenerationMode:
                self.generate(examples, generation_mode=mode, path_parameters=self.path or None)

    def vary_the_sound_request(self):
        def send(**parts):
            self.send(self.operation.Case(**{"path_parameters": self.path, **parts}))

        bodies = {body.media_type: body for body in self.operation.body}
        if not bodies:
            send(query=self.sound)
        elif any(isinstance(value, SimpleUploadedFile) for value in self.sound.values()):
            form = {name: part.read() if hasattr(part, "read") else part for name, part in self.sound.items()}
            send(body=form, media_type="multipart/form-data")
        else:
            added = [self.sound | {name: odd} for name in self.fields() if name not in self.sound for odd in ODD_VALUES]
            for body in [self.sound, {"\ud800": 1}, *variations(self.sound), *added]:
                send(body=body, media_type="application/json")
        for name in list(self.path)[-1:]:  # the others are the last of a shorter path
            for value in ("%00", "9" * 30):
                send(path_parameters=self.path | {name: value})

    def fields(self):
        document = self.operation.schema.raw_schema
        content = document["paths"][self.operation.path][self.operation.method]["requestBody"]["content"]
        name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
        return document["components"]["schemas"][name]["properties"]

    def generate(self, examples, **options):
        @hypothesis.seed(1)
        @hypothesis.settings(
            max_examples=examples,
            derandomize=True,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(self.operation.as_strategy(**options))
        def send_each(case):
            self.send(case)

        with suppress(SkipTest, Unsatisfiable):  # some input cannot be made invalid
            send_each()

    def send(self, case):
        try:
            # Undone at once, so that no call can lock the administrator out, remove an object or start any work.
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Bearer {self.key}"})
                transaction.set_rollback(True)
            self.statuses[response.status_code] += 1
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                self.record(failure.title, failure.message[:500], case)
        except Exception as error:
            self.record(type(error).__name__, "".join(traceback.format_exception(error, limit=-4, chain=False)), case)

    def record(self, kind, details, case):
        request = ascii((case.path_parameters, case.query, case.media_type, case.body))[:500]
        self.faults.setdefault((kind, details[-60:]), f"{self.operation.label}: {kind}\n{request}\n{details}")


@pytest.mark.timeout(900)
def test_no_call_crashes_or_contradicts_the_document(schema, world):  # noqa: F811
    operations = {operation.label: operation for operation in (each.ok() for each in schema.get_all_operations())}
    assert operations.keys() >= LEFT_OUT

    trials = [Trial(operation, world) for label, operation in operations.items() if label not in LEFT_OUT]
    for trial in trials:
        trial.run()

    print(f"{len(trials)} operations answered {sorted(sum((trial.statuses for trial in trials), Counter()).items())}")
    print("Never a success:", [trial.operation.label for trial in trials if min(trial.statuses, default=500) >= 300])
    faults = [fault for trial in trials for fault in trial.faults.values()]
    assert not faults, "\n\n".join(faults)
    assert [trial.operation.label for trial in trials if trial.statuses.keys() <= {401, 403, 404}] == []


def test_a_contradiction_would_be_noticed(schema, world, monkeypatch):  # noqa: F811
    monkeypatch.setattr(TeamSerializer, "to_representation", lambda serializer, team: {"name": None})
    trial = Trial(schema["/api/teams/{name}/"]["GET"], world)

    trial.run()

    assert [kind for kind, _ in trial.faults] == ["Response violates schema"]
