from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from apps.accounts import bearer
from apps.accounts.models import ApiKey, User
from apps.accounts.services import create_key
from apps.core import loop
from apps.core.actors import SYSTEM
from apps.core.errors import Forbidden
from apps.core.models import AuditEntry, Revision
from apps.pipelines.services import create_pipeline, delete_pipeline
from tests.support.bearers import doors, later, mcp, rest
from tests.support.people import Person
from tests.support.site import eventually


def tomorrow():
    return (timezone.now() + timedelta(days=1)).isoformat()


def actor_behind(secret, named=None):
    return loop.run(bearer.authenticate(f"Bearer {secret}", Revision.objects.get().number, named))


def test_a_revoked_key_and_a_deactivated_user_stop_on_the_very_next_call(server, pipeline, admin, member):
    spare = member.post("keys/", name="spare").json()
    assert doors(server, spare["key"]) == doors(server, member.key) == 200

    assert member.delete(f"keys/{spare['id']}/").status_code == 204
    assert (doors(server, spare["key"]), doors(server, member.key)) == (401, 200)

    admin.patch("users/member/", is_active=False)
    assert doors(server, member.key) == 401


def test_a_key_is_stored_hashed_and_shown_once(member):
    secret = member.post("keys/").json()["key"]

    assert secret not in serializers.serialize("json", [*ApiKey.objects.all(), *AuditEntry.objects.all()])
    assert secret not in member.get("keys/").text


def test_a_key_expires_by_the_clock_though_nothing_changed(server, pipeline, member):
    secret = member.post("keys/", expires_at=tomorrow()).json()["key"]
    assert doors(server, secret) == 200

    with later(hours=25):
        assert doors(server, secret) == 401
        assert member.get("keys/").json()["results"][0]["state"] == "expired"
    assert "future" in member.post("keys/", expires_at="2020-01-01T00:00:00Z").json()["errors"]["expires_at"][0]


def test_a_limited_key_opens_its_pipelines_alone_and_none_once_they_are_deleted(server, pipeline, admin):
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    key = admin.post("keys/", pipelines=["achats"]).json()
    assert key["pipelines"] == ["achats"]
    assert (doors(server, key["key"], "achats"), doors(server, key["key"], "ventes")) == (200, 404)
    assert rest(key["key"]).get("/api/users/").status_code == 403

    delete_pipeline(actor=SYSTEM, pipeline=other)

    assert doors(server, key["key"], "ventes") == 404
    assert [key["pipelines"] for key in admin.get("keys/").json()["results"][:2]] == [[], None]


def test_asking_for_a_key_tells_nothing_about_other_pipelines_and_people(pipeline, outsider):
    hidden, missing = (outsider.post("keys/", pipelines=[slug]).text for slug in ("ventes", "absent"))
    assert hidden == missing.replace("absent", "ventes")
    assert outsider.post("keys/", user="editor").status_code == outsider.post("keys/", user="absent").status_code == 403
    assert outsider.post("keys/", pipelines=[]).status_code == 400


@pytest.mark.parametrize("restriction", ["pipelines", "expires_at", "is_service", "arguments"])
def test_a_restricted_key_cannot_get_itself_wider_or_longer_access(pipeline, admin, member, restriction):
    values = {"pipelines": ["ventes"], "expires_at": tomorrow(), "is_service": True, "arguments": {"region": "nord"}}
    key = admin.post("keys/", **{restriction: values[restriction]}).json()
    api, password = rest(key["key"]), {"password": "a way back in"}

    attempts = [
        api.post("/api/keys/"),
        api.patch(f"/api/keys/{key['id']}/", {"arguments": {}}, format="json"),
        api.post("/api/users/", {"username": "back", **password}),
        api.patch("/api/users/admin/", password),
        api.patch("/api/users/admin/", {"email": "back@example.com"}),
        api.patch("/api/users/member/", {"is_administrator": True}),
    ]

    assert {attempt.status_code for attempt in attempts} == {403}
    assert not member.actor.is_administrator
    with pytest.raises(Forbidden):
        create_key(actor=actor_behind(key["key"]), user=admin.user)


