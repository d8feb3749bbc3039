"""An outside tool reads its arguments as a package's does: see tests/hns/worker/test_arguments.py."""

import pytest
from django.utils import translation

from apps.connectors.binding import bind
from apps.connectors.errors import NotSent
from apps.connectors.parameters import from_schema

OWNER = {"type": "object", "properties": {"id": {"type": "integer"}, "team": {"type": ["string", "null"]}}}
PROPERTIES = {
    "title": {"type": "string"},
    "count": {"type": "integer"},
    "due": {"type": "string", "format": "date"},
    "labels": {"type": "array", "items": {"type": "string"}},
    "owner": OWNER,
}


def sent(**given):
    parameters = from_schema({"properties": PROPERTIES, "required": ["title"]})
    bound = bind("create", parameters, given=given, secrets={}, arguments={}, context={})
    return {parameter.name: value for parameter, value in bound}


def test_the_habits_of_clients_are_allowed_for():
    assert sent(title="", count="", due="", labels='["a"]', sessionId="1f") == {"title": "", "labels": ["a"]}


def test_an_inner_null_or_an_unlisted_field_is_the_services_to_judge():
    assert sent(title="x", owner='{"id": "", "team": null, "colour": 3}')["owner"] == {"team": None, "colour": 3}


def test_every_fault_is_named_at_once_in_the_readers_language():
    with translation.override("fr"), pytest.raises(NotSent) as refusal:
        sent(titel="x", owner={"id": "one"})

    heading, *lines = str(refusal.value).splitlines()
    assert heading.startswith("Les arguments de create")
    assert [line.split(":")[0] for line in lines] == ["- titel", "- title", "- owner.id"]
