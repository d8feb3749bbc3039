"""The tutorial's first part, in a real browser."""

import json
import re
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import screenshot

TUTORIAL = (Path(__file__).parents[4] / "docs/tutorial.md").read_text().split("## With Python")[0]
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE))


def press(page, label):
    assert f"**{label}**" in TUTORIAL
    page.get_by_role("button", name=label, exact=True).click()


@pytest.mark.recovery
def test_an_administrator_gets_from_a_file_to_an_answer_and_a_key(visit, admin, server):
    page = visit("/admin/packages/package/spreadsheet/", admin)
    file = {"name": "Nursery March.csv", "mimeType": "", "buffer": BLOCKS["csv"].encode()}
    page.get_by_label("Your spreadsheets").set_input_files(file)
    press(page, "Read the file")
    page.get_by_label("What is the table nursery?").fill("The plants that we sell, with their prices before tax")
    page.get_by_role("link", name="Columns and options").click()
    page.get_by_label("Cost: Who gets it").select_option("Nobody")
    press(page, "Save")
    expect(page.locator("#table-nursery")).to_contain_text("Nobody gets: Cost")
    screenshot(page, "draft")
    press(page, "Save as a new version")
    press(page, "Approve and place")
    page.get_by_label("Text").fill("fern")
    press(page, "Call the tool")
    expect(page.locator("#answer")).to_contain_text("Royal fern")
    press(page, "Make a key")

    key = page.locator("#secret code").inner_text()
    address = page.locator("#address code").first.inner_text()
    call = {"name": "nursery__search_nursery", "arguments": {"text": "fern"}}
    answer = httpx2.post(
        address,
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"},
        trust_env=False,
        timeout=120,
    ).json()["result"]["structuredContent"]
    shown = json.loads(BLOCKS["json"])
    assert address == f"{server}/mcp"
    assert answer["data"].items() >= shown["data"].items()
    assert answer["result"]["total"] == shown["result"]["total"]
    for row, part in zip(answer["result"]["rows"], shown["result"]["rows"], strict=True):
        assert row.items() >= part.items()
        assert "cost" not in row
