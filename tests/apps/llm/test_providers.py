import pytest
from django.db import connection

from apps.core.models import AuditEntry
from apps.llm.models import Provider
from tests.support.models import MODEL, calls, fails, says
from tests.support.openrouter import KEY
from tests.support.services import Answer, Service


def test_a_key_is_stored_encrypted_and_never_shown(admin, editor, pipeline):
    answer = admin.post("providers/", name="claude", kind="anthropic", api_key=f" {KEY}\n")

    assert answer.json() == {"name": "claude", "kind": "anthropic", "base_url": "", "has_key": True}
    assert Provider.objects.get().api_key == KEY
    assert editor.get("providers/claude/").json() == {"name": "claude", "kind": "anthropic", "has_key": True}
    with connection.cursor() as cursor:
        cursor.execute("select * from llm_provider")
        stored = str(cursor.fetchall())
    assert KEY not in stored + "".join(map(str, AuditEntry.objects.all()))


def test_a_key_is_kept_unless_it_would_go_to_another_server(admin):
    admin.post("providers/", name="p", kind="openai", base_url="http://127.0.0.1:1/v1", api_key=KEY)

    assert admin.patch("providers/p/", base_url="http://127.0.0.1:1/api/v1", api_key="").json()["has_key"]
    for change in ({"base_url": "http://127.0.0.1:2/v1"}, {"base_url": ""}):
        assert "enter the key again" in admin.patch("providers/p/", **change).json()["message"]
    assert not admin.patch("providers/p/", base_url="http://127.0.0.1:2/v1", api_key=None).json()["has_key"]


def test_a_bad_provider_is_refused_with_the_field_to_mend(admin):
    for values, field in [
        ({"api_key": ""}, "api_key"),
        ({"api_key": "clé secrète"}, "api_key"),
        ({"kind": "mistral"}, "kind"),
        ({"name": "a/b"}, "name"),
        ({"base_url": "localhost:11434"}, "base_url"),
        ({"base_url": "http://me:secret@localhost/v1"}, "base_url"),
        ({"base_url": "http://localhost:99999/v1"}, "base_url"),
        ({"base_url": "http://localhost/v1?key=abc"}, "base_url"),
    ]:
        answer = admin.post("providers/", **{"name": "p", "kind": "openai", "api_key": KEY} | values)
        assert (answer.status_code, list(answer.json()["errors"])) == (400, [field])
    assert not Provider.objects.exists()


def test_a_name_that_no_database_could_hold_is_refused(admin):
    for odd in ("a\0b", {"name": "p"}, ["p"]):
        assert admin.post("profiles/", name="p", model="acme/one", provider=odd).status_code == 400
        assert admin.patch("manifest/", folder=odd).status_code == 400


def test_an_address_copied_from_an_example_is_cut_to_its_base(admin):
    for kind, path, base in [
        ("openai", "/v1/chat/completions", "/v1"),
        ("anthropic", "/v1/", ""),
        ("gemini", "/v1beta", ""),
    ]:
        answer = admin.post("providers/", name=kind, kind=kind, base_url=f"http://127.0.0.1:1{path}")
        assert answer.json()["base_url"] == f"http://127.0.0.1:1{base}"


@pytest.mark.parametrize(
    ("kind", "path", "header", "listing"),
    [
        ("openai", "/models", "Authorization", {"data": [{"id": "first"}]}),
        ("anthropic", "/v1/models", "X-Api-Key", {"data": [{"id": "first"}]}),
        ("gemini", "/v1beta/models", "X-Goog-Api-Key", {"models": [{"name": "models/first"}]}),
    ],
)
def test_testing_a_connection_names_some_models_or_the_cause(admin, kind, path, header, listing):
    with Service() as service:
        admin.post("providers/", name="p", kind=kind, base_url=service.url, api_key=KEY)
        for reply, ok, words in [
            (listing, False, "include: first. The provider p has no model named"),
            (dict.fromkeys(listing), kind != "anthropic", "no model yet"),
            (Answer({"error": f"Wrong key {KEY}"}, 401), False, "refused the key"),
            (Answer({"error": {"details": [{"reason": "API_KEY_INVALID"}]}}, 400), False, "refused the key"),
            (Answer(b"", 404), False, "ends with /v1"),
            (Answer(b"<html>Sign in</html>"), False, "not that of this kind"),
            ({"hello": "world"}, False, "not that of this kind"),
        ]:
            service.answers[path] = reply
            outcome = admin.post("providers/p/test/").json()
            assert (outcome["ok"], words in outcome["message"], KEY in outcome["message"]) == (ok, True, False)
        assert service.last.headers[header].endswith(KEY)

        service.stop()
        assert "cannot be reached" in admin.post("providers/p/test/").json()["message"]


def test_openrouters_key_is_really_tried_though_its_list_needs_none(admin, openrouter):
    assert "the key is accepted" in admin.post("providers/router/test/").json()["message"]
    admin.patch("providers/router/", api_key="sk-or-wrong")
    assert "refused the key" in admin.post("providers/router/test/").json()["message"]
    openrouter.answers["/api/v1/key"] = {"data": {"limit_remaining": 0}}
    assert "spent its limit" in admin.post("providers/router/test/").json()["message"]


def test_the_test_has_a_model_in_use_call_a_tool(admin, llm, pipeline):
    def outcome(*replies, **body):
        llm.script(*replies)
        answer = admin.post("providers/local/test/", **body).json()
        return answer["ok"], answer["message"].partition("acme/listed. ")[2]

    assert outcome(calls("ping"), says("pong")) == (True, "acme/listed called a tool, and read its result.")
    assert llm.requests[-1].body["messages"][-1]["content"] == "pong"
    llm.add_agent(pipeline)
    assert outcome(says("Pong!")) == (False, f"{MODEL} answered without calling the tool: agents need one that does.")
    ok, message = outcome(fails(400, f"No tools with {llm.provider.api_key}"), model="acme/other")
    assert (ok, "acme/other could not call a tool" in message, "No tools with •••" in message) == (False, True, True)


def test_a_redirect_does_not_carry_the_key_to_another_server(admin):
    with Service() as provider, Service() as other:
        provider.answers["*"] = Answer(status=302, headers={"Location": f"{other.url}/models"})
        admin.post("providers/", name="p", kind="anthropic", base_url=provider.url, api_key=KEY)
        admin.post("providers/p/test/")

    assert KEY not in str(other.last.headers)
