"""What New scenario offers passes its check as it stands."""

import html
import re

from apps.core.actors import SYSTEM
from apps.jobs.sub_pipelines import add_sub_pipeline
from apps.pipelines.models import Pipeline
from apps.pipelines.services import create_pipeline
from apps.scenarios.models import Scenario
from hns_site.demo import install_demo
from tests.support.scenarios import start


def release_starter(person, pipeline):
    new = f"/admin/scenarios/scenario/pipeline/{pipeline.pk}/new/"
    source = html.unescape(re.search(r"<textarea.*?>\n(.*?)</textarea>", person.pages.get(new).text, re.DOTALL)[1])
    checked = person.pages.post(new, {"source": source}, follow=True)
    assert "No fault." in checked.text, checked.context["faults"]
    person.pages.post(checked.request["PATH_INFO"], {"source": source, "release": checked.context["sha256"]})
    return Scenario.objects.latest("pk").current.document


def test_on_the_demo_it_runs_and_gives_the_tools_answer(admin):
    install_demo()
    release_starter(admin, Pipeline.objects.get())
    order = {"reference": "V102"}

    run = admin.post("pipelines/demo/scenarios/my_scenario/runs/?wait=60", input=order).json()

    assert run["output"]["answer"]["total"] == "7.90"


def test_it_prefers_a_tool_that_only_reads_and_never_takes_another_scenarios_id(hotel, node, pipeline, editor):
    released = [release_starter(editor, pipeline) for _ in range(2)]

    assert [(each.pipeline_id, each.allowed_connectors) for each in released] == [
        ("my_scenario", ["tarifs"]),
        ("my_scenario_2", ["tarifs"]),
    ]


def test_a_tool_that_changes_something_waits_for_an_approval(hotel, pipeline, editor):
    document = release_starter(editor, pipeline)

    run = start(editor, "my_scenario", input=dict.fromkeys(document.input_schema.required, "x"))

    assert (run["status"], hotel.received) == ("waiting", [])


def test_a_sub_pipeline_is_given_a_cost(pipeline, admin):
    target = create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    add_sub_pipeline(actor=SYSTEM, pipeline=pipeline, name="achats", target=target, description="Purchases.")

    assert release_starter(admin, pipeline).jobs[0].steps[0].cost_usd == 0.1
