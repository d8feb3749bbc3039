from django.urls import reverse

from apps.core.actors import SYSTEM
from apps.pipelines.services import create_pipeline
from tests.support.pages import forms_of, text_of
from tests.support.people import PIPELINE


def submit(person, path, **changes):
    """Send the page's form as a browser would, with these changes."""
    return forms_of(person.pages.get(path))[0].send(follow=True, **changes)


def test_an_editor_builds_a_team_and_goes_back_to_an_earlier_version(llm, node, editor):
    lead = llm.add_agent(node.pipeline, "Chef", instructions="Be brief.\nBe kind.")
    add = reverse("admin:agents_agent_create", args=[node.pipeline_id])

    assert "Name the model." in text_of(submit(editor, add, name="Acheteur", mode="model"), ".field-model")
    team = text_of(submit(editor, add, name="Acheteur"))
    assert "Chef Supervisor acme/stand-in · chef, version 1 price, references, ask_acheteur" in team
    assert "Acheteur Sub-agent" in team

    assert "chef, version 1" in text_of(submit(editor, lead.get_absolute_url()))
    submit(editor, lead.get_absolute_url(), instructions="Be long.")
    editor.pages.post(f"{lead.get_absolute_url()}publish/")
    submit(editor, f"{lead.get_absolute_url()}?from=1")
    versions = text_of(editor.pages.get(lead.agent.get_absolute_url()), "pre")
    assert versions == "Be brief. Be kind. Be long. Be brief. Be kind."
    editor.post(f"{PIPELINE}/agents/acheteur/publish/")
    overview = editor.pages.get(reverse("admin:pipelines_pipeline_overview", args=[node.pipeline_id]))
    assert "Supervisor Chef Delegates to Acheteur." in text_of(overview, ".outputs")

    assert "Chef" not in text_of(submit(editor, f"{lead.get_absolute_url()}remove/"))


def test_an_editor_adds_a_sub_pipeline_and_reads_why_a_cycle_is_refused(pipeline, editor):
    stock = create_pipeline(actor=SYSTEM, slug="stock", name="Stock", editors=[editor.user])

    def link(source, target):
        path = reverse("admin:agents_agent_add_sub_pipeline", args=[source.pk])
        return submit(editor, path, target=target.pk, name="ask", description="Knows.")

    assert "ask → Stock" in text_of(link(pipeline, stock))
    assert "cycle" in text_of(link(stock, pipeline), ".field-target")
    assert "ask_stock" in text_of(submit(editor, pipeline.sub_pipelines.get().get_absolute_url(), name="ask_stock"))
