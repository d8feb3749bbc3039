from base64 import b64encode

import httpx2
from django.core.management import call_command
from drf_spectacular.generators import SchemaGenerator

from apps.core.models import AuditEntry
from tests.support import bearers
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import csv


def test_the_openapi_document_is_valid_and_has_no_gaps(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")

    assert "/api/pipelines/{pipeline}/nodes/{node}/imports/" in (tmp_path / "schema.yaml").read_text()


def test_the_openapi_document_is_built_once_for_each_language(client, monkeypatch):
    def read(language):
        return client.get("/api/schema/", headers={"Accept-Language": language}).json()

    english, french = read("en"), read("fr")
    monkeypatch.delattr(SchemaGenerator, "get_schema")

    assert read("en-GB") == english != french == read("fr-CA")


def test_an_unknown_address_or_cursor_gets_a_message(admin):
    for path in ("nothing/", "keys/first/", f"teams/?cursor={b64encode(b'p=first').decode()}"):
        response = admin.get(path)
        assert (response.status_code, bool(response.json()["message"])) == (404, True)


def test_a_download_may_be_asked_for_by_its_own_type(node, editor):
    editor.hand_in(csv(12))

    response = editor.api.get(f"/api/{NODE}/versions/1/file/", headers={"Accept": "application/octet-stream"})

    assert response.getvalue() == csv(12)


def test_what_no_database_can_hold_is_refused_at_any_depth(admin):
    for value in (r'"\u0000"', r'"\ud800"', "1e999"):
        arguments = f'{{"a": [{value}]}}'
        as_json = admin.api.post("/api/keys/", f'{{"arguments": {arguments}}}', content_type="application/json")
        as_form = admin.api.post("/api/keys/", {"arguments": arguments})
        assert "null character" in as_json.json()["errors"]["arguments"][0]
        assert as_form.json() == as_json.json()
    assert admin.post("teams/", name=r"\u0000").status_code == 201


def test_lists_are_paged(admin):
    for number in range(101):
        admin.post("teams/", name=f"Équipe {number}")

    first = admin.get("teams/").json()
    last = admin.api.get(first["next"]).json()

    assert (len(first["results"]), len(last["results"]), last["next"]) == (100, 1, None)


def test_bad_input_gets_a_message(node, admin):
    def post(path, content):
        return admin.api.post(f"/api/{path}", content, content_type="application/json")

    for response in [
        post("teams/", "{"),
        post("teams/", "[]"),
        post("teams/", '{"name": "Ventes"}'),
        post("teams/", '{"name": "a\\u0000"}'),
        post(f"{PIPELINE}/tools/price/", '{"arguments": ' + "[" * 100_000),
        post(f"{PIPELINE}/nodes/", '{"slug": "x", "package": "absent"}'),
        post(f"{NODE}/imports/", "{}"),
        post(f"{NODE}/check/?wait=soon", "{}"),
    ]:
        assert (response.status_code, bool(response.json()["message"])) == (400, True)


def test_a_body_past_the_limit_is_refused_before_it_is_read(server, admin, limit):
    limit(max_file_mb=1, max_package_mb=1)
    headers = {"Authorization": f"Bearer {admin.key}"}

    for content in (b"x" * 7 * 2**20, iter([b"x" * 2**20] * 7)):
        refusal = httpx2.post(f"{server}/api/packages/", content=content, headers=headers, trust_env=False)
        assert refusal.status_code == 413
        assert "HNS_MAX_PACKAGE_MB" in refusal.json()["message"]


def test_a_stranger_cannot_make_the_server_store_a_large_body(server, editor):
    def post(content, **options):
        return httpx2.post(f"{server}/admin/", content=content, trust_env=False, **options).status_code

    large, signed_in = b"x" * 2 * 2**20, {name: cookie.value for name, cookie in editor.pages.cookies.items()}

    assert post(large) == post(iter([large])) == post(large, cookies={"hns_session": "a" * 32}) == 401
    assert post(large, cookies=signed_in) == 403  # Django has read it, and misses its CSRF token


def test_every_change_is_in_the_audit_log_without_its_secrets(node, admin, editor):
    admin.patch("users/editor/", password="a long new password")
    editor.patch(f"{NODE}/", hidden_tools=["price"], writer_teams=["Ventes"])
    editor.delete(f"{NODE}/")

    assert [(entry.actor, entry.subject, str(entry)) for entry in AuditEntry.objects.all()[:3]] == [
        ("editor", "ventes/tarifs", "Deleted."),
        ("editor", "ventes/tarifs", "Changed: hidden tools = [price]; teams that may write = [Ventes]"),
        ("admin", "editor", "Changed: password = •••"),
    ]


def test_arguments_may_come_as_a_form_field(node, member):
    answer = member.api.post(f"/api/{PIPELINE}/tools/price/", {"arguments": '{"sku": "A1", "quantity": 3}'})

    assert answer.json()["result"] == {"total": "30.00"}


def test_a_team_may_have_a_slash_in_its_name(admin):
    admin.post("teams/", name="R&D / Achats")

    assert admin.delete("teams/R%26D%20%2F%20Achats/").status_code == 204


def test_a_request_that_is_too_large_names_its_limit_at_every_door(server, pipeline, admin):
    text = "x" * 5 * 2**20
    form = {"data": f"name={text}", "content_type": "application/x-www-form-urlencoded"}
    refusals = [
        admin.patch("pipelines/ventes/", instructions=text),
        admin.pages.post("/keys/", **form),
        bearers.http().post(f"{server}/mcp", content=text, headers=bearers.headers(admin.key)),
    ]

    assert [(each.status_code, "HNS_MAX_ARGUMENTS_MB" in each.text) for each in refusals] == [(413, True)] * 3
