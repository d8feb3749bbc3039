"""A colleague changes something while a form is open. tests/roles/test_every_form.py walks all the forms."""

import pytest
from playwright.sync_api import expect

from apps.connectors.models import OutsideTool
from apps.llm.models import Provider
from tests.support.browser import screenshot
from tests.support.pages import form_of, forms_of, text_of
from tests.support.people import NODE, PIPELINE, Person
from tests.support.services import WebhookReceiver, add_webhook
from tests.support.tarifs import csv

LOOK_AGAIN = "Look again, then decide."


def button_to(page, ending):
    return next(form for form in forms_of(page) if form.element.get("action", "").endswith(ending))


def test_a_stale_save_changes_nothing_says_why_and_keeps_what_was_typed(visit, admin, member):
    page = visit(f"/admin/accounts/user/{member.user.pk}/change/", admin, locale="fr-FR")
    admin.patch("users/member/", is_active=False, teams=[])

    page.locator("#id_last_name").fill("Martin")
    page.locator("#id_last_name").press("Enter")

    expect(page.locator(".nonfield")).to_contain_text("Actif — désormais décoché.")
    expect(page.locator(".nonfield")).to_contain_text("Ventes")
    screenshot(page, "stale-form")
    assert admin.get("users/member/").json()["last_name"] == ""

    with page.expect_navigation():
        page.locator("#id_last_name").press("Enter")
    saved = admin.get("users/member/").json()
    assert (saved["last_name"], saved["is_active"], saved["teams"]) == ("Martin", False, [])


def test_both_peoples_ticks_are_kept(admin, sales, member, writer, outsider):
    form = form_of(admin.pages.get(f"/admin/accounts/team/{sales.pk}/change/"), "members")
    admin.patch("users/writer/", teams=[])

    stale = form.send(members=[*form.values["members"], outsider.user.pk])
    assert "Members — no longer ticked: writer." in text_of(stale)
    form_of(stale, "members").send()

    assert list(sales.members.all()) == [member.user, outsider.user]


def test_an_agents_page_opened_on_an_earlier_version_sees_a_change_to_the_current_one(llm, pipeline, editor):
    lead = llm.add_agent(pipeline, "Chef", instructions="Be brief.")
    editor.patch(f"{PIPELINE}/agents/chef/", instructions="Be kind.")
    form = form_of(editor.pages.get(f"{lead.get_absolute_url()}?from=1"), "instructions")
    editor.patch(f"{PIPELINE}/agents/chef/", instructions="Never give a discount.")

    stale = form.send()

    assert "Instructions — now “Never give a discount.”" in text_of(stale)
    assert form_of(stale, "instructions").values["instructions"] == ["Be brief."]


def test_a_tools_parameters_that_were_fixed_added_or_removed_stay_so(settings, pipeline, editor):
    with WebhookReceiver() as receiver:
        tool = add_webhook(settings, pipeline, receiver, parameters=[{"name": "customer"}, {"name": "text"}])
    form = form_of(editor.pages.get(tool.get_absolute_url()), "description")
    theirs = [
        {"name": "customer", "source": "fixed", "value": "C-1"},
        {"name": "shop", "source": "fixed", "value": "2"},
    ]
    assert editor.patch(f"{PIPELINE}/outside-tools/notify/", parameters=theirs).status_code == 200

    stale = form.send(description="Mine.")
    assert all(told in text_of(stale) for told in ("Added meanwhile: shop", "Removed meanwhile: text", "now “C-1”"))
    assert OutsideTool.objects.get().description == "Tell the team."
    assert form_of(stale, "description").send().status_code == 302

    saved = OutsideTool.objects.get()
    assert saved.description == "Mine."
    assert [(each.name, each.value) for each in saved.get_parameters()] == [("customer", "C-1"), ("shop", "2")]


def test_a_secret_typed_in_an_older_tab_does_not_replace_a_colleagues_unawares(admin):
    admin.post("providers/", name="maison", kind="openai", api_key="first")
    form = form_of(admin.pages.get(f"/admin/llm/provider/{Provider.objects.get().pk}/change/"), "api_key")
    admin.patch("providers/maison/", api_key="theirs")

    assert "A stored secret was changed." in form.send(api_key="mine").text
    assert Provider.objects.get().api_key == "theirs"


@pytest.mark.parametrize("meanwhile", ["a good file", "a refusal"])
def test_make_current_does_nothing_once_the_held_file_has_been_dealt_with(node, editor, writer, meanwhile):
    assert writer.hand_in(csv(1000, rows=[]))["outcome"] == "held"
    button = button_to(editor.pages.get(node.get_absolute_url()), "/1/make-current/")
    writer.hand_in(csv(11)) if meanwhile == "a good file" else editor.post(f"{NODE}/versions/1/decline/")

    assert LOOK_AGAIN in button.send(follow=True).text
    assert writer.price() != "1000.00"

    button_to(editor.pages.get(node.get_absolute_url()), "/1/make-current/").send()
    assert writer.price() == "1000.00"


def test_approve_does_not_undo_a_rejection(admin, release):
    version = release(approve=False)
    form = form_of(admin.pages.get(version.get_absolute_url()), "decision")
    form.send(decision="reject")

    assert LOOK_AGAIN in form.send(decision="approve", follow=True).text
    version.refresh_from_db()
    assert version.status == "rejected"


def test_delete_does_nothing_once_more_would_stop_than_its_page_said(admin, pipeline, sales):
    form = form_of(admin.pages.get(f"/admin/accounts/team/{sales.pk}/delete/"), "post")
    Person("newcomer", teams=[sales])

    asked_again = form.send(follow=True)

    assert all(told in text_of(asked_again) for told in (LOOK_AGAIN, "newcomer can no longer use Ventes"))
    form_of(asked_again, "post").send()
    assert not pipeline.teams.exists()
