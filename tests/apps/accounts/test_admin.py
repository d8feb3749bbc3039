import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.models import ApiKey, Team, User
from apps.accounts.services import change_user, create_key, create_team
from apps.core.actors import SYSTEM
from apps.oauth.services import connect, register_application
from tests.support.bearers import doors
from tests.support.pages import text_of
from tests.support.people import Person


def test_an_administrator_makes_a_service_key_sees_it_once_and_revokes_it(server, pipeline, admin, member):
    form = {"user": admin.user.pk, "name": "Open WebUI", "pipelines": [pipeline.pk], "is_service": "on"}
    assert "Write a JSON object" in admin.pages.post("/admin/accounts/apikey/add/", form | {"arguments": '"x"'}).text

    page = admin.pages.post("/admin/accounts/apikey/add/", form | {"arguments": '{"region": "nord"}'})

    secret, key = re.search(r"hns_[\w-]{43}", page.text)[0], ApiKey.objects.get(name="Open WebUI")
    assert "no-store" in page["Cache-Control"]
    assert secret not in str(page.cookies) + admin.pages.get(f"/admin/accounts/apikey/{key.pk}/change/").text
    assert (key.is_limited, key.arguments, doors(server, secret, user="member")) == (True, {"region": "nord"}, 200)

    admin.pages.post(f"/admin/accounts/apikey/{key.pk}/change/", {"name": "Chat", "arguments": ""})
    key.refresh_from_db()
    assert (key.name, key.arguments, key.is_service) == ("Chat", {}, True)

    admin.pages.post(f"/admin/accounts/apikey/{key.pk}/revoke/")
    assert doors(server, secret, user="member") == 401


def test_a_teams_page_sets_its_members_and_leaving_ends_write_rights(node, admin, sales, writer, outsider, settings):
    settings.HNS_OIDC_ISSUER = "https://login.example"
    lea = User.objects.create(username="lea", company_identity="https://login.example 42")
    lea.teams.add(sales)

    admin.pages.post(f"/admin/accounts/team/{sales.pk}/change/", {"name": "Commerce", "members": [outsider.user.pk]})

    assert list(Team.objects.get(name="Commerce").members.all()) == [lea, outsider.user]
    assert not node.writer_users.exists()


def test_two_people_cannot_share_an_address_or_a_name_that_differs_by_capitals(admin, sales):
    def add(model, **values):
        return text_of(admin.pages.post(f"/admin/accounts/{model}/add/", values), ".errorlist")

    admin.post("users/", username="léa", email="lea@example.com")

    assert add("user", username="LÉA") == "There is already a user named léa."
    assert add("user", username="lea.martin", email="Lea@example.com") == "léa already has this e-mail address."
    assert add("team", name="VENTES") == "There is already a team named Ventes."
    assert admin.patch("users/admin/", email="LEA@example.com").status_code == 400
    assert sorted(User.objects.values_list("username", "email")) == [("admin", ""), ("léa", "lea@example.com")]

    admin.patch("users/léa/", is_active=False)
    assert admin.post("users/", username="lea.martin", email="lea@example.com").status_code == 201
    assert admin.post("keys/", user="léa").status_code == 400


def test_an_editor_sees_and_adds_only_her_own_teams_and_her_pipelines_people(pipeline, admin, editor, member, outsider):
    create_team(actor=SYSTEM, name="Direction", members=[outsider.user])
    create_team(actor=SYSTEM, name="Achats", members=[editor.user])
    page = f"/admin/pipelines/pipeline/{pipeline.pk}/change/"

    assert text_of(editor.pages.get(page), ".checklist label") == "Achats Ventes editor member Achats Ventes"
    assert "Direction" in text_of(admin.pages.get(page), ".checklist label")
    for strangers in ({"teams": ["Direction"]}, {"editors": ["editor", "outsider"]}):
        assert "Only an administrator" in editor.patch("pipelines/ventes/", **strangers).text
    assert (
        editor.patch("pipelines/ventes/", teams=["Ventes", "Achats"], editors=["editor", "member"]).status_code == 200
    )


def test_the_last_administrator_cannot_be_removed(admin):
    page = admin.pages.post(f"/admin/accounts/user/{admin.user.pk}/change/", {"username": "admin", "is_active": "on"})

    assert "last administrator" in page.text
    assert admin.actor.is_administrator


def test_a_member_can_be_deactivated_while_there_is_no_administrator(member):
    change_user(actor=SYSTEM, user=member.user, is_active=False)

    assert member.get("pipelines/").status_code == 401


@pytest.mark.parametrize(
    "path", ["accounts/user", "accounts/team", "accounts/apikey", "oauth/connection", "oauth/registeredapplication"]
)
def test_a_list_costs_the_same_however_long_it_is(admin, pipeline, sales, path):
    def queries_with(*names):
        for name in names:
            person = Person(name, teams=[sales, create_team(actor=SYSTEM, name=name)])
            create_key(actor=SYSTEM, user=person.user, pipelines=[pipeline])
            application, _ = register_application(actor=SYSTEM, name=name, pipeline=pipeline)
            connect(actor=person.actor, application=application, pipeline=pipeline)
        with CaptureQueriesContext(connection) as queries:
            assert name in pages.get(f"/admin/{path}/").text
        return len(queries)

    pages = admin.pages
    assert queries_with("first") == queries_with("second", "third")
