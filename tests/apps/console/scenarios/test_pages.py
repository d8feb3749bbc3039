import json
import random
import re
from itertools import combinations

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.connectors.arguments import declare_argument
from apps.console.scenarios.drawing import WIDTH, draw
from apps.core.actors import SYSTEM
from apps.scenarios.format.reading import read
from apps.scenarios.models import Draft, Run, Scenario
from tests.support.pages import form_of
from tests.support.scenarios import REFUSES, booking, document, draft, job, look, mail, publish, start
from tests.support.services import HANG_UP

SCENARIOS, RUNS = "/admin/scenarios/scenario", "/admin/scenarios/run"


def test_no_card_covers_another_or_an_arrow():
    for seed in range(100):
        rng = random.Random(seed)
        jobs = [
            job(f"j{n}", *(mail(f"s{n}_{i}") for i in range(rng.randint(1, 3))), needs=rng.sample(known, min(n, 2)))
            for n in range(rng.randint(1, 9))
            for known in [[f"j{earlier}" for earlier in range(n)]]
        ]
        drawing = draw(read(json.dumps(document(*jobs))).sound())

        for one, other in combinations(drawing.cards, 2):
            assert one.y != other.y or abs(one.x - other.x) > WIDTH
        for arrow in drawing.arrows:
            for x, top, bottom in re.findall(r"(\d+) (\d+) V(\d+)", arrow):
                for card in drawing.cards:
                    is_beside = not card.x <= int(x) <= card.x + WIDTH
                    assert is_beside or int(bottom) <= card.y or int(top) >= card.y + card.height


def test_a_text_that_cannot_be_saved_stays_in_its_form_and_a_cycle_is_not_drawn(hotel, pipeline, editor):
    new = f"{SCENARIOS}/pipeline/{pipeline.pk}/new/"

    refused = editor.pages.post(new, {"source": "name: [<b>mine</b>"}).text
    cyclic = editor.pages.post(new, {"source": json.dumps(document(job("a", mail(), needs=["a"])))}, follow=True).text

    assert "name: [&lt;b&gt;mine&lt;/b&gt;" in refused
    assert "neither JSON nor YAML" in refused
    assert "These jobs wait for each other" in cyclic
    assert "Graph of the jobs" not in cyclic


def test_release_keeps_what_was_typed_since_the_check_and_does_not_release_it(hotel, editor):
    sha256 = draft(editor, booking(manual_review=True))["dry_run"]["sha256"]
    typed = {"source": json.dumps(booking()), "release": sha256}

    page = editor.pages.post(Draft.objects.get().get_absolute_url(), typed, follow=True)

    assert "has changed since you read it" in page.text
    assert (Draft.objects.get().source, Scenario.objects.get().current) == (typed["source"], None)


def test_two_editors_do_not_overwrite_each_other_unawares(hotel, admin, editor):
    draft(editor, booking())
    theirs, mine = (
        form_of(each.pages.get(Draft.objects.get().get_absolute_url()), "source") for each in (admin, editor)
    )
    theirs.send(source="name: theirs")

    page = mine.send(source="name: mine")

    assert "now “name: theirs”" in page.text
    assert form_of(page, "source").values["source"] == ["name: mine"]
    assert Draft.objects.get().source == "name: theirs"


def test_restoring_and_moving_a_scenario_from_its_pages(hotel, pipeline, editor):
    for name in ("one", "two"):
        publish(editor, booking(mail(name)))
    first, here = f"{SCENARIOS}/{Scenario.objects.get().pk}/versions/1/", f"{SCENARIOS}/pipeline/{pipeline.pk}"

    assert "will be withdrawn: 2." in editor.pages.get(first).text
    assert "Withdrawn" in editor.pages.post(f"{first}restore/", follow=True).text
    package = SimpleUploadedFile("package.json", editor.pages.get(f"{here}/export/").content)
    assert "Imported as drafts" in editor.pages.post(f"{here}/import/", {"file": package}).text
    assert read(Draft.objects.get().source).sound().sha256() == Scenario.objects.get().current.sha256


def test_the_start_form_takes_launch_arguments_and_starts_once(hotel, pipeline, editor, by_hand):
    declare_argument(actor=SYSTEM, pipeline=pipeline, name="customer", type="integer", required=True)
    publish(editor, booking())
    address = f"{SCENARIOS}/{Scenario.objects.get().pk}/start/"
    form = form_of(editor.pages.get(address), "args/guest")

    for _ in range(2):
        form.send(**{"args/guest": "Ada", "args/Launch%20arguments/customer": "7"})

    assert list(Run.objects.values_list("input", "arguments")) == [({"guest": "Ada"}, {"customer": 7})]


def test_an_unknown_outcome_is_settled_on_the_runs_page_where_values_stay_text(hotel, editor):
    hotel.answers["/book"] = HANG_UP
    publish(editor, booking() | {"name": "<i>Stay</i>"})
    run = start(editor, input={"guest": "<script>alert(1)</script>"})
    review = run["reviews"][0]
    answer = {"review": review["id"], "sha256": review["sha256"], "decision": "done"}

    mistyped = editor.pages.post(f"{RUNS}/{run['id']}/decide/", answer | {"output": "{reference: R7}"}).text
    editor.pages.post(f"{RUNS}/{run['id']}/decide/", answer | {"output": '{"reference": "R7"}'})

    assert all(told in mistyped for told in ("not valid JSON", "{reference: R7}", "&lt;script&gt;alert(1)"))
    assert not any(tag in mistyped for tag in ("<script>alert", "<i>"))
    assert look(editor, run, wait=60)["steps"][0]["output"] == {"reference": "R7"}


def test_a_run_that_went_wrong_says_what_remains_and_offers_only_what_it_would_do(hotel, editor):
    def page(run):
        return editor.pages.get(f"{RUNS}/{run['id']}/change/").text

    publish(editor, booking())
    hotel.answers["/mail"] = REFUSES
    assert "Nothing that it did remains" in page(start(editor))

    hotel.answers["/cancel"] = REFUSES
    broken = start(editor)
    editor.pages.post(f"{RUNS}/{broken['id']}/repaired/")
    assert "was dealt with by editor" in page(broken)

    hotel.answers["/book"] = HANG_UP
    unsure = start(editor)
    assert "send it again" in page(unsure)
    editor.pages.post(f"{RUNS}/{unsure['id']}/cancel/")
    assert "send it again" not in page(unsure)


def test_lists_make_as_many_queries_for_many_as_for_one(hotel, pipeline, editor, by_hand):
    def add(number):
        publish(editor, booking(manual_review=True) | {"pipeline_id": f"s{number}"})
        start(editor, f"s{number}", wait=0)
        by_hand.work()

    def count():
        with CaptureQueriesContext(connection) as queries:
            for path in ("/admin/", f"{SCENARIOS}/", f"{RUNS}/", f"{SCENARIOS}/pipeline/{pipeline.pk}/"):
                assert editor.pages.get(path).status_code == 200
            for path in ("scenarios", "runs", "reviews"):
                assert editor.get(f"pipelines/ventes/{path}/").json()["results"]
        return len(queries)

    add(1)
    count()
    for_one = count()
    add(2)
    add(3)

    assert count() == for_one
