import json
import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import escape
from playwright.sync_api import expect

from apps.console.chat.markdown import render_markdown
from apps.jobs.models import Conversation
from tests.support.browser import screenshot
from tests.support.chat import CHAT, TEST_PANEL, send
from tests.support.models import calls, says
from tests.support.pages import text_of
from tests.support.people import NODE
from tests.support.services import WebhookReceiver, add_webhook
from tests.support.tarifs import BROKEN, csv

UNQUOTED = (("ZX-CONFIDENTIAL", "4471.93"), ("B2", 5), ("C3", 7))


def test_a_price_list_is_asked_about_replaced_and_broken_in_the_chat(llm, node, visit, writer, member, editor):
    llm.add_agent(node.pipeline)
    page = visit("/", writer)
    page.get_by_role("link", name="Chat").click()

    seen_working = threading.Event()
    llm.script(calls("price", sku="A1"), lambda request: (seen_working.wait(200), llm.behave(request))[1])
    answer = send(page, "How much is A1?")
    expect(answer).to_contain_text("The agent is working…")
    expect(answer.get_by_label("Tools called")).to_contain_text("price data version 0")
    seen_working.set()
    expect(answer.locator("strong")).to_have_text("10.00")

    answer = send(page, "And A1 now?", csv(12, rows=UNQUOTED))
    expect(answer.locator("strong")).to_have_text("12.00")
    expect(answer.locator(".notice")).to_contain_text("version 1 is now current")
    expect(answer.get_by_label("Tools called")).to_contain_text("price data version 1 tarifs.csv")
    told = llm.requests[-1]
    assert told.instructions.startswith("You are Vendeur.\n\nQuote only prices that a tool returned.")
    assert '"version": 1, "file": "tarifs.csv"' in told.instructions
    assert '"info": {"products": 4}' in told.instructions

    answer = send(visit(CHAT, member), "A1 is cheaper", csv(1, rows=UNQUOTED))
    expect(answer.locator("strong")).to_have_text("12.00")
    expect(answer.locator(".notice")).to_contain_text("you do not have the right to replace this data")
    assert "do not have the right" in llm.requests[-1].notices[0]

    asked = len(llm.requests)
    expect(answer := send(page, "A1?", BROKEN)).to_contain_text("Failed")
    expect(answer).to_contain_text("B2")
    editor.patch(f"{NODE}/", on_error="refuse", error_message="Call the price desk.")
    expect(answer := send(page, "A1?", BROKEN)).to_contain_text("Refused")
    expect(answer).to_contain_text("Call the price desk.")
    expect(answer).not_to_contain_text("B2")
    assert len(llm.requests) == asked

    expect(send(page, "Well, A1?").locator("strong")).to_have_text("12.00")
    screenshot(page, "chat")
    everything = json.dumps([request.body for request in llm.requests])
    assert not [cell for cell in ("ZX-CONFIDENTIAL", "4471.93", "sur devis", "Prix HT") if cell in everything]


def test_an_editor_adds_an_agent_and_tries_a_file_with_the_trace_beside_it(llm, node, visit, editor, member):
    page = visit(TEST_PANEL, editor)
    page.get_by_role("link", name="Add an agent").click()
    page.get_by_label("Name", exact=True).fill("Vendeur")
    page.locator("[name=mode][value=model]").check()
    page.locator("[name=model]").fill("acme/stand-in")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Test panel").click()

    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("alert")).to_have_text("Write a message, or attach a file.")
    answer = send(page, "A1?", csv(99))

    expect(answer.locator("strong")).to_have_text("99.00")
    expect(answer.get_by_label("Tools called")).to_contain_text("this test’s data")
    for words in ("reading tarifs.csv", "Package", "acme/stand-in", "Cost: unknown"):
        expect(page.locator(".trace")).to_contain_text(words)
    screenshot(page, "test-panel")
    assert member.price() == "10.00"

    assert "<textarea" not in member.pages.get(CHAT).text
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Published.")).to_be_visible()
    assert "<textarea" in member.pages.get(CHAT).text


def test_without_a_provider_the_chat_says_how_to_add_one(pipeline, admin, member):
    assert "/admin/llm/provider/add/" in admin.pages.get(CHAT).text
    page = member.pages.get(CHAT).text
    assert ("An administrator can add one" in page, "<textarea" in page) == (True, False)


def test_an_answer_runs_nothing_and_loads_nothing():
    html = render_markdown(
        "<script>alert(1)</script> <img src=x> ![leak](https://example.com/?q=1) [run](javascript:alert(1))\n\n"
        "| Price |\n|--:|\n| **10** |"
    )

    assert not [tag for tag in ("<script", "<img", 'href="javascript', "style=") if tag in html]
    assert '<td class="right"><strong>10</strong></td>' in html
    assert 'rel="noopener noreferrer nofollow"' in html


