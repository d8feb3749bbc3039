"""Declared parameters, as the type annotations that arguments are checked against."""

from collections.abc import Mapping
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from hns.errors import Error
from hns.formulas import numbers
from hns.formulas.operators import as_text
from hns.formulas.terms import MOMENTS, NUMBERS, kind_name
from hns.i18n import gettext as _
from hns.manifest.base import PYTHON_TYPES
from hns.manifest.tools import Parameter
from hns.text import fold

_LIMIT = 10**15


def value_type(kind: str) -> Any:
    """A code may arrive as a number; a band is asked for by a number, or by its own words."""
    if kind in ("text", "codes"):
        return Annotated[str, Field(coerce_numbers_to_str=True)]
    if kind == "band":
        return Annotated[Annotated[Decimal, AfterValidator(_bounded)] | str, Field(union_mode="left_to_right")]
    if kind in NUMBERS:
        return Annotated[PYTHON_TYPES[kind], AfterValidator(_bounded)]
    return Annotated[PYTHON_TYPES[kind], AfterValidator(_local)] if kind in MOMENTS else PYTHON_TYPES[kind]


def constant(value: Any, kind: str) -> Any:
    """A value written in hns.toml, as one of its kind."""
    try:
        if (kind == "yes_no") == isinstance(value, bool) and (kind not in MOMENTS or isinstance(value, str)):
            return TypeAdapter(value_type(kind)).validate_python(value)
    except ValidationError:
        pass
    message = _("“%(value)s” is not %(kind)s.")
    raise Error(message % {"value": value, "kind": kind_name(kind if kind not in ("band", "codes") else "text")})


def described(annotation: Any, description: str, unit: str = "") -> Any:
    text = f"{description} ({unit})" if description and unit else description or unit
    return Annotated[annotation, Field(description=text)] if text else annotation


def record_of(fields: Mapping[str, Any]) -> Any:
    """An object with these fields, each an annotation or a pair of one and its default. It arrives as a dict."""
    annotations = {
        name: NotRequired[Annotated[field[0], Field(default=field[1])]] if isinstance(field, tuple) else field
        for name, field in fields.items()
    }
    return TypedDict("Record", annotations)  # type: ignore[operator]


class Input:
    """One parameter of a computed tool. Making it raises hns.Error if its bounds, choices and default disagree."""

    def __init__(self, name: str, declared: Parameter) -> None:
        self.name, self.declared, self.kind = name, declared, declared.type
        bounds = (declared.min, declared.max)
        if bounds != (None, None) and self.kind not in (*NUMBERS, *MOMENTS):
            raise Error(_("Only numbers, dates and times have a min or a max."))
        self.min, self.max = (None if bound is None else constant(bound, self.kind) for bound in bounds)
        self.choices = [constant(choice, self.kind) for choice in declared.choices]
        self.default = None if declared.default is None else self.checked(constant(declared.default, self.kind))
        self.is_required = self.default is None and not declared.optional

    def checked(self, value: Any) -> Any:
        """Whether it comes from an agent or from another tool."""
        value = numbers.whole(value) if self.kind == "integer" else value
        names = {"name": self.name, "value": as_text(value)}
        if self.min is not None and value < self.min:
            raise Error(_("%(name)s is %(value)s, and must be at least %(limit)s.") % (names | {"limit": self.min}))
        if self.max is not None and value > self.max:
            raise Error(_("%(name)s is %(value)s, and must be at most %(limit)s.") % (names | {"limit": self.max}))
        if self.choices and (value := _spelt_as(self.choices, value)) not in self.choices:
            listed = ", ".join(map(as_text, self.choices))
            raise Error(_("%(name)s is %(value)s, and must be one of: %(choices)s.") % (names | {"choices": listed}))
        return value

    def field(self) -> Any:
        annotation = value_type(self.kind)
        if self.choices and self.kind in ("text", "integer"):
            annotation = Annotated[Literal[*self.choices], BeforeValidator(partial(_spelt_as, self.choices))]
        elif self.kind in NUMBERS:
            bounds = Field(ge=self.min, le=self.max)
            annotation = Annotated[PYTHON_TYPES[self.kind], bounds, AfterValidator(_bounded)]
        description = self.declared.description
        if self.choices and self.kind not in ("text", "integer"):
            description = f"{description} [{' | '.join(map(as_text, self.choices))}]".strip()
        annotation = described(annotation, description, self.declared.unit)
        return annotation if self.is_required else (annotation, self.default)


def _spelt_as(choices: list[Any], value: Any) -> Any:
    if value in choices or not isinstance(value, str | int):
        return value
    return next((choice for choice in choices if fold(str(choice)) == fold(str(value).strip())), value)


def _bounded(number: Decimal | int) -> Decimal | int:
    if not -_LIMIT < number < _LIMIT or int(Decimal(number).as_tuple().exponent) < -30:
        raise ValueError(_("A number or a date is out of range."))
    return number


def _local(moment: Any) -> Any:
    """A spreadsheet's times have no zone: they are the installation's."""
    if isinstance(moment, time) and moment.tzinfo:
        raise ValueError(_("Give the time without a zone."))
    return moment.astimezone().replace(tzinfo=None) if isinstance(moment, datetime) and moment.tzinfo else moment
