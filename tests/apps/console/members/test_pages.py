import html
import json
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from apps.console.members.clients import CLIENTS
from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.pipelines.services import create_pipeline
from tests.support.bearers import doors, later, names_at
from tests.support.browser import screenshot, sign_in
from tests.support.people import NODE
from tests.support.tarifs import csv


def test_my_pipelines_tell_the_state_of_their_data_and_who_may_update_it(node, editor, writer, member, outsider):
    def home(person=member):
        return person.pages.get("/").text

    assert "initial data" in home()
    assert [node.get_upload_url() in home(person) for person in (editor, writer, member)] == [True, True, False]
    assert "Ventes" not in home(outsider)
    assert "You have no pipeline yet" in home(outsider)

    writer.hand_in(csv(12))
    assert "Version 1, from tarifs.csv" in home()
    assert "Serving" in home()

    editor.patch(f"{NODE}/", hold="always")
    writer.hand_in(csv(14))
    assert "A newer file is waiting for an editor’s review." in home()


def test_my_pages_cost_the_same_however_much_they_list(node, member, sales):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert "Ventes" in pages.get("/").text
            assert "Ventes" in pages.get("/keys/").text
        return len(made)

    pages = member.pages
    before = queries()
    for slug in ("achats", "stocks"):
        other = create_pipeline(actor=SYSTEM, slug=slug, name=slug, teams=[sales])
        create_node(actor=SYSTEM, pipeline=other, package=node.package, slug="tarifs")
        member.post("keys/", pipelines=[slug])
    assert queries() == before


def test_each_assistant_has_its_steps_with_the_pipelines_address(server, pipeline, member):
    pages = {
        client.slug: member.pages.get(f"/pipelines/ventes/connect/?client={client.slug}").text for client in CLIENTS
    }

    def configuration(slug):
        return json.loads(html.unescape(re.search(r'id="configuration">(.*?)</pre>', pages[slug], re.DOTALL)[1]))

    assert all(pipeline.mcp_url in page for page in pages.values())
    assert [slug for slug in pages if "no HTTPS address" in pages[slug]] == ["claude", "chatgpt", "copilot-studio"]
    assert configuration("vscode") == {"servers": {"hns-ventes": {"type": "http", "url": f"{server}/mcp/ventes"}}}
    assert configuration("cursor") == {"mcpServers": {"hns-ventes": {"url": f"{server}/mcp/ventes"}}}
    assert 'X-HNS-User: "{{LIBRECHAT_USER_EMAIL}}"' in html.unescape(pages["librechat"])
    assert configuration("open-webui") == {"X-HNS-User": "{{USER_EMAIL}}"}


def test_the_steps_give_the_common_address_first_and_a_key_for_todays_pipelines(server, pipeline, member, sales):
    assert 'href="/connect/"' in member.pages.get("/").text
    assert f"--transport http hns {server}/mcp<" in member.pages.get("/connect/?client=claude-code").text

    secret = re.search(r"Authorization: Bearer (hns_[\w-]+)", member.pages.post("/connect/?client=other").text)[1]

    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    assert names_at(f"{server}/mcp", secret) == ["ventes__data_status"]


def test_the_steps_make_a_key_for_that_pipeline_alone(server, pipeline, member, sales):
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])

    page = member.pages.post("/pipelines/ventes/connect/?client=other")

    secret = re.search(r"Authorization: Bearer (hns_[\w-]+)", page.text)[1]
    assert "no-store" in page["Cache-Control"]
    assert (doors(server, secret), doors(server, secret, "achats")) == (200, 404)


def test_on_a_phone_i_sign_in_make_a_key_see_it_once_and_revoke_it(server, pipeline, member, visit):
    page = visit("/", viewport={"width": 375, "height": 700})
    sign_in(page, "member")
    page.get_by_role("link", name="Keys and applications").click()

    page.get_by_label("Name").fill("<i>Script</i>")
    page.get_by_label("Ventes").check()
    page.get_by_label("Valid for").select_option("30")
    page.get_by_role("button", name="Create the key").click()
    secret = page.locator("#secret code").inner_text()
    screenshot(page, "new-key-phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert doors(server, secret) == 200
    with later(days=31):
        assert doors(server, secret) == 401

    page.goto("/keys/")
    assert secret not in page.content() + str(page.context.cookies())
    expect(page.get_by_role("listitem").filter(has_text="<i>Script</i>")).to_contain_text("Last used on")
    page.locator("summary", has_text="Revoke <i>Script</i>").click()
    page.get_by_role("button", name="Revoke this key").click()
    expect(page.get_by_text("no longer works")).to_be_visible()
    assert doors(server, secret) == 401
