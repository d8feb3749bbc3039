import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

import hns
from apps.sandbox.replies import ToolSpec
from hns.calls import AUTHOR, Call, Trail
from hns.i18n import speaking
from hns.worker import wire
from hns.worker.failures import Mistake
from hns.worker.tools import Tool

CALL = Call("db", AUTHOR, Trail(), date.today())


class Board(enum.Enum):
    HALF = "demi-pension"
    FULL = "pension complète"


class Line(BaseModel):
    sku: str = Field(description="The reference.")
    quantity: int = Field(default=1, gt=0)
    note: str | None


class Category(BaseModel):
    title: str
    children: list["Category"] = []


class Pickup(BaseModel):
    kind: Literal["pickup"]
    shop: str


class Delivery(BaseModel):
    kind: Literal["delivery"]
    floor: int = 0


def taking(hint, **default):
    def tool(db: hns.Database, value):
        return value

    tool.__annotations__["value"] = hint
    tool.__defaults__ = tuple(default.values())
    return Tool(tool)


def published(tool):
    schema = ToolSpec(**tool.describe(AUTHOR)).input_schema  # which refuses any keyword outside the portable subset
    Draft202012Validator.check_schema(schema)
    return schema


@pytest.mark.parametrize(
    ("hint", "schema", "sent", "received"),
    [
        (Decimal, {"type": "number"}, 0.1, Decimal("0.1")),
        (Decimal | None, {"type": "number"}, "12.50", Decimal("12.50")),
        (Annotated[Decimal, Field(gt=0)], {"type": "number", "minimum": 0, "description": "(> 0)"}, 1, Decimal(1)),
        (Annotated[int, Field(gt=0, lt=10)], {"type": "integer", "minimum": 1, "maximum": 9}, "3", 3),
        (
            Annotated[int | None, Field(ge=1), "Nights."],
            {"type": "integer", "minimum": 1, "description": "Nights."},
            2,
            2,
        ),
        (date, {"type": "string", "format": "date"}, "2026-07-14", date(2026, 7, 14)),
        (datetime, {"type": "string", "format": "date-time"}, "2026-07-14T09:00", datetime(2026, 7, 14, 9)),
        (Board, {"type": "string", "enum": ["demi-pension", "pension complète"]}, "demi-pension", Board.HALF),
        (Literal["a"], {"type": "string", "enum": ["a"]}, "a", "a"),
        (Literal["a", "b", None], {"type": "string", "enum": ["a", "b"]}, "b", "b"),
        (int | str, {"type": "string"}, "A1", "A1"),
        (int | float, {"type": "number"}, 1.5, 1.5),
        (bool, {"type": "boolean"}, False, False),
        (Any, {"type": "string"}, [True], [True]),
        (list, {"type": "array", "items": {"type": "string"}}, ["a"], ["a"]),
        (set[int], {"type": "array", "items": {"type": "integer"}}, [1], {1}),
        (
            tuple[int, int],
            {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2},
            [1, 2],
            (1, 2),
        ),
        (
            dict[str, int],
            {"type": "object", "properties": {}, "description": 'Any keys; each value is {"type": "integer"}.'},
            {"A1": 2},
            {"A1": 2},
        ),
    ],
    ids=str,
)
def test_a_type_is_published_in_the_portable_subset_and_arrives_as_itself(hint, schema, sent, received):
    tool = taking(hint)
    assert published(tool)["properties"]["value"] == schema
    value = tool.run(CALL, {"value": sent})
    assert (value, type(value)) == (received, type(received))


def test_nested_models_are_inlined():
    assert published(taking(list[Line]))["properties"]["value"]["items"] == {
        "type": "object",
        "properties": {
            "sku": {"type": "string", "description": "The reference."},
            "quantity": {"type": "integer", "minimum": 1, "default": 1},
            "note": {"type": "string"},
        },
        "required": ["sku"],
    }


def test_a_model_that_contains_itself_is_published_and_fully_validated():
    tool = taking(Category)
    assert published(tool)["properties"]["value"]["properties"]["children"]["items"]["type"] == "object"
    assert tool.run(CALL, {"value": {"title": "a", "children": [{"title": "b"}]}}).children[0].title == "b"
    with pytest.raises(hns.Error, match=r"value.children\[0\].titel: Unknown argument"):
        tool.run(CALL, {"value": {"title": "a", "children": [{"title": "b", "titel": "c"}]}})


def test_a_union_of_models_is_published_as_one_object():
    tool = taking(Annotated[Pickup | Delivery, Field(discriminator="kind")])
    schema = published(tool)["properties"]["value"]
    assert (list(schema["properties"]), schema["required"]) == (["kind", "shop", "floor"], ["kind"])
    assert schema["properties"]["kind"]["enum"] == ["pickup", "delivery"]
    assert tool.run(CALL, {"value": {"kind": "delivery", "shop": None, "floor": None}}) == Delivery(kind="delivery")


