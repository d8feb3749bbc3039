"""What the parts of a manifest share."""

from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

AUDIENCE_NAME = r"^[a-z][a-z0-9_-]{0,47}$"

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,47}$")]
TableName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,40}$")]  # leaves room for "search_" in a tool's name
Audience = Annotated[str, Field(pattern=AUDIENCE_NAME)]
Label = Annotated[str, Field(max_length=500)]
Prose = Annotated[str, Field(max_length=2000)]
Formula = Annotated[str, Field(min_length=1, max_length=2000)]
Constant = bool | int | float | Label  # a date is written as text
ValueType = Literal["text", "number", "integer", "date", "datetime", "time", "yes_no"]

PYTHON_TYPES: dict[str, type] = {
    "text": str,
    "number": Decimal,
    "integer": int,
    "date": date,
    "datetime": datetime,
    "time": time,
    "yes_no": bool,
    "band": str,
    "codes": str,
}


class Declaration(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
    )

    def declared(self) -> dict[str, Any]:
        """As hns.toml would write it: JSON, without what is left to its default."""
        return self.model_dump(mode="json", exclude_defaults=True)
