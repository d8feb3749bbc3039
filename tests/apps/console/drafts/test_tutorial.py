"""The tutorial without code, in a real browser."""

import json
import re
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import screenshot

TUTORIAL = (Path(__file__).parents[4] / "docs/tutorial.md").read_text()
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE))


def choose(page, label, role="button"):
    assert f"**{label}**" in TUTORIAL
    page.get_by_role(role, name=label, exact=role == "button").first.click()


def drop(page, name, text):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


def quote(address, key):
    call = {"name": "nursery__volume_price", "arguments": {"reference": "F01", "quantity": 60}}
    return httpx2.post(
        address,
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"},
        trust_env=False,
        timeout=120,
    ).json()["result"]["structuredContent"]


@pytest.mark.recovery
def test_an_administrator_gets_from_a_file_to_a_price_and_then_to_next_months(visit, admin, server):
    page = visit("/admin/", admin)
    choose(page, "Start from a spreadsheet", "link")
    drop(page, "Nursery March.csv", BLOCKS["csv"])
    choose(page, "Read the file")
    choose(page, "Columns and options", "link")
    page.get_by_label("Cost: Who gets it").select_option("Nobody")
    choose(page, "Save")
    expect(page.locator("#table-nursery_prices")).to_contain_text("Nobody gets: Cost")
    screenshot(page, "draft")

    choose(page, "Add a computed tool", "link")
    choose(page, "Quantity breaks", "link")
    choose(page, "Make the tool")
    page.locator("#trial").get_by_label("Reference").fill("F01")
    page.locator("#trial").get_by_label("Quantity").fill("60")
    choose(page, "Try")
    choose(page, "Keep as an example")
    expect(page.locator("#trial .badge.ok")).to_be_visible()
    choose(page, "Save the tool")

    choose(page, "Save as a new version")
    choose(page, "Approve and place")
    choose(page, "Call the tool")
    expect(page.locator("#answer")).to_contain_text("660.00")
    choose(page, "Make a key")
    key = page.locator("#secret code").inner_text()
    address = page.locator("#address code").first.inner_text()
    answer, shown = quote(address, key), json.loads(BLOCKS["json"])
    assert address == f"{server}/mcp"
    assert answer["result"] == shown["result"]
    assert answer["data"].items() >= shown["data"].items()

    choose(page, "Hand in newer files, on the node’s page", "link")
    drop(page, "Nursery April.csv", BLOCKS["csv"].replace("12.50", "13.00"))
    choose(page, "Import this file")
    expect(page.locator("main")).to_contain_text(re.search("^> (.*)", TUTORIAL, re.MULTILINE)[1])
    assert f"the tool answers {quote(address, key)['result']['total']}." in TUTORIAL