def test_defaults_are_published_in_their_own_type():
    assert published(taking(Decimal, default=Decimal("5.5")))["properties"]["value"]["default"] == 5.5
    assert published(taking(str, default=None)) == {"type": "object", "properties": {"value": {"type": "string"}}}


def test_descriptions_come_from_fields_annotations_and_docstrings():
    def quote(
        a: Annotated[int, Field(description="A.")],
        b: Annotated[int, "B."],
        c: int,
        d: int,
        e: int = Field(1, description="E."),
    ):
        """A quote.

        Args:
            a: Overridden.
            c (int): C, over
                two lines.

        Returns the total.
        :param d: D.
        """

    tool = Tool(quote)
    descriptions = [each["description"] for each in published(tool)["properties"].values()]
    assert descriptions == ["A.", "B.", "C, over two lines.", "D.", "E."]
    assert tool.description == "A quote.\n\nReturns the total."


def order(db: "hns.Database", lines: list[Line], day: date | None, quantity: int = 1, schema: str = "", *, _x: int = 0):
    return [db, lines, day, quantity]


def test_null_or_nothing_stands_for_an_optional_argument_at_any_depth():
    arguments = {"lines": [{"sku": "A1", "quantity": None}], "quantity": None, "toolCallId": "call_1"}
    assert Tool(order).run(CALL, arguments) == ["db", [Line(sku="A1", note=None)], None, 1]
    assert published(Tool(order))["required"] == ["lines"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lines": [], "quantiy": 3}, "quantiy: Unknown argument. Did you mean quantity?"),
        ({"lines": [], "db": 3}, "db: Unknown argument. Expected: lines, day, quantity, schema, _x."),
        ({"lines": [], "p2": 3}, "p2: Unknown argument"),
        ({"lines": [{"sku": "A1", "qty": 3}]}, r"lines\[0\].qty: Unknown argument"),
        ({"lines": [{"sku": "A1", "quantity": 0}]}, r"lines\[0\].quantity: .*more than 0 \(received 0\)"),
        ({"lines": None}, r"lines: .*\(received null\)"),
        ({"quantity": 2.5}, "lines: This argument is required.\n- quantity: .*received 2.5"),
        ({"lines": [], "quantity": True}, "quantity: true or false is not expected"),
        ({"lines": [], "day": 0}, "day: Write it as ISO 8601"),
        ({"lines": [], "day": "14/07/2026"}, "day: .*14/07/2026"),
    ],
    ids=str,
)
def test_a_faulty_argument_is_named(arguments, message):
    with pytest.raises(hns.Error, match=message):
        Tool(order).run(CALL, arguments)


def test_a_faulty_value_is_explained_in_french():
    with speaking("fr"), pytest.raises(hns.Error, match=r"(?s)supérieure à 0.*Il faut une date.*nombre entier"):
        Tool(order).run(CALL, {"lines": [{"sku": "A1", "quantity": 0}], "day": "14/07/2026", "quantity": "deux"})


@pytest.mark.parametrize("hint", [float, Decimal])
@pytest.mark.parametrize("text", ["NaN", "Infinity"])
def test_what_is_not_a_number_is_refused(hint, text):
    with pytest.raises(hns.Error, match="finite"):
        taking(hint).run(CALL, {"value": text})


def test_a_tool_may_wear_another_decorator():
    @functools.cache
    def double(number: int):
        return number * 2

    assert Tool(double).run(CALL, {"number": 2}) == 4


def prixTotal(): ...  # noqa: N802
def séjour(): ...
def untyped(db, sku): ...
def variadic(**filters: str): ...
async def waiting(): ...
def reading(file: hns.File): ...
def odd(sku: str, rule: Callable[[], int]): ...
def taxed(rate: Literal[Decimal("5.5"), Decimal(20)]): ...
def misspelt(price: "Decimel"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (prixTotal, "cannot name a tool"),
        (séjour, "without accents"),
        (untyped, "Give sku a type"),
        (variadic, r"without \*args"),
        (waiting, "Remove async"),
        (reading, "Read it in a step"),
        (odd, "type of rule in odd"),
        (taxed, "type of rate in taxed"),
        (misspelt, "Decimel"),
        (Line, "go on a function"),
    ],
)
def test_a_function_that_cannot_be_a_tool_says_why(function, message):
    with pytest.raises(Mistake, match=message):
        Tool(function).describe(AUTHOR)


def test_results_are_exact_in_json():
    @dataclass
    class Total:
        amount: Decimal

    class Quote(BaseModel):
        total: Decimal
        board: Board

    result = {
        date(2026, 7, 14): (Decimal("37.50"), Decimal("100").normalize(), Total(Decimal("1E-7"))),
        2: Quote(total=Decimal("1E+2"), board=Board.HALF),
        "lazy": (number for number in {3}),
    }
    assert wire.decode(wire.encode(result)) == {
        "2026-07-14": ["37.50", "100", {"amount": "0.0000001"}],
        "2": {"total": "100", "board": "demi-pension"},
        "lazy": [3],
    }