@pytest.mark.parametrize(
    "text",
    [
        "2*159 + 2*219",
        "2*$159 + 2*$219",
        "159 €*2 + 219 €*2",
        "2 *159 + 2* 219",
        "2 nights*159 + 3 nights*219",
        "(1+2)*(3+4)*5",
        "2**3 + 2**4",
        "> 100 kg: 12 €",
        ">= 20",
    ],
)
def test_markdown_changes_no_number(text):
    assert render_markdown(text) == f"<p>{escape(text)}</p>\n"


def test_markdown_keeps_a_lists_numbers_and_its_emphasis():
    html = render_markdown("10. **159**€\n25. *2 nights*\n\n> Quoted")

    assert '<li value="10"><strong>159</strong>€</li>\n<li value="25"><em>2 nights</em></li>' in html
    assert "<blockquote>" in html


def test_a_made_up_figure_is_marked_above_the_tools_own_result(llm, node, visit, member):
    llm.add_agent(node.pipeline)
    guess = says("A1 costs 10.00 €, so **799.00 €** for the lot, or **85** %.")
    llm.script(calls("price", sku="A1") + calls("price", sku="Z9"), guess, guess)
    page = visit(CHAT, member)

    answer = send(page, "How much is A1?")

    expect(answer.locator("mark")).to_have_text(["799.00 €", "85"])
    expect(answer.locator(".notice")).to_contain_text("No tool gave these figures")
    expect(answer.locator(".failure")).to_have_text("No product has the reference Z9.")
    expect(result := answer.locator(".call", has_text="Total")).to_be_hidden()
    answer.get_by_text("tarifs.csv").click()
    expect(result).to_be_visible()
    expect(result).to_contain_text("sku = A1 Total10.00")
    expect(send(page, "Thanks")).to_contain_text("No tool was used")
    page.get_by_role("button", name="Français").click()
    expect(page.locator("html")).to_have_attribute("lang", "fr")
    expect(page.locator("mark")).to_have_count(2)


def test_a_tools_failure_is_told_in_the_language_of_whoever_asked(llm, node, editor, workers):
    llm.add_agent(node.pipeline)
    llm.add_agent(node.pipeline, "Acheteur")
    llm.script(calls("ask_acheteur"), says("Désolé."))

    path = editor.pages.post(CHAT, {"message": "Combien ?"}, headers={"Accept-Language": "fr"}).url
    workers.settle()

    assert text_of(editor.pages.get(path), ".failure").startswith("Cet outil")


def test_a_conversation_costs_the_same_queries_however_long_it_is(llm, node, writer, workers):
    llm.add_agent(node.pipeline)
    assert "Write a message" in writer.pages.post(CHAT, {"message": " "}).text
    assert not Conversation.objects.exists()
    path, counts = CHAT, []
    for message in ("<b>A1</b>?", "B2?", "C3?"):
        path = writer.pages.post(path, {"message": message}).url
        workers.settle()
        with CaptureQueriesContext(connection) as queries:
            page = writer.pages.get(path).text
        counts.append(len(queries))

    assert len(set(counts)) == 1
    assert "<b>A1</b>" not in page


def test_an_answer_shows_what_its_receipt_warns_of_even_if_the_model_does_not(llm, node, editor, writer, workers):
    llm.add_agent(node.pipeline)
    editor.patch(f"{NODE}/", hold="always")
    writer.hand_in(csv(12))

    path = writer.pages.post(CHAT, {"message": "A1?"}).url
    workers.settle()

    assert "It costs 10.00. A newer file, tarifs.csv, is held" in text_of(writer.pages.get(path), ".answer")


def test_a_message_can_be_stopped_and_its_conversation_deleted(llm, pipeline, member, workers):
    llm.add_agent(pipeline)
    with workers.paused():
        path = member.pages.post(CHAT, {"message": "Hello"}).url
        assert "has not been answered yet" in text_of(member.pages.post(path, {"message": "Well?"}), "#problems")
        assert "Stopped by member." in text_of(member.pages.post(f"{path}stop/", follow=True))
    workers.settle()

    assert member.pages.post(f"{path}delete/").url == CHAT
    assert (member.pages.get(path).status_code, pipeline.jobs.count(), llm.requests) == (404, 1, [])


def test_deleting_a_conversation_keeps_its_agent_from_acting(llm, pipeline, member, settings, workers):
    llm.add_agent(pipeline)
    is_thinking, is_deleted = threading.Event(), threading.Event()
    llm.script(lambda request: (is_thinking.set(), is_deleted.wait(200), calls("notify", text="Book it."))[2])
    with WebhookReceiver() as receiver:
        add_webhook(settings, pipeline, receiver, is_public=True)
        path = member.pages.post(CHAT, {"message": "Book it."}).url
        assert is_thinking.wait(200)

        member.pages.post(f"{path}delete/")
        is_deleted.set()
        workers.settle()

    assert (receiver.received, "notify" in llm.requests[0].tools, len(llm.requests)) == ([], True, 1)
