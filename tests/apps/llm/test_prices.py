"""A limit on cost holds, or says where it is set that it cannot."""

from django.urls import reverse

from tests.support.models import MODEL, calls, fails, says
from tests.support.pages import forms_of, text_of
from tests.support.people import PIPELINE

UNPRICED = f"The price of {MODEL} at local is unknown, so no limit on cost can hold."


def test_a_price_entered_by_an_administrator_makes_the_limit_hold(llm, pipeline, admin, editor):
    agent = llm.add_agent(pipeline)
    pages = [agent.get_absolute_url(), reverse("admin:agents_agent_team", args=[pipeline.pk])]
    assert all(UNPRICED in text_of(editor.pages.get(page)) for page in pages)
    assert UNPRICED in editor.get(f"{PIPELINE}/agents/vendeur/").json()["warnings"][0]

    form = forms_of(admin.pages.get("/admin/llm/price/add/"))[0]
    form.send(provider=llm.provider.pk, model=MODEL, input_price="4000", output_price="10000")

    assert not any(UNPRICED in text_of(editor.pages.get(page)) for page in pages)
    llm.behave = calls("data_status")
    job = editor.launch()
    assert (job["cost"], "limit on cost (1 USD)" in job["message"]) == ("1.2", True)
    assert admin.post("prices/", provider="local", model=MODEL, input_price=0, output_price=0).status_code == 400


def test_the_cost_that_a_compatible_server_reports_is_counted(llm, pipeline, admin):
    llm.add_agent(pipeline)
    for reported, cost in [({"total": 1}, None), (-1, None), (0, "0"), (0.25, "0.25")]:
        llm.cost = reported
        assert admin.launch()["cost"] == cost

    llm.script(calls("ping"), says("pong"))
    admin.post("providers/local/test/")
    assert admin.get(f"{PIPELINE}/agents/vendeur/").json()["warnings"] == []
    admin.patch("providers/local/", base_url=f"{llm.url}/other")
    assert UNPRICED in admin.get(f"{PIPELINE}/agents/vendeur/").json()["warnings"][0]


def test_only_a_job_that_reached_a_model_is_billed(llm, pipeline, editor):
    without_agent = editor.launch()
    llm.add_agent(pipeline)
    llm.script(fails(404), calls("data_status"), fails(500))

    jobs = [without_agent, editor.launch(), editor.launch(), editor.launch()]

    assert [job["status"] for job in jobs] == ["succeeded", "failed", "failed", "succeeded"]
    assert [job["billed"] for job in jobs] == [False, False, True, True]
    assert editor.get(f"{PIPELINE}/usage/").json()["results"][0]["billed_jobs"] == 2
