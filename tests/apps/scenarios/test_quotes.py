"""A member is never booked at another price than the one that she was told, and can follow and cancel her run."""

from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from apps.connectors.services.tools import add_tool
from apps.core.actors import SYSTEM
from apps.jobs.models import Conversation, Job
from apps.jobs.services import stop_job
from apps.scenarios.models import Run
from tests.apps.scenarios.test_as_a_tool import ALL, PHASED
from tests.support.models import calls, says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.scenarios import book, cancel, job, publish, quote
from tests.support.services import connect
from tests.support.tarifs import csv

WHAT, WHO = {"sku": "A1", "day": "2027-07-01"}, {"guest": "Ada", "agrees": True}


def priced(check=None, **fields):
    """Quote, then book at that total. `fields` are those of the booking."""
    inputs = {"guest": "input.guest", "total": "steps.quote.total"}
    first, last = PHASED["phases"]
    asking = {name: value for name, value in (check or {}).items() if name != "ignores"}
    return PHASED | {
        "allowed_connectors": [*PHASED["allowed_connectors"], "rate"],
        "phases": [first | {"check": check or first["check"]}, last],
        "jobs": [job("main", quote(**asking), book(inputs=inputs, **fields), compensations=[cancel()])],
    }


class Chat:
    def __init__(self, person, llm, workers, address="/pipelines/ventes/chat/"):
        self.person, self.llm, self.workers, self.address = person, llm, workers, address

    def say(self, *handed_in, **form):
        """One message, at which the agent calls the scenario with each set of values. Gives its last answer."""
        self.llm.script(*(calls("stay", **values) for values in handed_in), says("Well."))
        self.address = self.person.pages.post(self.address, {"message": "Hello", **form}).url
        self.workers.settle()
        return self.llm.requests[-1].results[-1]["result"]

    @property
    def card(self):
        return text_of(self.person.pages.get(self.address), "#panels")


@pytest.fixture
def chat(hotel, node, llm, pipeline, member, workers):
    llm.add_agent(pipeline)
    return Chat(member, llm, workers)


@pytest.fixture
def rate(settings, pipeline, hotel):
    """A check that another system answers."""
    rates = connect(settings, pipeline, hotel.url, "rates")
    add_tool(
        actor=SYSTEM, pipeline=pipeline, kind="api", name="rate", description="A rate.", path="/rate", connection=rates
    )
    return {"connector": "rate", "tool": "rate", "inputs": {}}


def test_a_price_that_changes_is_booked_only_after_another_message(chat, hotel, editor):
    publish(editor, priced())
    chat.say(WHAT)
    editor.hand_in(csv(11))

    answer = chat.say(WHO, {}, ALL)

    assert answer["changed"] == {"what": {"before": {"total": "10.00"}, "now": {"total": "11.00"}}}
    assert (answer["started"], hotel.made) == (False, [])
    assert "10.00 → 11.00" in chat.card
    assert chat.say({})["started"]
    assert hotel.made == [{"guest": "Ada", "total": "11.00"}]


def test_a_price_that_the_agent_got_from_the_tool_itself_counts_as_told(chat, llm, editor):
    publish(editor, priced())
    llm.script(calls("price", sku="A1"), says("It costs 10.00."))
    chat.address = chat.person.pages.post(chat.address, {"message": "How much?"}).url
    chat.workers.settle()
    editor.hand_in(csv(11))

    assert chat.say(ALL)["changed"]["what"]["before"] == {"total": "10.00"}
    assert not Run.objects.exists()


def test_other_values_at_another_price_are_told_before_they_are_booked(chat, editor):
    publish(editor, priced())
    chat.say(WHAT)

    assert chat.say(ALL | {"sku": "B2"})["changed"] == {"what": {"now": {"total": "5.00"}}}
    assert not Run.objects.exists()


def test_another_chat_product_is_told_of_the_change_too(hotel, node, editor, member):
    publish(editor, priced())
    member.call("stay", **WHAT)
    editor.hand_in(csv(11))

    assert [member.call("stay", **ALL).json()["result"]["started"] for _ in range(2)] == [False, True]


def test_a_run_that_finds_another_price_stops_before_it_acts(chat, rate, hotel, editor):
    publish(editor, priced(rate | {"ignores": ["at"]}))
    totals, clock = iter(["10.00", "10.00", "11.00", "11.00"]), count()
    hotel.answers["/rate"] = lambda request: {"total": next(totals), "at": next(clock)}
    chat.say(WHAT)

    assert chat.say(WHO)["started"]
    assert "has changed since it was checked" in chat.card
    assert (chat.say(ALL)["started"], hotel.made) == (False, [])


def test_the_waiting_card_and_the_review_show_the_amount_and_the_member_can_cancel(chat, hotel, editor):
    publish(editor, priced(manual_review=True))
    chat.say(ALL)
    run = Run.objects.get()

    assert chat.card.count("Total 10.00") == 1
    assert "Total 10.00" in text_of(editor.pages.get(run.get_absolute_url()), ".question .finding")
    address = f"{chat.address}runs/{run.pk}/cancel/"
    assert address in chat.person.pages.get(chat.address).text
    chat.person.pages.post(address)
    assert ("Cancelled by" in chat.card, "Cancel this request" in chat.card, hotel.made) == (True, False, [])
    assert "This run has ended" in chat.person.pages.post(address, follow=True).text


def test_the_card_has_no_result_of_a_tool_that_is_kept_from_members(chat, rate, hotel, editor):
    editor.patch(f"{PIPELINE}/outside-tools/rate/", is_public=False)
    hotel.answers["/rate"] = {"total": "10.00"}
    publish(editor, priced(rate, manual_review=True))

    for values in (WHAT, WHO):
        chat.say(values)
        assert "10.00" not in chat.card


def test_a_run_from_the_test_panel_reads_the_panels_file(chat, hotel, editor, llm, workers):
    publish(editor, priced())

    panel = Chat(editor, llm, workers, "/pipelines/ventes/test/")
    panel.say(ALL, files=SimpleUploadedFile("tarifs.csv", csv(99)))

    assert hotel.made == [{"guest": "Ada", "total": "99.00"}]
    assert "started from the test panel" in editor.pages.get(Run.objects.get().get_absolute_url()).text


@pytest.mark.parametrize("interruption", ["stop", "delete"])
def test_nothing_starts_for_a_message_that_ended_during_the_check(chat, rate, hotel, editor, member, llm, interruption):
    def interrupted(request):
        if interruption == "stop":
            stop_job(actor=member.actor, job=Job.objects.get())
        else:
            Conversation.objects.all().delete()
        connection.close()
        return {"total": "10.00"}

    publish(editor, priced(rate))
    hotel.answers["/rate"] = interrupted
    llm.script(calls("stay", **ALL), says("Well."))

    member.pages.post(chat.address, {"message": "Hello"})
    chat.workers.settle()

    assert (hotel.asked, Run.objects.count()) == (["rate"], 0)
