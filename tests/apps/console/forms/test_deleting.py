"""The page that asks before a deletion says what will stop."""

from django.urls import reverse

from apps.accounts.services import create_team
from apps.connectors.arguments import declare_argument
from apps.core.actors import SYSTEM
from apps.llm.models import Provider
from tests.support.pages import text_of
from tests.support.people import PIPELINE, Person
from tests.support.scenarios import booking, publish


def stops(person, instance):
    page = reverse(f"admin:{instance._meta.app_label}_{instance._meta.model_name}_delete", args=[instance.pk])
    return text_of(person.pages.get(page), "#consequences li")


def test_a_team_names_those_who_have_no_other_way_in(node, admin, sales, member, writer):
    other = create_team(actor=SYSTEM, name="Achats")
    Person("both", teams=[sales, other])
    admin.patch(f"{PIPELINE}/", teams=["Ventes", "Achats"])

    assert stops(admin, sales) == f"member, writer can no longer use Ventes. writer can no longer update {node}."
    assert stops(admin, other) == ""
    assert "These teams lose its tools: Achats, Ventes." in stops(admin, node.pipeline)


def test_a_provider_names_the_agents_that_it_serves(llm, pipeline, admin):
    llm.add_agent(pipeline, "Chef", mode="dynamic", provider=None, model="")
    provider = Provider.objects.get()
    assert "stop answering: Chef (Ventes)." in stops(admin, provider)

    admin.post("providers/", name="autre", kind="openai", api_key="key")
    assert text_of(admin.pages.get(f"/admin/llm/provider/{provider.pk}/delete/"), "#deleted-objects") == "Default model"


def test_what_is_in_use_names_its_users_instead_of_asking(hotel, pipeline, admin):
    admin.post("pipelines/", slug="achats", name="Achats")
    admin.post("pipelines/achats/sub-pipelines/", name="ask", target="ventes", description="Sells.")
    argument = declare_argument(actor=SYSTEM, pipeline=pipeline, name="guest")
    admin.patch(
        f"{PIPELINE}/outside-tools/book/", parameters=[{"name": "guest", "source": "argument", "argument": "guest"}]
    )

    for page, user in {
        f"pipelines/pipeline/{pipeline.pk}": "Achats › ask",
        f"connectors/argument/{argument.pk}": "book",
    }.items():
        assert user in text_of(admin.pages.get(f"/admin/{page}/delete/"), "#deleted-objects")


def test_a_tool_a_node_and_an_agent_name_what_relies_on_them(llm, hotel, node, editor):
    book = node.pipeline.outside_tools.get(name="book")
    lead = llm.add_agent(node.pipeline, "Chef", sources=[book.source_key])
    publish(editor, booking())

    assert "The agent Chef loses: book. The scenario Stay can no longer run." in stops(editor, book)
    assert "Members and their assistants lose: price, references. The agent Chef loses" in stops(editor, node)
    assert "No agent answers" in text_of(editor.pages.get(f"{lead.get_absolute_url()}remove/"), "#consequences")
    assert node.pipeline.assignments.exists()
