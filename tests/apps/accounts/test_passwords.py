import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from apps.accounts import passwords, throttling
from apps.accounts.models import User
from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from tests.support.bearers import doors, mcp
from tests.support.oauth import Assistant
from tests.support.pages import form_of
from tests.support.people import PASSWORD

NEW = {"new_password1": "un tout autre secret", "new_password2": "un tout autre secret"}


@pytest.fixture
def email(settings):
    settings.HNS_EMAIL_URL = "memorymail://"


def sign_in(username, password=PASSWORD, *, page="", **options):
    return Client(**options).post("/sign-in/", {"username": username, "password": password, "next": page}, follow=True)


def path_of(response):
    return response.request["PATH_INFO"]


def link_in(text):
    return re.search(r"http://[^/]+(/password/[\w-]+/[\w-]+/)", text)[1]


def follow(link):
    browser = Client()
    return browser.post(path_of(browser.get(link, follow=True)), NEW, follow=True)


def invite(admin, username, **typed):
    page = admin.pages.get(f"/admin/accounts/user/{User.objects.get(username=username).pk}/change/")
    return form_of(page, "_invite").send(_invite="", **typed)


def forget(address):
    return Client().post("/password/forgotten/", {"email": address}, follow=True).text


def test_staff_land_in_the_admin_and_others_on_their_pipelines(pipeline, member):
    assert path_of(sign_in("editor")) == path_of(sign_in("editor", page="/")) == "/admin/"
    assert path_of(sign_in("member")) == path_of(sign_in("member", page="/admin/")) == "/"
    assert path_of(sign_in("member", page="/keys/")) == "/keys/"
    assert sign_in("member", page="//elsewhere.example/").redirect_chain[-1][0] == "/"

    member.pages.post("/sign-out/")
    assert member.pages.get("/").url == "/sign-in/?next=/"


