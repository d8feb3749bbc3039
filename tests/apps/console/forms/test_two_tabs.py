"""A colleague changes something while a form is open. tests/roles/test_every_form.py walks all the forms."""

from playwright.sync_api import expect

from apps.connectors.models import OutsideTool
from tests.support.browser import screenshot
from tests.support.pages import form_of, text_of
from tests.support.people import PIPELINE
from tests.support.services import WebhookReceiver, add_webhook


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
