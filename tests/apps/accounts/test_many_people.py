"""Teams that edit a pipeline, and the user list's actions."""

from playwright.sync_api import expect

from apps.accounts.models import User
from apps.accounts.services import create_team, create_user
from apps.core.actors import SYSTEM
from tests.support.bearers import doors
from tests.support.browser import screenshot
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE

USERS = "/admin/accounts/user/"


def act(admin, action, users, **values):
    chosen = {"action": action, "_selected_action": [user.pk for user in users]}
    return admin.pages.post(USERS, {**chosen, "confirm": "", **values}, follow=True)


def test_the_members_of_an_editor_team_are_editors_for_as_long_as_they_are_in_it(server, node, admin, outsider):
    team = create_team(actor=SYSTEM, name="Tarification", members=[outsider.user])
    node.package.owners.set([outsider.user])
    node.package.is_shared = False
    node.granted_packages.clear()
    assert not node.may_use(node.package)

    assert admin.patch(f"{PIPELINE}/", editor_teams=["Tarification"]).json()["editor_teams"] == ["Tarification"]

    assert (doors(server, outsider.key), outsider.patch(f"{NODE}/", hold="always").status_code) == (200, 200)
    assert "upload_url" in outsider.status()
    assert outsider.user in node.pipeline.people_to_notify()
    assert node.may_use(node.package)
    assert "outsider can no longer edit Ventes." in text_of(admin.pages.get(f"/admin/accounts/team/{team.pk}/delete/"))

    admin.patch("users/outsider/", teams=[])
    assert (doors(server, outsider.key), outsider.patch(f"{NODE}/", hold="never").status_code) == (404, 404)


def test_an_editor_names_only_a_team_that_she_knows_as_editors(pipeline, editor):
    create_team(actor=SYSTEM, name="Paie")

    assert "Only an administrator can add Paie" in editor.patch(f"{PIPELINE}/", editor_teams=["Paie"]).json()["message"]
    assert editor.patch(f"{PIPELINE}/", editor_teams=["Ventes"]).status_code == 200


def test_in_the_browser_i_add_several_people_to_a_team(admin, editor, outsider, sales, visit):
    page = visit(USERS, admin, locale="fr-FR")
    for person in (editor, outsider):
        page.locator(f"input.action-select[value='{person.user.pk}']").check()
    page.locator("select[name=action]").select_option(label="Ajouter à une équipe")
    screenshot(page, "users")
    page.locator("button[name=index]").click()

    expect(page.locator("main")).to_contain_text("editor, outsider")
    page.get_by_label("Équipe").select_option(label="Ventes")
    screenshot(page, "users-join")
    assert not sales.members.exists()
    page.get_by_role("button", name="Ajouter à une équipe").click()

    expect(page.get_by_text("2 utilisateurs ont été modifiés.")).to_be_visible()
    assert list(sales.members.all()) == [editor.user, outsider.user]


def test_people_are_removed_deactivated_and_reactivated_together(
    server, pipeline, admin, writer, member, outsider, sales
):
    assert "1 user was changed." in act(admin, "leave", [writer.user, outsider.user], team=sales.pk).text
    assert (doors(server, writer.key), doors(server, member.key)) == (404, 200)

    assert "2 users were changed." in act(admin, "deactivate", [writer.user, member.user]).text
    assert "2 users were changed." in act(admin, "reactivate", [writer.user, member.user, admin.user]).text
    assert doors(server, member.key) == 401


def test_one_refusal_leaves_everyone_as_they_were(admin, outsider, sales):
    zoe = create_user(actor=SYSTEM, username="zoe", is_superuser=True)
    User.objects.filter(pk=zoe.pk).update(company_identity="issuer 42")

    assert "teams of zoe come from company sign-in" in text_of(act(admin, "join", [outsider.user, zoe], team=sales.pk))
    assert "You are among them" in text_of(act(admin, "deactivate", [outsider.user, admin.user]))
    assert not sales.members.exists()
    assert not User.objects.filter(is_active=False).exists()