def test_five_failures_pause_one_account_but_not_everyone_behind_the_same_proxy(member, outsider):
    assert [sign_in("member", "wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]

    assert "paused for 15 minutes" in sign_in("member").text
    assert path_of(sign_in("outsider")) == "/"
    assert path_of(sign_in("member", REMOTE_ADDR="127.0.0.2")) == "/"
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert path_of(sign_in("member")) == "/"


def test_failures_on_many_names_pause_their_address_but_typos_that_were_put_right_do_not(member, outsider, monkeypatch):
    monkeypatch.setattr(throttling, "NAMES_PER_ADDRESS", 3)
    sign_in("nobody", "wrong", HTTP_USER_AGENT="another browser")
    for name in ("member", "outsider"):
        assert [sign_in(each, "wrong").status_code for each in (name, "nobody")] == [200, 200]
        assert path_of(sign_in(name)) == "/"

    assert [sign_in(name, "wrong").status_code for name in ("member", "anna")] == [200, 429]

    assert "on many accounts from your network" in sign_in("outsider").text
    assert path_of(sign_in("outsider", REMOTE_ADDR="127.0.0.2")) == "/"
    assert follow(
        passwords.invite(actor=SYSTEM, user=User.objects.get(username="outsider")).address
    ).wsgi_request.user.pk
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert path_of(sign_in("member")) == "/"


def test_an_invitation_lets_a_new_user_choose_a_password_once(admin, mailoutbox):
    admin.pages.post("/admin/accounts/user/add/", {"username": "lea", "email": "lea@example.com"})
    page = invite(admin, "lea")
    assert "No e-mail was sent" in page.text
    forget("lea@example.com")  # which can send nothing, and so cancels nothing
    assert mailoutbox == []

    assert follow(link_in(page.text)).wsgi_request.user.username == "lea"

    assert path_of(sign_in("lea", NEW["new_password1"])) == "/"
    assert "has been used" in follow(link_in(page.text)).text
    assert AuditEntry.objects.filter(event__in=["user.invited", "user.password_chosen"]).count() == 2


def test_an_invitation_is_e_mailed_when_possible_and_is_useless_once_deactivated(admin, editor, email, mailoutbox):
    page = invite(admin, "editor")
    assert (mailoutbox[0].to, link_in(mailoutbox[0].body)) == (["editor@example.com"], link_in(page.text))

    admin.patch("users/editor/", is_active=False)
    assert "Ask for another one" in follow(link_in(page.text)).text


def test_an_invitation_goes_to_the_address_just_typed(admin, editor, email, mailoutbox):
    assert "Enter a valid email" in invite(admin, "editor", email="editrice@").text
    assert "sent to editrice@example.com" in invite(admin, "editor", email="editrice@example.com").text

    assert [message.to for message in mailoutbox] == [["editrice@example.com"]]


def test_a_new_link_cancels_the_earlier_ones(admin, editor, email, mailoutbox):
    invite(admin, "editor")
    forget("editor@example.com")
    invite(admin, "editor")

    *earlier, latest = (link_in(message.body) for message in mailoutbox)
    assert ["Ask for another one" in follow(link).text for link in earlier] == [True, True]
    assert follow(latest).wsgi_request.user == editor.user


def test_an_invitee_can_ask_for_another_link_but_an_account_for_keys_cannot(admin, email, mailoutbox):
    for name in ("lea", "robot"):
        admin.post("users/", username=name, email=f"{name}@example.com")
    invite(admin, "lea")

    forget("robot@example.com")
    forget("lea@example.com")

    assert [message.to for message in mailoutbox] == [["lea@example.com"]] * 2
    assert follow(link_in(mailoutbox[1].body)).wsgi_request.user.username == "lea"


def test_reactivating_someone_revives_no_session_key_token_or_link(server, settings, pipeline, admin, member):
    settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | {"OIDC_ISS_ENDPOINT": server}
    assistant, link = Assistant(), link_in(invite(admin, "member").text)
    tokens, unused_consent = assistant.connect(member), assistant.ask(member)
    page = f"/admin/accounts/user/{member.user.pk}/change/"

    for is_active in ([], "on"):
        assert form_of(admin.pages.get(page), "is_active").send(is_active=is_active).status_code == 302

    assert member.pages.get("/").status_code == 302
    assert doors(server, member.key) == mcp(server, tokens["access_token"]).status_code == 401
    assert assistant.refresh(tokens)["error"] == assistant.redeem(unused_consent)["error"] == "invalid_grant"
    assert "Ask for another one" in follow(link).text
    assert path_of(sign_in("member")) == "/"
    assert admin.pages.get(page).status_code == 200


def test_a_forgotten_password_is_reset_by_e_mail_which_ends_a_pause(editor, email, mailoutbox):
    for _ in range(5):
        sign_in("editor", "wrong")
    assert "a link is on its way" in forget("nobody@example.com")
    assert "a link is on its way" in forget("Editor@example.com")

    (message,) = mailoutbox
    follow(link_in(message.body))
    assert path_of(sign_in("editor", NEW["new_password1"])) == "/"
    assert editor.pages.get("/").status_code == 302

    assert "Too many links" in [forget("editor@example.com") for _ in range(3)][-1]
    assert len(mailoutbox) == 3


def test_without_e_mail_the_page_says_whom_to_ask(db, client):
    assert "Ask an administrator" in client.get("/password/forgotten/").text


def test_changing_my_password_needs_the_old_one_and_keeps_me_signed_in(member):
    assert member.pages.post("/password/", {"old_password": "wrong", **NEW}).context["form"].errors
    weak = {"old_password": PASSWORD, "new_password1": "court", "new_password2": "court"}
    assert "too short" in member.pages.post("/password/", weak).text

    assert "has been changed" in member.pages.post("/password/", {"old_password": PASSWORD, **NEW}, follow=True).text

    assert member.pages.get("/").status_code == 200
    assert "is wrong" in sign_in("member").text
