"""A backup does not know what its unfinished runs did next. Here the runs are marked as `hns restore` marks them."""

import pytest

from apps.core import revision
from apps.core.models import Notification
from apps.jobs import ending
from apps.scenarios.engine import restores
from tests.support.scenarios import book, booking, cancel, decide, document, job, look, mail, publish, quote, start


def restore():
    with revision.locked():
        restores.mark_unfinished_runs()
        ending.end_restored_jobs()


@pytest.fixture
def restored(editor, hotel, node, by_hand):
    def restored(written):
        publish(editor, written)
        run = start(editor, wait=0)
        restore()
        by_hand.work()
        return run

    return restored


@pytest.fixture
def answer(editor, by_hand):
    def answer(run, decision, **body):
        decide(editor, run, decision, wait=0, **body)
        by_hand.work()

    return answer


def questions(editor, run):
    return [(review["step"], review["kind"]) for review in look(editor, run)["reviews"]]


@pytest.mark.parametrize("strategy", [{}, {"idempotency_strategy": "key"}], ids=["no key", "key"])
def test_a_side_effect_waits_for_a_person_whose_word_also_frees_what_follows(editor, hotel, restored, answer, strategy):
    first = job("first", quote(), book(**strategy), mail(), compensations=[cancel()])
    run = restored(document(first, job("then", mail("thanks"), needs=["first"])))
    assert (questions(editor, run), hotel.asked) == ([("book", "outcome")], [])
    assert "restored from a backup" in look(editor, run)["steps"][1]["message"]

    answer(run, "resolve", outcome="resend")

    assert (look(editor, run)["status"], hotel.asked) == ("succeeded", ["book", "mail", "mail"])


def test_after_a_step_that_had_happened_the_next_one_asks_and_so_does_its_undoing(editor, hotel, restored, answer):
    run = restored(booking())

    answer(run, "resolve", outcome="done", output={"reference": "R7"})
    assert questions(editor, run) == [("mail", "outcome")]
    answer(run, "resolve", outcome="failed")
    assert (questions(editor, run), hotel.asked) == ([("cancel", "outcome")], [])
    answer(run, "resolve", outcome="resend")

    assert (look(editor, run)["status"], hotel.cancelled) == ("failed", ["R7"])


def test_an_open_approval_warns_and_a_queued_job_is_not_run_again(editor, hotel, node, by_hand):
    publish(editor, booking(manual_review=True))
    run = start(editor, wait=0)
    by_hand.work()
    queued = editor.launch(wait=0)

    restore()

    assert "restored from a backup" in editor.pages.get(f"/admin/scenarios/run/{run['id']}/change/").text
    assert "is not run again" in editor.get(f"pipelines/ventes/jobs/{queued['id']}/").json()["message"]


def test_a_word_on_one_branch_does_not_free_another(editor, hotel, node, by_hand, answer):
    publish(
        editor,
        document(job("one", mail("left", manual_review=True)), job("two", quote(), book(), compensations=[cancel()])),
    )
    run = start(editor, wait=0)
    while not questions(editor, run):
        by_hand.take(by_hand.pending()[0])
    restore()

    answer(run, "approve")

    assert (questions(editor, run), hotel.asked) == ([("book", "outcome")], ["mail"])


def test_an_approval_from_before_the_backup_is_no_word_and_a_new_run_needs_none(editor, hotel, by_hand, answer):
    publish(editor, booking(manual_review=True))
    run = start(editor, wait=0)
    by_hand.work()
    decide(editor, run, wait=0)

    restore()

    by_hand.work()
    assert (questions(editor, run), hotel.asked) == ([("book", "outcome")], [])
    assert Notification.objects.filter(event="scenario.run_restored").exists()
    new = start(editor, wait=0, input={"guest": "Eva"})
    by_hand.work()
    answer(new, "approve")
    assert look(editor, new)["status"] == "succeeded"
