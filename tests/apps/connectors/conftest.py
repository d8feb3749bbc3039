import pytest

from tests.support.agents import McpAgent
from tests.support.jira import Jira
from tests.support.models import llm  # noqa: F401
from tests.support.people import PIPELINE
from tests.support.services import Desk, Service, connect


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def crm(settings, pipeline, service):
    return connect(settings, pipeline, f"{service.url}/api", auth="bearer", secret="crm-token-1234")


@pytest.fixture
def attach(editor, pipeline):
    """Add a tool over REST, as the editor, who offers it to members unless `offer` is false."""

    def attach(kind="api", *, offer=True, **values):
        named = {"name": "order", "description": "An order."} if kind in ("api", "webhook") else {}
        named |= {"is_public": True} if offer else {}
        response = editor.post(f"{PIPELINE}/outside-tools/", kind=kind, **named | values)
        assert response.status_code == 201, response.json()
        return response.json()

    return attach


class Agent(McpAgent):
    def result(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert not answer.is_error, answer.content[0].text
        return answer.structured_content["result"]

    def error(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert answer.is_error, answer.structured_content
        return answer.content[0].text


@pytest.fixture
def agent(server, pipeline, member):
    return Agent(f"{server}/mcp/ventes", member.key)


@pytest.fixture
def desk(settings, pipeline):
    """An MCP server that is declared, and whose tools nobody has listed yet."""
    with Desk() as desk:
        desk.connection = connect(
            settings, pipeline, desk.url, "desk", kind="mcp", auth="header", header="X-Token", secret=desk.token
        )
        yield desk


@pytest.fixture
def jira(workers):
    with Jira() as jira:
        yield jira
