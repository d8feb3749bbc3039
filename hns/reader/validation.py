"""The model's own checks on converted values: constraints and validators."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from pydantic import ValidationError

from hns.database.loading import Batch
from hns.database.values import Stored, store, store_json
from hns.errors import Error, Problem
from hns.fields import Field, fields_of
from hns.reader.cells import Block, Origin
from hns.reader.columns import ColumnReader, explain
from hns.reader.values import show
from hns.rows import Row

R = TypeVar("R", bound=Row)

_HOOKS = ("__init__", "model_post_init", "__get_pydantic_core_schema__", "__getattribute__")
_HARMLESS_SETTINGS = {"defer_build", "frozen", "extra", "title"}


class Converted:
    """A block's values by field, and what is wrong with them so far."""

    def __init__(self, block: Block, readers: list[ColumnReader], problems: list[tuple[int, Problem]]) -> None:
        self.block = block
        self.readers = readers
        self.problems = problems  # by row number
        self.refused: dict[int, set[str]] = {}  # the fields at fault, by index
        self.values: dict[str, Sequence[Any]] = {}
        for reader in readers:
            name = reader.field.name
            self.values[name] = reader.read(block, partial(self.complain, name)) if block.numbers else []

    def complain(self, name: str, index: int, fault: Problem) -> None:
        self.refused.setdefault(index, set()).add(name)
        self.problems.append((self.block.numbers[index], fault))

    def blame(self, index: int, name: str, cause: str) -> None:
        """Put a fault on the field's cell, or on the row if it has none. A cell is blamed once."""
        if name not in self.refused.get(index, ()):
            place = self.block.cell(name, index) if name in self.block.strips else Origin(self.block, index)
            self.complain(name, index, place._problem(cause))

    def listed_problems(self) -> list[Problem]:
        """In reading order, and once each: a heading or a merged cell serves many rows."""
        ordered = sorted(self.problems, key=lambda found: (found[0], len(found[1]["cell"]), found[1]["cell"]))
        return list({tuple(fault.values()): fault for _number, fault in ordered}.values())

    def shown(self, index: int, name: str) -> str:
        return show(self.block.strips[name].values[index]) if name in self.block.strips else ""

    def takes_default(self, field: Field) -> bool:
        """Whether an empty value stands for the field's default rather than for None."""
        return field.has_default and (not field.optional or field.name not in self.block.strips)


def needs_rows(model: type[Row]) -> bool:
    """Whether the model has code or settings of its own, which only whole rows can go through."""
    decorators = model.__pydantic_decorators__
    own_classes = [parent for parent in model.__mro__ if parent not in Row.__mro__]
    return bool(
        decorators.field_validators
        or decorators.model_validators
        or decorators.validators
        or decorators.root_validators
        or model.model_config.keys() - _HARMLESS_SETTINGS
        or any(hook in vars(parent) for parent in own_classes for hook in _HOOKS)
        or any(
            field.info.default_factory or field.info.validate_default or field.has_code for field in fields_of(model)
        )
    )


def as_rows(model: type[R], converted: Converted) -> list[R]:
    """The rows that are right."""
    if converted.refused and not needs_rows(model):
        for reader in converted.readers:  # no row is made of a faulty line, but its other cells can be checked
            if reader.field.constrained:
                _validate(converted, reader)
    return list(_build(model, converted).values())


def _build(model: type[R], converted: Converted) -> dict[int, R]:
    fields = [reader.field for reader in converted.readers]
    names = [field.name for field in fields]
    columns = [reader.as_python(converted.values[reader.field.name]) for reader in converted.readers]
    defaulted = [field.name for field in fields if converted.takes_default(field)]
    rows = {}
    for index, values in enumerate(zip(*columns, strict=True)):
        if index in converted.refused:
            continue  # the model's own code must not see a row with a hole in it
        given = dict(zip(names, values, strict=True))
        for name in defaulted:
            if given[name] is None:
                del given[name]
        try:
            row = model.model_validate(given, by_alias=False, by_name=True)
        except ValidationError as error:
            for detail in error.errors(include_url=False):
                name = str(detail["loc"][0]) if detail["loc"] else ""
                converted.blame(index, name, explain(detail, converted.shown(index, name)))
        except Error as error:
            converted.blame(index, "", error.message)
        else:
            object.__setattr__(row, "_origin", Origin(converted.block, index))
            rows[index] = row
    for field in fields:
        if field.column.key:  # validators may have changed it
            converted.values[field.name] = [
                getattr(rows[index], field.name) if index in rows else value
                for index, value in enumerate(columns[names.index(field.name)])
            ]
    return rows


def as_stored(model: type[Row] | None, converted: Converted) -> Batch:
    """The block as the database takes it. With `model`, by way of whole rows."""
    if model is not None:
        rows = _build(model, converted)
        return [
            _store(converted, field, {index: getattr(row, field.name) for index, row in rows.items()})
            for field in fields_of(model)
        ]
    for reader in converted.readers:
        field = reader.field
        values = converted.values[field.name]
        if field.constrained or field.column.parse:
            values = _store(converted, field, _validate(converted, reader))
        if converted.takes_default(field) and field.info.default is not None and None in values:
            default = (store_json if field.kind is object else store)(field.info.default)
            values = [default if value is None else value for value in values]
        converted.values[field.name] = values
    return list(converted.values.values())


def _validate(converted: Converted, reader: ColumnReader) -> dict[int, Any]:
    field = reader.field
    may_be_none = field.optional or field.has_default
    values = reader.as_python(converted.values[field.name])
    given = {index: value for index, value in enumerate(values) if value is not None or not may_be_none}
    while True:  # the values that pass are still needed, to compare keys
        try:
            return dict(zip(given, reader.validator.validate_python(list(given.values())), strict=True))
        except ValidationError as error:
            indexes = list(given)
            for detail in error.errors(include_url=False):
                index = indexes[int(detail["loc"][0])]
                converted.blame(index, field.name, explain(detail, converted.shown(index, field.name)))
                given.pop(index, None)


def _store(converted: Converted, field: Field, values: dict[int, Any]) -> list[Stored]:
    stored: list[Stored] = [None] * len(converted.block.numbers)
    convert = store_json if field.kind is object else store
    for index, value in values.items():
        try:
            stored[index] = convert(value)
        except Error as error:
            converted.blame(index, field.name, error.message)
    return stored
