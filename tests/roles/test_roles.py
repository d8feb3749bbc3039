"""Every role on every route."""

from copy import deepcopy
from http.cookies import SimpleCookie

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, resolve

from apps.accounts.services import create_key
from apps.core.actors import SYSTEM
from tests.roles.table import ADMINS, ROLES
from tests.roles.world import TABLES
from tests.support import bearers

ROUTES = [route for table in TABLES.values() for route in table.ROUTES]
# In a few parts only, since each builds the world again.
WITH_A_KEY = [route for route in ROUTES if route.path.startswith(("/api/", "/mcp/"))]
PAGES_READ = [route for route in ROUTES if route not in WITH_A_KEY and route.method == "GET"]
PAGES_SENT = [route for route in ROUTES if route not in WITH_A_KEY and route.method != "GET"]


def send(world, role, route, key=None):
    person, path = getattr(world, role), route.path.format_map(vars(world))
    body = (route.body(world) if callable(route.body) else route.body) or {}
    key = key or (bearers.headers(person.key) if person else {})
    if path.startswith("/mcp/"):
        headers = {"Accept": "application/json, text/event-stream", **key}
        return world.mcp_client.request(route.method, path, json=body, headers=headers)
    with transaction.atomic():
        if path.startswith("/api/"):
            has_file = any(isinstance(value, SimpleUploadedFile) for value in body.values())
            options = {} if route.method == "GET" else {"format": "multipart" if has_file else "json"}
            response = getattr(world.api_client, route.method.lower())(path, body, headers=key, **options)
        else:
            world.page_client.cookies = deepcopy(person.pages.cookies) if person else SimpleCookie()
            response = getattr(world.page_client, route.method.lower())(path, body)
        transaction.set_rollback(True)
    return response


def is_turned_away(response):
    if response.status_code == 302:
        # The stock admin sends to its index whoever asks for an object that they cannot see.
        is_hidden = any("doesn’t exist" in str(message) for message in getattr(response.wsgi_request, "_messages", []))
        return is_hidden or "next=" in response.url
    return response.status_code in (401, 403, 404)


def faults_in_naming_someone(world, route, service_key):
    """Roles that the service key's own user lacks, so that only the header can give them."""
    expected = {role: route.takes_service_key and role in route.allowed for role in ("editor", "writer")}
    if route.allowed == ADMINS:
        expected = {"admin": False}
    for role, gets_through in expected.items():
        response = send(world, role, route, bearers.headers(service_key, role))
        if response.status_code >= 500 or is_turned_away(response) == gets_through:
            yield f"a service key naming {role}: {response.status_code}"
    if (status := send(world, "admin", route, bearers.headers(world.admin.key, "editor")).status_code) != 403:
        yield f"a personal key naming editor: {status}"


def routes_of(patterns, prefix=""):
    for pattern in patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes_of(pattern.url_patterns, route)
        elif actions := getattr(pattern.callback, "actions", None):
            yield from ((route, method.upper()) for method in actions if method != "head")
        else:
            yield route, None


def roles_for(route):
    """PostgreSQL repeats the table for its SQL: that of the first role that gets through, and that of the last."""
    if connection.vendor == "sqlite":
        return ROLES
    allowed = [role for role in ROLES if role in route.allowed]
    return dict.fromkeys(allowed[:1] + allowed[-1:])


def faults_of(world, routes):
    for role in ROLES[:-1]:
        assert getattr(world, role).pages  # signed in for good, outside the transactions that are rolled back
    return [
        f"{route.method} {route.path} as {role}: {response.status_code}"
        for route in routes
        for role in roles_for(route)
        if (response := send(world, role, route)).status_code >= 500
        or response.status_code == 405
        or is_turned_away(response) == (role in route.allowed)
    ]


@pytest.mark.postgresql
@pytest.mark.parametrize("routes", [PAGES_READ, PAGES_SENT, WITH_A_KEY], ids=["pages", "forms", "REST and MCP"])
def test_each_role_gets_through_exactly_the_routes_it_should(world, routes):
    faults = faults_of(world, routes)

    assert not faults, "\n".join(faults)


def test_only_a_service_key_names_someone_and_has_their_rights(world):
    service_key = create_key(actor=SYSTEM, user=world.outsider.user, is_service=True)[1]

    faults = [
        f"{route.method} {route.path} with {fault}"
        for route in WITH_A_KEY
        if route.allowed and "anonymous" not in route.allowed
        for fault in faults_in_naming_someone(world, route, service_key)
    ]

    assert not faults, "\n".join(faults)


def test_no_route_is_missing_from_the_table(world):
    rows = [route for route in ROUTES if not route.path.startswith("/mcp/")]
    listed = {(resolve(row.path.format_map(vars(world)).partition("?")[0]).route, row.method) for row in rows}
    listed |= {(route, None) for route, _ in listed}

    missing = [
        f"{method or ''} {route}"
        for route, method in routes_of(get_resolver().url_patterns)
        if (route, method) not in listed
    ]

    assert not missing, "\n".join(missing)
