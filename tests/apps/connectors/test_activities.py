import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.connectors.models import Activity, Connector
from tests.support.jira import ACCOUNT, API
from tests.support.people import PIPELINE
from tests.support.services import Answer, connect

TOOLS = f"{PIPELINE}/outside-tools/"
CREATE = f"{TOOLS}jira_create_issue/"

SHOP = """
openapi: 3.0.3
info: {title: Boutique}
paths:
  /orders/{order-id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    put:
      operationId: updateOrder
      summary: Modifier une commande
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [NO, FR, 010]}}
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: Authorization, in: header, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  /photos:
    post: {requestBody: {content: {image/png: {}}}}
components:
  parameters:
    Id: {name: order-id, in: path, schema: {type: integer}}
  schemas:
    Order:
      allOf:
        - {properties: {id: {type: integer, readOnly: true}, parent: {$ref: "#/components/schemas/Order"}}}
        - {required: [total], properties: {total: {type: number, minimum: 0}, extra: {$ref: "SERVICE/extra.json"}}}
"""


def upload(admin, content, **values):
    return admin.api.post("/api/connectors/", {"file": SimpleUploadedFile("api.yaml", content), **values})


def connect_to(connector, settings, pipeline, url, **values):
    return connect(settings, pipeline, url, kind="connector", connector=Connector.objects.get(name=connector), **values)


def test_this_products_own_schema_gives_working_activities(server, settings, pipeline, admin, editor, attach, agent):
    imported = upload(admin, admin.get("schema/").content).json()
    assert imported["name"] == "HNS"
    connect_to("HNS", settings, pipeline, server, auth="bearer", secret=admin.key)
    by_call = {(activity.method, activity.path): activity.name for activity in Activity.objects.all()}
    attach("activity", connection="crm", activity=by_call["POST", "/api/teams/"], name="add_team")
    attach(
        "activity", connection="crm", activity=by_call["GET", "/api/teams/"], name="teams", selector="results[].name"
    )
    attach("activity", connection="crm", activity=by_call["GET", "/api/pipelines/{pipeline}/"], name="pipeline")

    assert agent.result("add_team", name="Achats")["name"] == "Achats"
    assert agent.result("teams") == ["Achats", "Ventes"]
    assert agent.result("pipeline", pipeline="ventes")["name"] == "Ventes"
    assert "HTTP 400" in agent.error("add_team", name="Achats")
    assert "HTTP 404" in agent.error("pipeline", pipeline="nothing")
    found = editor.get("activities/?connector=HNS&search=TEAMS+create").json()["results"]
    assert by_call["POST", "/api/teams/"] in [activity["name"] for activity in found]


def test_a_yaml_document_becomes_requests_and_no_remote_reference_is_fetched(
    settings, pipeline, service, admin, attach, member
):
    connect(settings, pipeline, service.url, "allowed")
    imported = upload(admin, SHOP.replace("SERVICE", service.url).encode("utf-8-sig")).json()
    assert (imported["activities"], service.received) == (1, [])
    assert "extra.json is not in the document, and was not fetched" in imported["warnings"][0]
    assert "POST /photos is left out" in imported["warnings"][1]

    connect_to("Boutique", settings, pipeline, service.url)
    tool = attach("activity", connection="crm", activity="update_order")
    assert [parameter["name"] for parameter in tool["parameters"]] == [
        *("order-id", "country", "tags", "parent", "total", "extra")
    ]
    service.answers["*"] = Answer(status=204)
    given = {"order-id": 7, "country": "NO", "tags": ["a", "b"], "total": 2.5, "parent": {"total": 1}, "extra": [1]}
    assert member.call("update_order", **given).json() == {"result": {"status": 204}}
    assert (service.last.method, service.last.target) == ("PUT", "/orders/7?country=NO&tags=a%2Cb")
    assert service.last.json == {"total": 2.5, "parent": {"total": 1}, "extra": [1]}
    assert "- parent.total: " in member.call("update_order", **given | {"parent": {"total": -1}}).json()["message"]
    assert len(service.received) == 1

    newer = SHOP.replace("updateOrder", "changeOrder").encode()
    assert "already a connector named Boutique" in upload(admin, newer).json()["message"]
    form = {"file": SimpleUploadedFile("api.yaml", newer), "name": "Boutique"}
    assert "already a connector named Boutique" in admin.pages.post("/admin/connectors/connector/add/", form).text
    assert Activity.objects.get(connector__name="Boutique").name == "update_order"
    upload(admin, newer, replace=True)
    assert [activity.name for activity in Activity.objects.filter(connector__name="Boutique")] == ["change_order"]
    assert member.call("update_order", **given).status_code == 200
    assert "it is used by" in admin.delete("connectors/Boutique/").json()["message"]


