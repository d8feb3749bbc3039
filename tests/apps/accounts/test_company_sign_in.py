import os
import subprocess
import sys

import pytest
from django.test import Client

from apps.accounts.models import User
from apps.accounts.services import create_key, create_team
from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from tests.support.bearers import doors, http, later
from tests.support.browser import screenshot
from tests.support.oauth import Assistant, query_of
from tests.support.openid import Provider, serving
from tests.support.pages import form_of

LEA = {"sub": "42", "preferred_username": "lea", "email": "lea@example.com", "name": "Léa Martin", "groups": ["Ventes"]}


@pytest.fixture
def provider(settings, workers):
    with serving(Provider()) as provider:
        provider.configure(settings)
        yield provider


def sign_in(provider, browser=None, page="", **claims):
    """The page on which the sign-in ends."""
    provider.claims = provider.claims if claims.get("denied") else LEA | claims
    browser = browser or Client()
    away = browser.post("/sign-in/company/", {"next": page})
    return browser.get(http().get(away.url).headers["location"], follow=True)


def teams():
    return [team.name for team in User.objects.get(username="lea").teams.all()]


def test_company_sign_in_is_off_until_configured(db, client):
    assert "company account" not in client.get("/sign-in/").text
    assert client.post("/sign-in/company/").status_code == client.get("/sign-in/company/callback/").status_code == 404


def test_a_first_sign_in_creates_the_user_and_shows_the_pipelines_of_their_groups(provider, pipeline, visit):
    provider.claims = LEA
    page = visit("/")
    screenshot(page, "sign-in-company")

    page.get_by_role("button", name="Sign in with your company account").click()

    page.get_by_role("heading", name="Ventes").wait_for()
    lea = User.objects.get(username="lea")
    assert (lea.get_full_name(), lea.email, lea.has_usable_password()) == ("Léa Martin", "lea@example.com", False)
    assert AuditEntry.objects.filter(event="user.created", subject="lea").exists()


def test_each_sign_in_sets_the_teams_and_leaving_a_group_ends_access_at_once(provider, server, node, admin):
    create_team(actor=SYSTEM, name="Achats", company_group="6f1c-achats")
    assert sign_in(provider, page="/keys/").request["PATH_INFO"] == "/keys/"
    lea = User.objects.get(username="lea")
    secret = create_key(actor=SYSTEM, user=lea)[1]
    node.writer_users.add(lea)
    assert doors(server, secret) == 200

    sign_in(provider, groups=["6F1C-achats", "Unknown"])
    assert teams() == ["Achats"]
    assert doors(server, secret) == 404
    assert lea not in node.writer_users.all()

    sign_in(provider, groups=["/Ventes", "Achats"])
    assert teams() == ["Ventes"]
    assert "company sign-in" in admin.patch("users/lea/", teams=[]).json()["message"]

    sign_in(provider, groups=None)
    assert teams() == []


def test_without_a_groups_claim_an_administrator_sets_the_teams(provider, settings, admin, sales):
    settings.HNS_OIDC_GROUPS_CLAIM = ""
    sign_in(provider)
    assert teams() == []

    admin.patch("users/lea/", teams=["Ventes"])
    sign_in(provider, groups=[])
    assert teams() == ["Ventes"]


def test_it_never_grants_administration_nor_takes_over_a_local_account(provider, admin):
    admin.patch("users/admin/", email="boss@example.com")
    claims = {"preferred_username": "Admin", "email": "boss@example.com", "email_verified": True, "is_superuser": True}

    # Even from a browser where the local administrator is signed in.
    newcomer = sign_in(provider, admin.pages, **claims, groups=["admin"], roles=["admin"]).wsgi_request.user

    assert (newcomer.username, newcomer.is_superuser) == ("Admin-2", False)
    assert not User.objects.get(username="admin").is_from_company


def test_google_admits_the_companys_own_accounts_alone(provider, settings):
    settings.HNS_OIDC_GOOGLE_DOMAINS = ["example.com"]

    for claims in ({}, {"hd": "elsewhere.example"}):
        assert "Sign in with your work account" in sign_in(provider, **claims).text
    assert not User.objects.exists()
    assert sign_in(provider, hd="example.com").wsgi_request.user.username == "lea"


def test_a_newcomer_whom_an_assistant_sends_goes_from_company_sign_in_to_consent(provider, pipeline):
    browser = Client()
    asked = query_of(browser.get(Assistant().address()).url)["next"]

    assert "use Ventes?" in sign_in(provider, browser, asked).text


def test_people_are_known_by_their_subject_and_get_no_password(provider, admin):
    lea = sign_in(provider).wsgi_request.user
    renamed = sign_in(provider, preferred_username="lea.durand", email_verified=False).wsgi_request.user
    namesake = sign_in(provider, sub="43").wsgi_request.user

    assert (renamed.pk, renamed.email, namesake.username) == (lea.pk, "", "lea-2")
    assert admin.patch("users/lea/", password="outlives the company").status_code == 400
    form = form_of(admin.pages.get(f"/admin/accounts/user/{lea.pk}/change/"), "username")
    assert "cannot have a password" in form.send(_invite="", follow=True).text


def test_personal_keys_lapse_after_thirty_days_without_a_sign_in(provider, server, pipeline, member):
    browser = Client()
    lea = User.objects.get(pk=sign_in(provider, browser).wsgi_request.user.pk)
    personal = create_key(actor=SYSTEM, user=lea)[1]
    service = create_key(actor=SYSTEM, user=lea, is_service=True)[1]

    with later(days=29):
        assert doors(server, personal) == 200
        assert browser.get("/keys/").status_code == 302
    with later(days=31):
        assert (doors(server, personal), doors(server, service), doors(server, member.key)) == (401, 200, 200)
        sign_in(provider)
        assert doors(server, personal) == 200


def test_a_sign_in_that_cannot_be_trusted_signs_nobody_in_and_says_so(provider, admin):
    def says(response):
        assert not response.wsgi_request.user.is_authenticated
        return response.text

    assert "did not succeed" in says(sign_in(provider, denied=True))
    for claims in ({"aud": "another application"}, {"iss": "https://other.example"}, {"exp": 1}, {"nonce": "old"}):
        assert "did not succeed" in says(sign_in(provider, **claims))
    assert "did not succeed" in says(Client().get("/sign-in/company/callback/?code=1&state=2", follow=True))
    assert "too many groups" in says(sign_in(provider, _claim_names={"groups": "src1"}))
    assert not User.objects.filter(username="lea").exists()

    sign_in(provider)
    admin.patch("users/lea/", is_active=False)
    assert "deactivated" in says(sign_in(provider))

    provider.is_down = True
    assert "did not succeed" in says(Client().post("/sign-in/company/", follow=True))


@pytest.mark.parametrize(
    ("issuer", "client_id", "complaint"),
    [
        ("https://login.example", "", "needs HNS_OIDC_CLIENT_ID"),
        ("http://login.example", "hns", "must start with https://"),
        ("https://accounts.google.com", "hns", "HNS_OIDC_GOOGLE_DOMAINS"),
    ],
)
def test_an_unsafe_or_half_made_configuration_stops_the_start_and_names_the_setting(issuer, client_id, complaint):
    given = {"ISSUER": issuer, "CLIENT_ID": client_id, "CLIENT_SECRET": "secret"}
    environment = os.environ | {f"HNS_OIDC_{name}": value for name, value in given.items()}
    start = subprocess.run([sys.executable, "-c", "import hns_site.settings"], env=environment, capture_output=True)
    assert complaint in start.stderr.decode()
