"""A request is written as its OpenAPI document asks."""

import json
from urllib.parse import unquote

import pytest

from tests.apps.connectors.test_activities import connect_to, upload

LIST = {"type": "array", "items": {"type": "string"}}
POINT = {"type": "object", "properties": {"x": {"type": "integer"}, "y": {"type": "integer"}}}
ANY_KEYS = {"type": "object"}
OWNED = {"properties": {"owner": {"type": "string", "nullable": True}, "title": {"type": "string"}, "tags": ANY_KEYS}}
FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def offer(settings, pipeline, service, admin, attach):
    """Import a document of one operation, and add it as the tool `act`. Gives the warnings."""

    def offer(path="/", **operation):
        service.answers["*"] = {}
        document = {"openapi": "3.0.3", "paths": {path: {"patch": {"operationId": "act", **operation}}}}
        imported = upload(admin, json.dumps(document).encode(), name="Shop").json()
        connect_to("Shop", settings, pipeline, service.url)
        attach("activity", connection="crm", activity="act")
        return imported["warnings"]

    return offer


def declared(name, schema, place="query", **options):
    return {"name": name, "in": place, "schema": schema, **options}


def test_each_style_is_written_its_way_or_else_left_out_with_a_warning(offer, service, member):
    warnings = offer(
        "/{at}",
        parameters=[
            declared("at", POINT, "path"),
            declared("X-Near", POINT, "header", explode=True),
            declared("pipes", LIST, style="pipeDelimited"),
            declared("spaces", LIST, style="spaceDelimited"),
            declared("each", LIST, style="pipeDelimited", explode=True),
            declared("flat", POINT, explode=False),
            declared("meta", ANY_KEYS, style="deepObject"),
            declared("filter", {"properties": {"near": POINT}}, style="deepObject", explode=True),
            {"name": "json", "in": "query", "content": {"application/json": {"schema": LIST}}},
            declared("anything", ANY_KEYS),
            declared("odd", LIST, style="matrix"),
        ],
    )
    point = {"x": 1, "y": 2}
    given = dict.fromkeys(["at", "X-Near", "flat", "filter_near"], point) | {"meta": {"k": ["v"]}}
    given |= {name: ["a", "b"] for name in ("pipes", "spaces", "each", "json")}

    assert member.call("act", **given).status_code == 200
    assert unquote(service.last.target).split("&") == [
        *("/x,1,y,2?pipes=a|b", "spaces=a b", "each=a", "each=b", "flat=x,1,y,2", "meta[k][0]=v"),
        *("filter[near][x]=1", "filter[near][y]=2", 'json=["a","b"]'),
    ]
    assert service.last.headers["x-near"] == "x=1,y=2"
    assert [warning.partition(" is left out")[0] for warning in warnings] == [
        *("PATCH /{at} › anything", "PATCH /{at} › odd")
    ]
    for wrong in ({"pipes": ["a|b"]}, {"spaces": ["a b"]}, {"meta": {"k][j": 1}}):
        assert "cannot hold one" in member.call("act", **given | wrong).json()["message"]
    assert len(service.received) == 1


def test_a_json_body_keeps_its_media_type_and_an_explicit_null(offer, service, agent):
    offer(requestBody={"content": {"application/merge-patch+json": {"schema": OWNED}}})

    agent.result("act", owner=None, title=None)
    assert (service.last.headers["content-type"], service.last.json) == (
        "application/merge-patch+json",
        {"owner": None},
    )
    agent.result("act", title="New")
    assert service.last.json == {"title": "New"}
    assert "null" in agent.tools()["act"].input_schema["properties"]["owner"]["description"]


def test_a_form_follows_its_encoding_and_writes_null_as_nothing(offer, service, member):
    offer(requestBody={"content": {FORM: {"schema": OWNED, "encoding": {"tags": {"style": "deepObject"}}}}})

    member.call("act", owner=None, tags={"size": "L"})

    assert unquote(service.last.body.decode()) == "owner=&tags[size]=L"