def test_only_the_document_lets_a_path_field_hold_a_slash(settings, pipeline, service, admin, editor, attach, member):
    file = {"name": "file", "in": "path", "allowReserved": True}
    paths = {"/{shelf}/{file}": {"get": {"operationId": "read", "parameters": [file]}}}
    upload(admin, json.dumps({"openapi": "3.1.0", "paths": paths}).encode(), name="Files")
    connect_to("Files", settings, pipeline, service.url)
    attach("activity", connection="crm", activity="read")
    service.answers["*"] = {}

    fixed = {"source": "fixed", "value": "1/payroll"}
    for setting in ({"allows_slash": True}, fixed, {**fixed, "secret": True}):
        response = editor.patch(f"{TOOLS}read/", parameters=[{"name": "shelf", **setting}])
        assert (response.status_code, "slash" in response.json()["message"]) == (400, True)
    assert member.call("read", shelf="1", file="a/b").status_code == 200
    assert service.last.path == "/1/a%2Fb"


def test_two_thousand_operations_with_recursive_references_import_and_stay_small(admin):
    def reference(number):
        return {"$ref": f"#/components/schemas/Thing{number % 500}"}

    def thing(number):
        links = {f"link{step}": reference(number + step) for step in range(6)}
        return {
            "properties": {"name": {"type": "string"}, "all": {"type": "array", "items": reference(number)}, **links}
        }

    def operation(number):
        return {"post": {"requestBody": {"content": {"application/json": {"schema": reference(number)}}}}}

    document = {
        "openapi": "3.1.0",
        "paths": {f"/things/{number}": operation(number) for number in range(2000)},
        "components": {"schemas": {f"Thing{number}": thing(number) for number in range(500)}},
    }
    imported = upload(admin, json.dumps(document).encode(), name="Large").json()

    assert (imported["activities"], imported["warnings"]) == (2000, [])
    last = Activity.objects.last().parameters
    assert last[2]["schema"]["properties"]["name"] == {"type": "string"}
    assert len(json.dumps(last)) < 20_000


def test_a_file_that_is_no_usable_document_is_refused_with_the_cause(admin, settings):
    settings.HNS_MAX_OPENAPI_MB = 1
    for content, words in [
        (b"", "not an OpenAPI 3 document"),
        (b"\x89PNG\0", "neither JSON nor YAML"),
        (b"a: [1", "neither JSON nor YAML"),
        (b'{"swagger": "2.0"}', "Swagger 2"),
        (b"openapi: 3.0.0\npaths: 5", "no operation"),
        (b"openapi: 3.0.0\npaths: {/a: {get: {}}}", "name"),
        (b"- " * 5000, "nested too deeply"),
        (b" " * 2**20 + b"{}", "HNS_MAX_OPENAPI_MB"),
    ]:
        response = upload(admin, content)
        assert (response.status_code, words in str(response.json())) == (400, True), (words, response.json())


@pytest.fixture
def atlassian(jira, settings, pipeline):
    return connect_to("Jira Cloud", settings, pipeline, jira.url, name="jira", **ACCOUNT)


def test_jira_issues_are_searched_and_read(atlassian, jira, admin, attach, agent):
    assert admin.post("connections/jira/test/").json() == {"ok": True, "message": "The connection works."}
    attach("activity", connection="jira", activity="jira_search_issues")
    attach("activity", connection="jira", activity="jira_read_issue", name="ticket", description="Un ticket.")

    found = agent.result("jira_search_issues", jql="project = OPS", max_results=5)
    assert (found["issues"][0]["status"], found["next_page_token"]) == ("Open", "page-2")
    assert (jira.last.query["jql"], jira.last.query["maxResults"]) == (["project = OPS"], ["5"])
    assert agent.result("ticket", key="OPS-12")["comments"][0]["text"] == "Still burning."
    assert "Issue does not exist" in agent.error("ticket", key="OPS-99")


