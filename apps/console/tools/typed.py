"""A computed tool as it was typed: rows of texts, which may be unfinished or wrong and are kept all the same.

Each input is named by its path, such as `tool-steps-0-conditions-1-value`.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from apps.console.tools.labels import as_name
from hns.manifest.base import ValueType

ROOT = "tool"

Text = Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n").replace("\0", ""))]
Name = Annotated[str, AfterValidator(lambda text: as_name(text) or text.strip())]
# A form sends a list as a mapping of positions.
Rows = BeforeValidator(lambda rows: [rows[key] for key in sorted(rows, key=int)] if isinstance(rows, dict) else rows)


class Row(BaseModel):
    @property
    def is_blank(self) -> bool:
        return self == type(self)()


class Pair(Row):
    """A condition on a column, the value of a column when no row is found, or an argument of another tool."""

    name: Text = ""
    operator: Literal["=", "<>", "<", "<=", ">", ">="] = "="
    value: Text = ""


class TypedParameter(Row):
    name: Name = ""
    type: ValueType = "text"
    description: Text = ""
    unit: Text = ""
    min: Text = ""
    max: Text = ""
    choices: Text = ""  # one a line
    default: Text = ""
    optional: bool = False


class TypedStep(Row):
    kind: Literal["find", "formula", "check", "call"] = "formula"
    name: Name = ""

    table: Text = ""
    conditions: Annotated[list[Pair], Rows] = []
    choice: Literal["one", "highest", "lowest", "all"] = "one"
    by: Text = ""
    takes_first: bool = False
    goes_on: bool = False  # when no row is found
    otherwise: Annotated[list[Pair], Rows] = []

    formula: Text = ""
    message: Text = ""

    tool: Text = ""
    arguments: Annotated[list[Pair], Rows] = []
    each: Name = ""

    @property
    def is_ranked(self) -> bool:
        return self.choice in ("highest", "lowest")


class TypedResult(Row):
    name: Name = ""
    formula: Text = ""
    is_revealed: bool = False


class TypedTool(Row):
    language: str = Field(default="en", max_length=10)  # it settles whether 1,5 is one number or two
    name: Name = ""
    description: Text = ""
    withholds_notes: bool = False
    only_for: Text = ""
    parameters: Annotated[list[TypedParameter], Rows] = []
    steps: Annotated[list[TypedStep], Rows] = []
    results: Annotated[list[TypedResult], Rows] = []

    @classmethod
    def posted(cls, data: Mapping[str, Any]) -> Self:
        """Raises ValueError for what no page sends."""
        tree: dict[str, Any] = {}
        for path in data:
            *parents, leaf = path.split("-")
            if parents[:1] == [ROOT]:
                branch = tree
                for parent in parents[1:]:
                    if not isinstance(branch := branch.setdefault(parent, {}), dict):
                        raise ValueError(path)
                branch[leaf] = data[path]
        return cls.model_validate(tree)

    def rearrange(self, order: str) -> str:
        """Do as a button says, such as `add tool-steps find` or `up tool-steps-2`. Gives the path to look at next.

        Raises ValueError or LookupError for an order that no button gives.
        """
        verb, path, *kind = order.split()
        if verb == "add":
            rows, row_type = self._rows_at(path)
            rows.append(row_type.model_validate({"kind": kind[0], "conditions": [{}]} if kind else {}))
            return f"{path}-{len(rows) - 1}"
        path, _, number = path.rpartition("-")
        rows, position = self._rows_at(path)[0], int(number)
        row = rows.pop(position)
        if verb == "remove":
            return path
        position = min(max(position + {"up": -1, "down": 1}[verb], 0), len(rows))
        rows.insert(position, row)
        return f"{path}-{position}"

    def _rows_at(self, path: str) -> tuple[list[Any], type[Row]]:
        *step, name = path.split("-")[1:]
        owner: Row = self.steps[int(step[1])] if step else self
        if not isinstance(rows := vars(owner)[name], list):
            raise ValueError(path)
        return rows, get_args(type(owner).model_fields[name].annotation)[0]
