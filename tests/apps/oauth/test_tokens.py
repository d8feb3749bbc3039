from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core import serializers
from django.db import connection
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from apps.accounts.models import User
from apps.core import revision
from apps.core.actors import SYSTEM
from apps.oauth.models import Connection
from apps.pipelines import snapshot
from apps.pipelines.services import create_pipeline, delete_pipeline
from tests.support.bearers import STATUS, http, later, mcp
from tests.support.oauth import Assistant, query_of
from tests.support.site import eventually


@pytest.fixture
def status(server):
    return lambda tokens, *pipeline, **user: mcp(server, tokens["access_token"], *pipeline, **user).status_code


def test_discovery_leads_from_the_401_to_the_endpoints_and_tells_no_pipeline_from_another(server, client):
    metadata = "/.well-known/oauth-protected-resource/mcp/absent"
    assert f'resource_metadata="{server}{metadata}"' in mcp(server, "wrong", "absent").headers["www-authenticate"]

    resource = client.get(metadata).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{server}/mcp/absent", [server])
    offer = client.get("/.well-known/oauth-authorization-server").json()
    assert (offer["issuer"], offer["code_challenge_methods_supported"]) == (server, ["S256"])
    assert offer["client_id_metadata_document_supported"]
    assert "none" in offer["token_endpoint_auth_methods_supported"]


def test_no_code_is_given_without_one_address_pkce_and_a_known_callback(server, assistant, member, outsider):
    faults = [
        {"resource": server},
        {"resource": "https://elsewhere.example/mcp/ventes"},
        {"resource": [f"{server}/mcp/ventes", f"{server}/mcp/achats"]},
        {"code_challenge": None, "code_challenge_method": None},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"redirect_uri": "https://elsewhere.example/callback"},
        {"redirect_uri": "https://assistant.example:port/callback"},
        {"client_id": "unknown"},
    ]
    for fault in faults:
        assert assistant.ask(member, **fault).status_code == 400, fault
    assert assistant.ask(outsider).status_code == 404
    assert not Grant.objects.exists()


def test_a_faulty_request_is_explained_in_the_language_of_whoever_reads_it(server, assistant, member, caplog):
    for fault, words in [
        ({"redirect_uri": "https://elsewhere.example/callback"}, "pas inscrite"),
        ({"code_challenge": None}, "pas protégée par PKCE"),
        ({"response_type": None}, "ne respecte pas OAuth"),
    ]:
        assert words in member.pages.get(assistant.address(**fault), headers={"Accept-Language": "fr"}).text
    assert "Missing response_type" in caplog.text


def test_consent_is_asked_every_time_and_can_be_denied(server, assistant, member):
    answer = query_of(assistant.ask(member, "deny").url)
    assert answer == {"error": "access_denied", "state": "the state", "iss": server}
    assert not Connection.objects.exists()

    assistant.connect(member)
    page = member.pages.get(assistant.address(approval_prompt="auto", prompt="none"))
    assert "assistant.example" in page.text
    assert page["X-Frame-Options"] == "DENY"