def test_cascading_fields_are_set_by_the_editor_and_decide_the_schema(atlassian, jira, editor, attach, agent):
    def choose(**values):
        return editor.patch(
            CREATE, parameters=[{"name": name, "value": value} for name, value in values.items()]
        ).json()

    tool = attach("activity", connection="jira", activity="jira_create_issue")
    assert tool["parameters"][0]["choices"] == {"OPS": "Ops (OPS)", "HR": "People (HR)"}
    assert "must be set first: project, issue_type" in tool["problem"]
    assert "jira_create_issue" not in agent.tools()
    assert (
        "decides which other"
        in editor.patch(CREATE, parameters=[{"name": "project", "source": "model"}]).json()["message"]
    )
    assert "Choose among: Ops (OPS)" in choose(project="NOPE")["message"]

    assert choose(project="OPS", issue_type="Bug")["problem"] == ""
    schema = agent.tools()["jira_create_issue"].input_schema
    assert (list(schema["properties"]), schema["required"]) == (
        ["summary", "gravite", "components"],
        ["summary", "gravite"],
    )
    assert schema["properties"]["gravite"]["enum"] == ["High", "Low"]
    assert agent.result("jira_create_issue", summary="Feu", gravite="High", components=["Web"])["key"] == "OPS-13"
    assert jira.last.json["fields"] == {
        "project": {"key": "OPS"},
        "issuetype": {"id": "1"},
        "summary": "Feu",
        "customfield_10050": {"value": "High"},
        "components": [{"name": "Web"}],
    }
    assert "project: Unknown argument" in agent.error("jira_create_issue", summary="x", gravite="Low", project="HR")

    choose(issue_type="2")
    assert list(agent.tools()["jira_create_issue"].input_schema["properties"]) == ["summary", "duedate"]
    assert "must be set first: issue_type" in choose(project="HR")["problem"]
    jira.stop()
    assert "could not be fetched" in choose(project="OPS")["message"]


def test_a_fixed_field_stays_fixed_when_the_issue_type_goes_and_comes_back(atlassian, jira, editor, attach, member):
    def choose(kind, *settings):
        return editor.patch(CREATE, parameters=[{"name": "issue_type", "value": kind}, *settings]).json()

    cascade = [{"name": "project", "value": "OPS"}, {"name": "issue_type", "value": "Bug"}]
    fixed = {"name": "gravite", "source": "fixed", "value": "Low"}
    attach("activity", connection="jira", activity="jira_create_issue", parameters=[*cascade, fixed])

    assert [choose(kind)["problem"] for kind in ("Task", "Bug")] == ["", ""]
    assert "gravite: Unknown argument" in member.call("jira_create_issue", summary="x", gravite="High").text
    member.call("jira_create_issue", summary="Feu")
    assert jira.last.json["fields"]["customfield_10050"] == {"value": "Low"}

    # Another field of the same title. The form sends its setting again along with the next change of type.
    namesake = {"fieldId": "customfield_7", "name": "Gravité", "schema": {"type": "string"}}
    jira.answers[f"{API}/issue/createmeta/OPS/issuetypes/2"] = {"fields": [namesake]}
    assert "must be set first: gravite" in choose("Task")["problem"]
    choose("Task", opened := {"name": "gravite", "source": "model"})
    assert [each["value"] for each in choose("Bug", opened)["parameters"] if each["name"] == "gravite"] == ["Low"]


@pytest.mark.parametrize("status", [200, 404])
def test_an_expired_jira_token_is_not_taken_for_no_issues(atlassian, jira, admin, attach, agent, status):
    attach("activity", connection="jira", activity="jira_search_issues")
    jira.answers = {"*": Answer({"issues": []}, status, {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"})}

    assert "credentials, which may have expired" in agent.error("jira_search_issues", jql="project = OPS")
    assert admin.post("connections/jira/test/").json()["ok"] is False


def test_an_editor_asks_for_a_connection_and_is_told_when_it_is_granted(
    jira, settings, pipeline, admin, editor, attach
):
    assert "no connection yet" in attach("activity", connector="Jira Cloud", activity="jira_read_issue")["problem"]
    editor.post(f"{PIPELINE}/connection-requests/", connector="Jira Cloud", message="Pour le support.")
    assert "Jira Cloud. Pour le support." in str(admin.user.notifications.get().message)

    connect_to("Jira Cloud", settings, pipeline, jira.url, pipelines=[], **ACCOUNT)
    assert editor.patch(f"{TOOLS}jira_read_issue/", connection="crm").status_code == 400
    admin.patch("connections/crm/", pipelines=["ventes"])
    assert str(editor.user.notifications.get().subject) == "Ventes can now use crm"
    assert editor.patch(f"{TOOLS}jira_read_issue/", connection="crm").json()["problem"] == ""
    # It was granted for the connector's activities, and for no request of the editor's own making.
    assert "right kind" in editor.post(TOOLS, kind="api", name="a", description="a", connection="crm").json()["message"]
