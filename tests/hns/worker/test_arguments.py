"""What real clients send, as reported of them."""

from datetime import date
from decimal import Decimal
from typing import Any, Literal

import pytest
from pydantic import BaseModel

from hns.errors import Error
from hns.worker.arguments import validate
from hns.worker.schema import inlined


class Line(BaseModel):
    sku: str
    quantity: int = 1


class Order(BaseModel):
    count: int
    until: date | None
    lines: list[Line] = []
    first: Line | None = None
    discount: Decimal = Decimal(5)
    on: date | None = None
    is_urgent: bool = False
    colour: Literal["red", "blue"] = "red"
    remark: str = "none"
    codes: list[str] | str = []
    anything: Any = None
    action: str = ""


def read(**arguments):
    return validate("order", Order, inlined(Order.model_json_schema()), {"count": 1, **arguments})


def test_json_text_is_decoded_where_only_a_list_or_an_object_fits():
    order = read(lines=' ["{\\"sku\\": \\"A1\\"}", {"sku": "B2"}]', first='{"sku": "[1]"}')
    assert ([line.sku for line in order.lines], order.first.sku) == (["A1", "B2"], "[1]")

    order = read(remark="[1]", codes='["A1"]', anything="{}")
    assert (order.remark, order.codes, order.anything) == ("[1]", '["A1"]', "{}")


@pytest.mark.parametrize("text", ["[", "{}", "A1", "[NaN]", "[" * 5000, '[{"skuu": "A1"}]'], ids=lambda text: text[:9])
def test_text_that_is_not_the_declared_list_is_refused(text):
    with pytest.raises(Error, match="- lines"):
        read(lines=text)


def test_an_empty_text_leaves_out_an_optional_argument_that_is_not_a_text():
    blank = dict.fromkeys(["until", "lines", "first", "discount", "on", "is_urgent", "colour"], "")
    assert read(**blank) == read()
    assert read(lines=[{"sku": "", "quantity": ""}]).lines == [Line(sku="", quantity=1)]
    assert read(remark="").remark == ""
    with pytest.raises(Error, match="- count"):
        read(count="")


def test_what_n8n_adds_is_ignored_unless_it_is_declared():
    assert read(sessionId="1f", chatInput="Bonjour", action="sendMessage") == read(action="sendMessage")
    assert read(action="sendMessage").action == "sendMessage"
    with pytest.raises(Error, match=r"lines\[0\].sessionId: Unknown argument"):
        read(lines=[{"sku": "A1", "sessionId": "1f"}])
