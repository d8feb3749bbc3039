import json

from apps.core.actors import SYSTEM
from apps.datasets.nodes import change_node, create_node
from apps.pipelines.models import Call
from tests.support.node_pages import form_values
from tests.support.site import eventually

TRY = "/admin/datasets/node/try/ventes"

ECHO = '''
from datetime import date
from typing import Literal

from pydantic import BaseModel


class Line(BaseModel):
    sku: str
    discount: Decimal = Decimal(0)
    tags: list[str] = []


class Address(BaseModel):
    town: str
    items: int = 1


@hns.tool
def echo(
    db: hns.Database,
    lines: list[Line],
    day: date,
    speed: Literal["slow", "fast"] = "slow",
    gift: bool = True,
    address: Address | None = None,
    extra: dict[str, int] | None = None,
) -> dict:
    """Gives back what it understood."""
    return {"lines": lines, "day": day, "speed": speed, "gift": gift, "address": address, "extra": extra}
'''


def test_the_form_made_from_a_schema_sends_nested_objects_and_lists_without_a_script(editor, pipeline, release):
    create_node(actor=SYSTEM, pipeline=pipeline, package=release(extra=ECHO).package, slug="tarifs")

    def submit(page, typed):
        return editor.pages.post(f"{TRY}/echo/", form_values(page) | typed, headers={"Accept-Language": "fr"})

    page = editor.pages.get(f"{TRY}/echo/")
    page = submit(page, {"args/lines/0/sku": "dropped", "add": "args/lines"})
    page = submit(page, {"args/lines/1/sku": "A1", "args/lines/1/discount": "2,5", "add": "args/lines/1/tags"})
    page = submit(page, {"args/lines/1/tags/0": "red", "args/gift": "false", "remove": "args/lines/0"})
    assert "errorlist" not in page.text
    page = submit(page, {})
    assert list(page.context["form"].errors) == ["args/day"]
    assert "answer" not in page.context

    page = submit(page, {"args/day": "2027-07-01", "args/extra": '{"a": 1}'})
    understood = {
        "lines": [{"sku": "A1", "discount": "2.5", "tags": ["red"]}],
        "day": "2027-07-01",
        "speed": "slow",
        "gift": False,
        "address": None,
        "extra": {"a": 1},
    }
    assert page.context["answer"]["result"] == understood

    linked = understood | {"speed": "fast", "address": {"town": "Dax", "items": 2}, "extra": None}
    page = editor.pages.get(f"{TRY}/echo/", {"arguments": json.dumps(linked)})
    assert submit(page, {}).context["answer"]["result"] == linked


def test_raw_json_is_called_as_it_is_and_its_faults_are_named(editor, node):
    def call(text):
        return editor.pages.post(f"{TRY}/price/", {"json": text}).text

    assert "<dd>20.00</dd>" in call('{"sku": "A1", "quantity": 2}')
    assert eventually(Call.objects.first).door == "try"
    assert "No product has the reference Z9." in call('{"sku": "Z9"}')
    assert "This is not valid JSON" in call('{"sku": ')
    assert "This is not valid JSON" in call(r'{"sku": "\ud800"}')
    assert "must be a JSON object" in call("[1]")
    wrong = '{"sku": "A1", "quantity": "deux"}'
    french = editor.pages.post(f"{TRY}/price/", {"json": wrong}, headers={"Accept-Language": "fr"})
    assert "Il faut un nombre entier" in french.text
    assert "This must be a whole number" in call(wrong)


def test_any_tool_of_the_pipeline_can_be_tried_under_its_published_name_unless_it_is_hidden(editor, node):
    change_node(actor=SYSTEM, node=node, prefix="paris", hidden_tools=["price"], is_public=False)

    assert editor.pages.get(f"/admin/datasets/node/{node.pk}/try/").url == f"{TRY}/paris_references/"
    assert "<li>B2</li>" in editor.pages.post(f"{TRY}/paris_references/").text
    assert "Quote only prices" in editor.pages.post(f"{TRY}/data_status/").text
    assert editor.pages.post(f"{TRY}/paris_price/", {"args/sku": "A1"}).status_code == 404