def test_a_code_works_once_for_its_own_client_verifier_and_pipeline(server, assistant, member, status):
    consent = assistant.ask(member, scope="openid offline_access", resource=f"{server}/mcp/ventes/")

    assert Assistant().redeem(consent)["error"] == "invalid_grant"
    assert assistant.redeem(consent, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert assistant.redeem(consent, resource=f"{server}/mcp/achats")["error"] == "invalid_target"
    assert status(assistant.redeem(consent, resource=f"{server}/mcp/ventes/")) == 200
    assert assistant.redeem(consent)["error"] == "invalid_grant"


@pytest.mark.parametrize("text", ["\0", "é" * 3000], ids=["null", "long"])
def test_a_malformed_parameter_is_refused_or_ignored_but_breaks_nothing(server, assistant, member, text):
    for name in ("client_id", "redirect_uri", "resource", "code_challenge", "response_type"):
        assert assistant.ask(member, **{name: text}).status_code == 400, name
    for name in ("state", "scope", "nonce", "claims"):
        assert assistant.ask(member, **{name: text}).status_code in (302, 400), name

    for name in ("client_id", "code", "code_verifier", "redirect_uri", "resource"):
        assert "error" in assistant.redeem(assistant.ask(member), **{name: text}), name
    assert assistant.refresh({"refresh_token": text})["error"] in ("invalid_grant", "invalid_request")
    assert assistant.post("revoke", token=text).status_code in (200, 400)


def test_no_token_reaches_the_log_even_at_its_most_talkative(assistant, member, caplog):
    caplog.set_level("DEBUG")

    tokens = assistant.refresh(assistant.connect(member))

    assert tokens["access_token"].startswith("hnsa_")
    assert "hnsa_" not in caplog.text
    assert "hnsr_" not in caplog.text


def test_a_token_in_the_address_is_not_taken(server, assistant, member):
    token = assistant.connect(member)["access_token"]

    assert http().post(f"{server}/mcp/ventes?access_token={token}", json=STATUS).status_code == 401


def test_no_other_grant_is_served(assistant):
    for grant in ("password", "client_credentials", "urn:ietf:params:oauth:grant-type:device_code"):
        assert assistant.post("token", grant_type=grant).json()["error"] == "unsupported_grant_type"


def test_a_token_with_no_consent_for_its_address_opens_nothing(server, assistant, member, status):
    tokens = assistant.connect(member)
    for resource in ([], [server], [f"{server}/mcp"]):
        with revision.changing():
            AccessToken.objects.update(resource=resource)
        assert status(tokens) == 401


def test_tokens_are_stored_hashed_show_their_last_use_and_name_nobody_else(assistant, member, status):
    tokens = assistant.connect(member)

    stored = serializers.serialize("json", [*AccessToken.objects.all(), *RefreshToken.objects.all()])
    assert tokens["access_token"] not in stored
    assert tokens["refresh_token"] not in stored
    assert (status(tokens), status(tokens, user="editor")) == (200, 403)
    eventually(lambda: Connection.objects.get().last_used_at)


def test_refresh_tokens_rotate_and_a_replayed_one_ends_them_all(server, assistant, member, status):
    first = assistant.connect(member)
    assert status(first) == 200
    with later(minutes=61):
        assert status(first) == 401
    assert assistant.refresh(first, resource=f"{server}/mcp/achats")["error"] == "invalid_target"

    second = assistant.refresh(first, scope="offline_access")
    assert (status(first), status(second)) == (401, 200)

    with later(minutes=2):
        assert assistant.refresh(first)["error"] == "invalid_grant"
    assert status(second) == 401
    assert assistant.refresh(second)["error"] == "invalid_grant"


def test_sessions_that_share_a_refresh_token_all_go_on_but_a_later_replay_ends_them(assistant, member, status):
    def refresh(tokens):
        try:
            return assistant.refresh(tokens)
        finally:
            connection.close()

    shared = assistant.connect(member)
    with ThreadPoolExecutor(3) as threads:
        sessions = list(threads.map(refresh, [shared] * 3))
    with later(seconds=100):
        sessions = [assistant.refresh(tokens) for tokens in (*sessions, shared)]
    assert [status(tokens) for tokens in sessions] == [200] * 4

    with later(minutes=2):  # from its first use: the others have not lengthened the grace
        assert assistant.refresh(shared)["error"] == "invalid_grant"
    assert [status(tokens) for tokens in sessions] == [401] * 4


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_the_grace_serves_neither_another_client_nor_a_revoked_token(assistant, member, kind):
    assistant.refresh(shared := assistant.connect(member))
    assert Assistant().refresh(shared)["error"] == "invalid_grant"
    shared, _elsewhere = assistant.connect(member), assistant.connect(member)
    one, _other = assistant.refresh(shared), assistant.refresh(shared)

    assistant.post("revoke", token=one[kind])

    assert assistant.refresh(one)["error"] == assistant.refresh(shared)["error"] == "invalid_grant"


def test_tokens_come_and_go_without_any_pipeline_being_loaded_again(assistant, member, status, monkeypatch):
    first = assistant.connect(member)
    assert status(first) == 200
    monkeypatch.delattr(snapshot, "take_snapshot")

    second = assistant.refresh(first)

    assert (status(first), status(second), status(Assistant().connect(member))) == (401, 200, 200)


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_token_that_its_application_revokes_stops_on_the_very_next_call(assistant, member, status, kind):
    laptop, phone = assistant.connect(member), assistant.connect(member)
    assert status(laptop) == status(phone) == 200

    assistant.post("revoke", token=laptop[kind])
    assert (status(laptop), status(phone)) == (401, 200)

    assistant.post("revoke", token=phone[kind])
    assert status(phone) == 401
    assert not Connection.objects.live().exists()


def test_disconnecting_ends_one_pipelines_tokens_for_good(server, assistant, admin, member, sales, status):
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    ventes, achats = assistant.connect(member), assistant.connect(member, resource=f"{server}/mcp/achats")
    assert (status(ventes), status(ventes, "achats")) == (200, 401)

    admin.pages.post(f"/admin/oauth/connection/{Connection.objects.get(pipeline__slug='ventes').pk}/disconnect/")
    assistant.connect(member)

    assert (status(ventes), status(achats, "achats")) == (401, 200)
    assert assistant.refresh(ventes)["error"] == "invalid_grant"


@pytest.mark.parametrize(("change", "refusal"), [({"teams": []}, 404), ({"is_active": False}, 401)])
def test_leaving_the_team_or_the_company_stops_a_token_on_the_very_next_call(
    assistant, admin, member, status, change, refusal
):
    tokens = assistant.connect(member)
    assert status(tokens) == 200

    admin.patch("users/member/", **change)

    assert status(tokens) == refusal
    assert assistant.refresh(tokens)["error"] == "invalid_grant"


def test_a_token_does_not_open_a_new_pipeline_that_takes_a_deleted_ones_address(assistant, pipeline, admin, status):
    tokens = assistant.connect(admin)
    assert status(tokens) == 200

    delete_pipeline(actor=SYSTEM, pipeline=pipeline)
    create_pipeline(actor=SYSTEM, slug="ventes", name="Another")

    assert status(tokens) == 401


def test_tokens_lapse_thirty_days_after_the_last_company_sign_in(assistant, member, status):
    tokens = assistant.connect(member)
    User.objects.filter(username="member").update(company_identity="issuer 42", company_signed_in_at=timezone.now())

    with later(days=29, hours=23, minutes=30):
        tokens = assistant.refresh(tokens)
        assert status(tokens) == 200
    with later(days=30, minutes=1):
        assert status(tokens) == 401
        assert assistant.refresh(tokens)["error"] == "invalid_grant"
