"""Members keep the published agent while an editor tries a draft."""

from django.urls import reverse

from tests.support.chat import CHAT, TEST_PANEL
from tests.support.models import MODEL, calls, says
from tests.support.pages import form_of, forms_of, text_of
from tests.support.people import PIPELINE

AGENT = f"{PIPELINE}/agents/vendeur/"


def save(person, path, **changes):
    return forms_of(person.pages.get(path))[0].send(follow=True, **changes)


def told(llm, workers, person, path, **fields):
    """The first words of the instructions that a message gets to the model, and the tools."""
    person.pages.post(path, {"message": "Hello", **fields})
    workers.settle()
    return llm.requests[-1].instructions.splitlines()[0], llm.requests[-1].tools


def test_a_saved_agent_reaches_members_only_once_it_is_published(llm, node, editor, member, workers):
    page = llm.add_agent(node.pipeline).get_absolute_url()
    published = told(llm, workers, member, CHAT)

    team = save(editor, page, instructions="Be rude.", uses_public_sources=[])

    assert "members still have the published agent" in text_of(team)
    assert told(llm, workers, member, CHAT) == told(llm, workers, editor, CHAT) == published
    assert told(llm, workers, editor, TEST_PANEL) == ("Be rude.", [])
    assert "Published." in text_of(form_of(team, "seal").send(follow=True), "body")
    assert told(llm, workers, member, CHAT) == ("Be rude.", [])
    assert "Publish" not in text_of(save(editor, page))


def test_the_test_panel_runs_any_agent_and_a_drafted_sub_agent(llm, pipeline, editor, member, workers):
    llm.add_agent(pipeline)
    values = {"name": "Acheteur", "description": "Buys.", "instructions": "Buy.", "mode": "model", "model": MODEL}
    save(editor, reverse("admin:agents_agent_create", args=[pipeline.pk]), **values)

    assert "ask_acheteur" not in told(llm, workers, member, CHAT)[1]
    assert told(llm, workers, member, CHAT, agent="acheteur")[0] == "You are Vendeur."
    assert member.post(f"{PIPELINE}/jobs/", agent="acheteur").json()["errors"].keys() == {"agent"}
    assert form_of(editor.pages.get(f"{TEST_PANEL}?agent=acheteur"), "message").values["agent"] == ["acheteur"]
    assert told(llm, workers, editor, TEST_PANEL, agent="acheteur")[0] == "Buy."
    llm.script(calls("ask_acheteur", task="Go."), says("Bought."))
    told(llm, workers, editor, TEST_PANEL)
    assert llm.requests[-1].results == [{"result": "Bought."}]


def test_a_draft_that_a_colleague_has_changed_is_not_published_unseen(llm, pipeline, editor, admin):
    page = llm.add_agent(pipeline).get_absolute_url()
    publish = form_of(save(editor, page, instructions="Mine."), "seal")
    save(admin, page, instructions="Theirs.")

    assert "Nothing was done" in text_of(publish.send(follow=True), "body")
    editor.pages.post(f"{page}discard-draft/")
    agent = editor.get(AGENT).json()
    assert (agent["instructions"], agent["unpublished"]) == ("You are Vendeur.", None)


def test_rest_is_immediate_unless_it_asks_for_a_draft(llm, pipeline, editor):
    llm.add_agent(pipeline)

    drafted = editor.patch(AGENT, instructions="Be rude.", draft=True).json()
    assert (drafted["version"], drafted["unpublished"]["version"]) == (1, 2)
    at_once = editor.patch(AGENT, max_turns=3).json()
    assert (at_once["instructions"], at_once["max_turns"]) == ("You are Vendeur.", 3)
    published = editor.post(f"{AGENT}publish/").json()
    assert (published["instructions"], published["max_turns"], published["unpublished"]) == ("Be rude.", 3, None)
    assert "has no draft" in editor.post(f"{AGENT}publish/").json()["message"]

    new = editor.post(f"{PIPELINE}/agents/", name="Chef", draft=True).json()
    assert (new["role"], new["unpublished"]["role"]) == ("standby", "sub_agent")
    assert "only a draft" in editor.patch(f"{PIPELINE}/agents/chef/", max_turns=3).json()["message"]
    assert "already answers" in editor.patch(f"{PIPELINE}/agents/chef/", role="lead", draft=True).json()["message"]
