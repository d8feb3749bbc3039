"""A form acts once, and is never dropped without a word."""

import re
from unittest.mock import Mock

import pytest
from django.contrib.sessions.models import Session
from django.db import OperationalError
from playwright.sync_api import expect

from apps.accounts.models import Team
from tests.support.browser import screenshot, sign_in
from tests.support.node_pages import node_url
from tests.support.pages import form_of, forms_of, text_of
from tests.support.tarifs import csv

REPEATED = "had already been sent"


@pytest.mark.parametrize("page", ["/keys/", "/admin/accounts/apikey/add/"])
def test_reloading_a_new_key_makes_no_second_one_but_opening_the_form_again_does(admin, page):
    typed = {"name": "Script", "user": admin.user.pk}
    form = form_of(admin.pages.get(page), "name")

    first, reloaded = form.send(**typed), form.send(**typed, follow=True)

    assert re.search(r"hns_[\w-]{43}", first.text)
    assert REPEATED in text_of(reloaded)
    assert not re.search(r"hns_[\w-]{43}", reloaded.text)
    assert admin.user.keys.filter(name="Script").count() == 1

    form_of(admin.pages.get(page), "name").send(**typed)
    assert admin.user.keys.filter(name="Script").count() == 2


def test_a_repetition_leads_where_the_first_did_and_other_values_are_no_repetition(admin):
    form = form_of(admin.pages.get("/admin/accounts/team/add/"), "name")

    assert form.send(name="Achats").url == form.send(name="Achats").url == "/admin/accounts/team/"
    form.send(name="Direction")

    assert [team.name for team in Team.objects.all()] == ["Achats", "Direction"]


def test_a_form_whose_request_crashed_can_be_sent_again(admin, monkeypatch):
    form = form_of(admin.pages.get("/admin/accounts/team/add/"), "name")
    admin.pages.raise_request_exception = False
    with monkeypatch.context() as broken:
        broken.setattr(Team, "save", Mock(side_effect=OperationalError("database is locked")))
        assert form.send(name="Achats").status_code == 500

    form.send(name="Achats")

    assert Team.objects.get().name == "Achats"


def test_reloading_try_a_tool_sends_no_second_webhook(hotel, editor):
    form = form_of(editor.pages.get("/admin/datasets/node/try/ventes/mail/"), "args/text")

    answer = form.send(**{"args/text": "Bonjour"})
    assert REPEATED in text_of(form.send(follow=True, **{"args/text": "Bonjour"}))
    assert hotel.asked == ["mail"]

    form_of(answer, "args/text").send()
    assert hotel.asked == ["mail", "mail"]


def test_the_chat_takes_the_same_words_twice(visit, llm, pipeline, member):
    llm.add_agent(pipeline, "Chef")
    page = visit("/pipelines/ventes/chat/", member)

    for turns in (1, 2, 3):
        llm.script("Noted.")
        page.locator(".composer textarea").fill("Yes")
        page.locator(".composer textarea").press("Enter")
        expect(page.get_by_text("Noted.")).to_have_count(turns)


def test_a_double_click_makes_one_key_and_shows_it(visit, pipeline, member):
    page = visit("/pipelines/ventes/connect/?client=n8n", member)

    page.get_by_role("button", name="Create the key").dblclick(delay=30)

    expect(page.locator("main")).to_contain_text(re.compile(r"hns_[\w-]{43}"))
    assert member.user.keys.filter(name="n8n").count() == 1


@pytest.mark.parametrize("padding", [0, 3_000_000], ids=["small", "past what a stranger may send"])
def test_a_file_sent_after_the_session_ended_is_said_to_be_unsent(visit, node, editor, padding):
    page = visit(node_url(node), editor)
    Session.objects.all().delete()

    file = {"name": "tarifs.csv", "mimeType": "text/csv", "buffer": csv(12) + b"\n" * padding}
    page.locator(".drop-zone input").set_input_files(file)
    page.get_by_role("button", name="Import this file").click()

    expect(page.get_by_role("alert")).to_contain_text("your file was not sent")
    screenshot(page, "session-ended")
    sign_in(page, "editor")
    assert page.url.endswith(node_url(node))
    assert not node.imports.filter(user=editor.user).exists()


def test_changing_language_on_the_answer_to_a_button_leads_to_the_page_of_that_button(node, release, admin):
    version = release("2.0", approve=False)
    page = admin.pages.get(version.get_absolute_url())
    replay = next(form for form in forms_of(page) if "/replay/" in form.element["action"])

    assert f'name="next" value="{version.get_absolute_url()}"' in replay.send().text
    assert admin.pages.get(replay.element["action"], headers={"Accept": "text/html"}).url == "/start/"