def test_only_an_administrator_binds_arguments_to_a_key_or_makes_it_a_service_key(admin, member):
    assert member.post("keys/", arguments={"region": "sud"}).status_code == 403
    assert member.post("keys/", is_service=True).status_code == 403
    assert admin.post("keys/", arguments=["region"]).status_code == 400

    key = admin.post("keys/", user="member", arguments={"region": "nord", "year": None}).json()
    assert actor_behind(key["key"]).arguments == {"region": "nord", "year": None}

    assert member.patch(f"keys/{key['id']}/", arguments={}).status_code == 403
    assert admin.patch(f"keys/{key['id']}/", expires_at=None).status_code == 400
    admin.patch(f"keys/{key['id']}/", arguments={"region": "est"})
    assert actor_behind(key["key"]).arguments == {"region": "est"}


def test_a_warm_call_asks_nothing_of_the_database_and_the_last_use_is_written_rarely(
    server, pipeline, member, monkeypatch
):
    def last_use():
        return member.user.keys.get().last_used_at

    assert last_use() is None
    mcp(server, member.key)
    first = eventually(last_use)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "in_thread", None)
        assert actor_behind(member.key).name == "member"
    assert (doors(server, member.key), last_use()) == (200, first)

    with later(minutes=6):
        mcp(server, member.key)
        eventually(lambda: last_use() > first)


def test_a_service_key_acts_with_the_rights_of_the_person_it_names(server, node, admin, member, outsider, sales):
    secret = admin.post("keys/", user="outsider", is_service=True).json()["key"]
    admin.patch("users/writer/", email="Writer@example.com")
    Person("zoé", teams=[sales])

    def may_write(user):
        return "/upload/" in mcp(server, secret, user=user).text

    assert (may_write("writer@example.com"), may_write("writer"), may_write("member")) == (True, True, False)
    assert mcp(server, secret, user="zoé").status_code == 200
    assert doors(server, secret) == doors(server, secret, user="outsider") == 404
    assert actor_behind(secret, "writer").name == f"writer ({secret[:10]}…)"

    admin.patch("users/writer/", is_active=False)
    assert doors(server, secret, user="writer") == 403


def test_a_service_key_must_name_exactly_one_person_and_no_other_key_may_name_anyone(server, pipeline, admin, member):
    secret = admin.post("keys/", user="member", is_service=True).json()["key"]
    User.objects.create(username="twin", email="editor@example.com", company_identity="https://login.example 42")

    for user in ("", "nobody", "editor@example.com"):
        assert doors(server, secret, user=user) == 403
    assert doors(server, admin.key, user="member") == doors(server, member.key, user="member") == 403
    assert "service key" in mcp(server, member.key, user="editor").json()["message"]


def test_a_service_key_never_acts_as_an_administrator_nor_beyond_its_pipelines(server, pipeline, admin, member, sales):
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    secret = admin.post("keys/", is_service=True).json()["key"]
    limited = admin.post("keys/", is_service=True, pipelines=["achats"]).json()["key"]

    for user in (None, "admin"):
        assert rest(secret, user).get("/api/users/").status_code == 403
        assert doors(server, secret, user=user) == doors(server, limited, "achats", user) == 404
    assert (doors(server, limited, "achats", "member"), doors(server, limited, "ventes", "member")) == (200, 404)


def test_a_setting_leaves_the_making_of_keys_to_administrators(server, pipeline, admin, member, settings):
    settings.HNS_MEMBER_KEYS = False

    refusal = member.post("keys/")

    assert (refusal.status_code, "HNS_MEMBER_KEYS" in refusal.json()["message"]) == (403, True)
    for page in ("/keys/", "/connect/?client=n8n"):
        assert "If you need a key, ask an administrator." in member.pages.get(page).text
        assert member.pages.post(page, {"name": "Script", "days": 30}).status_code == 403
    assert doors(server, admin.post("keys/", user="member").json()["key"]) == 200


def test_a_setting_bounds_the_life_of_the_keys_that_members_make(pipeline, admin, member, settings):
    settings.HNS_MEMBER_KEY_DAYS = 45

    assert "45 days at most" in member.post("keys/", expires_at="2999-01-01T00:00:00Z").json()["message"]
    member.post("keys/", expires_at=None)
    member.pages.post("/connect/?client=n8n")
    for days in (0, 365, 45):
        member.pages.post("/keys/", {"name": "Script", "days": days})

    made = member.user.keys.all()[:4]
    assert [key.expires_at and round((key.expires_at - key.created_at) / timedelta(days=1)) for key in made] == [
        45,
        45,
        45,
        None,
    ]
    assert admin.post("keys/", user="member").json()["expires_at"] is None
