"""One consent for several pipelines."""

import pytest
from oauth2_provider.models import Grant

from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from apps.oauth.models import Connection
from apps.oauth.services import clear_up, register_application
from apps.pipelines.services import create_pipeline, delete_pipeline
from tests.support.bearers import mcp, names_at, rest
from tests.support.oauth import CALLBACK, Assistant
from tests.support.pages import form_of, text_of


@pytest.fixture
def achats(pipeline, sales):
    return create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])


@pytest.fixture
def opened(server):
    return lambda tokens: [name.partition("__")[0] for name in names_at(f"{server}/mcp", tokens["access_token"])]


@pytest.fixture
def consent(server, assistant, member):
    """The form, as the page shows it."""
    return lambda resource=f"{server}/mcp": form_of(member.pages.get(assistant.address(resource=resource)), "allow")


def test_discovery_starts_at_the_common_address(server, client):
    metadata = "/.well-known/oauth-protected-resource/mcp"
    assert f'resource_metadata="{server}{metadata}"' in mcp(server, "wrong", "").headers["www-authenticate"]
    assert client.get(metadata).json()["resource"] == f"{server}/mcp"


def test_a_pipeline_gained_later_is_added_only_when_the_member_ticks_it(
    assistant, member, sales, achats, consent, opened
):
    tokens = assistant.redeem(consent().send(allow=""))
    assert opened(tokens) == ["achats", "ventes"]

    stocks = create_pipeline(actor=SYSTEM, slug="stocks", name="Stocks", teams=[sales])
    tokens = assistant.refresh(tokens)
    consent().send(allow="")
    clear_up()
    assert opened(tokens) == ["achats", "ventes"]
    assert "It does not get: Stocks." in text_of(member.pages.get("/keys/"))

    page = f"/applications/{Connection.objects.get().pk}/"
    older_tab = form_of(member.pages.get(page), "pipelines")
    form_of(member.pages.get(page), "pipelines").send(pipelines=[achats.pk, stocks.pk])
    assert "no longer ticked: Ventes" in text_of(older_tab.send())
    assert opened(tokens) == ["achats", "stocks"]
    assert "Stocks" in str(AuditEntry.objects.filter(event="connection.changed").first())

    delete_pipeline(actor=SYSTEM, pipeline=stocks)
    create_pipeline(actor=SYSTEM, slug="stocks", name="Another", teams=[sales])
    assert opened(tokens) == ["achats"]


def test_without_a_resource_the_page_asks_and_the_token_opens_what_was_ticked(
    server, assistant, achats, consent, opened
):
    tokens = assistant.redeem(consent(resource=None).send(allow="", pipelines=[achats.pk]))

    token = tokens["access_token"]
    assert opened(tokens) == ["achats"]
    assert (mcp(server, token, "achats").status_code, mcp(server, token, "ventes").status_code) == (200, 401)
    assert rest(token).get("/api/pipelines/achats/").status_code == 401


def test_no_code_is_given_for_no_pipeline_or_for_someone_elses(server, assistant, outsider, consent):
    private = create_pipeline(actor=SYSTEM, slug="paie", name="Paie")

    assert "Tick at least one pipeline." in text_of(consent().send(allow="", pipelines=[]))
    assert "Paie" not in text_of(consent().send(allow="", pipelines=[private.pk]))
    assert "error=access_denied" in consent().send(deny="", pipelines=[]).url
    assert "You have no pipeline yet" in assistant.ask(outsider, resource=f"{server}/mcp").text
    assert not Grant.objects.exists()
    assert not Connection.objects.exists()


def test_a_pipelines_own_token_is_apart_from_the_common_one(server, assistant, member, consent):
    own, common = assistant.connect(member)["access_token"], assistant.redeem(consent().send(allow=""))["access_token"]
    assert (mcp(server, own, "").status_code, mcp(server, common, "").status_code) == (401, 200)

    member.pages.post(f"/applications/{Connection.objects.get(pipeline=None).pk}/disconnect/")

    assert (mcp(server, own).status_code, mcp(server, common).status_code) == (200, 401)


def test_an_application_is_registered_once_for_every_pipeline(admin, member, achats, opened):
    application, secret = register_application(actor=SYSTEM, name="Copilot Studio", redirect_uris=CALLBACK)
    copilot = Assistant(application.client_id, secret)

    page = member.pages.get(copilot.address(resource=None))

    assert opened(copilot.redeem(form_of(page, "allow").send(allow=""))) == ["achats", "ventes"]
    assert "Achats, Ventes" in text_of(admin.pages.get("/admin/oauth/connection/?pipeline=achats"))
