"""The administrator's side, in a real browser."""

import io

from openpyxl import Workbook
from playwright.sync_api import expect

from apps.accounts.models import User
from tests.support import tarifs
from tests.support.browser import screenshot


def choose_file(page, name, content):
    page.locator("input[name=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def test_an_administrator_goes_from_an_empty_installation_to_an_answer(visit, admin, sales, member, server):
    page = visit("/admin/", admin, permissions=["clipboard-read", "clipboard-write"])
    refused = []
    page.on("console", lambda message: "Content Security Policy" in message.text and refused.append(message.text))
    expect(page.get_by_role("heading", name="First steps")).to_be_visible()
    expect(page.locator("#health")).to_contain_text("Self-test passed")
    screenshot(page, "home-empty")

    page.get_by_role("link", name="Upload a package").click()
    choose_file(page, "tarifs.zip", b"not a zip")
    press(page, "Upload")
    expect(page.locator(".errorlist")).to_contain_text("This file is not a zip")
    choose_file(page, "tarifs.zip", tarifs.package())
    press(page, "Upload")
    expect(page.get_by_role("heading", level=1)).to_have_text("tarifs 1.0.0 Awaiting approval")

    page.get_by_role("link", name="HNS").click()
    page.locator("#attention").get_by_role("link", name="tarifs 1.0.0").click()
    expect(page.locator("#source .nf", has_text="load_products")).to_be_visible()
    expect(page.locator("#source")).to_contain_text("global variables outlive a call")
    page.get_by_label("Comment").fill("Lu et relu.")
    press(page, "Approve")
    expect(page.locator("#decision")).to_contain_text("Lu et relu.")

    User.objects.bulk_create(User(username=name) for name in ["Zoé", *"abcdefghij"])
    page.get_by_role("link", name="Create a pipeline for it").click()
    page.get_by_role("searchbox").fill("zoe")
    expect(page.locator("#id_editors").get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("checkbox", name="Zoé").check()
    page.locator("#id_name").press_sequentially("Ventes")
    page.locator("#id_teams").get_by_role("checkbox", name="Ventes").check()
    press(page, "Save")
    press(page, "Add the node")
    expect(page.locator(".messagelist")).to_be_visible()
    assert member.price() == "10.00"
    assert User.objects.get(username="Zoé").edited_pipelines.exists()

    page.get_by_role("link", name="HNS").click()
    page.locator("main").get_by_role("link", name="Ventes").click()
    expect(page.locator("#wiring")).to_contain_text("Version 0, from tarifs.csv")
    page.locator(".copyable", has_text="/mcp/ventes").get_by_role("button").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"{server}/mcp/ventes"

    press(page, "Français")
    expect(page.locator("html")).to_have_attribute("lang", "fr")
    expect(page.locator("#wiring")).to_contain_text("Version 0, issue de tarifs.csv")
    assert refused == []


def price_list():
    book = Workbook()
    book.active.title = "Vins"
    for row in [
        ["Carte des vins 2027"],
        [],
        ["Code", "Désignation", "Prix HT", "Millésime"],
        ["ROUGES"],
        [101, "Côtes du Rhône", 8.5, 2022],
        [102, "Saint-Émilion <b>grand cru</b>", 24.9, 2019],
        ["BLANCS"],
        [201, "Chablis", 17, 2023],
        [202, "Sancerre", 15.5, 2023],
    ]:
        book.active.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_an_editor_turns_a_spreadsheet_into_tools_without_writing_code(visit, admin, editor, member, pipeline):
    page = visit("/admin/", editor)
    page.get_by_role("link", name="Start from a spreadsheet").click()
    choose_file(page, "vins.xlsx", price_list())
    press(page, "Read the file")
    expect(page.get_by_role("region", name="First rows")).to_contain_text("Saint-Émilion <b>grand cru</b>")

    page.get_by_label("What is the table vins?").fill("Our wine list")
    page.get_by_role("link", name="Columns and options").click()
    expect(page.get_by_label("What is this table?")).to_have_value("Our wine list")
    page.get_by_label("Millésime: Who gets it").select_option("Nobody")
    page.get_by_text("prix_ht · Number").click()
    page.get_by_label("Prix HT: Name for agents").fill("Prix !")
    screenshot(page, "spreadsheet-columns")
    press(page, "Save")
    press(page, "Save as a new version")
    expect(page.get_by_role("heading", level=1)).to_have_text("vins 1.0.0 Awaiting approval")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    screenshot(page, "spreadsheet-submitted")

    press(page, "Add a node")
    press(page, "Add the node")
    expect(page.locator(".messagelist")).to_be_visible()
    assert member.tools() == ["data_status"]

    page = visit("/admin/", admin)
    page.get_by_role("link", name="Notifications 1").click()
    page.get_by_role("link", name="vins 1.0.0 awaits your approval").click()
    press(page, "Approve")
    expect(page.get_by_role("heading", level=1)).to_have_text("vins 1.0.0 Approved")
    found = member.call(member.tools()[0], code="201").json()["result"]
    assert found == {"code": "201", "designation": "Chablis", "prix": "17", "section": "BLANCS"}
