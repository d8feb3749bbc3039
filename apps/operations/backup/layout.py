from datetime import datetime
from typing import Any, Literal

from django.db import connection
from django.db.models import Model
from pydantic import BaseModel, Field

MANIFEST = "manifest.json"

# These belong to one place: a restored installation has its own key and storage, and people sign in again.
NOT_CARRIED = ("operations.installation", "sessions.session")


class Table(BaseModel):
    columns: list[str]
    rows: int
    # Logs name deleted objects by their number, which must not be given out again.
    last_id: int | None


class Manifest(BaseModel):
    format: Literal[1] = 1
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: list[str]
    secret_key: str = Field(repr=False, description="Empty if the key was HNS_SECRET_KEY, which its owner keeps.")

    @property
    def summary(self) -> str:
        return f"{sum(table.rows for table in self.tables.values())} rows and {len(self.files)} files"


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_entry(sha256: str) -> str:
    return f"files/{sha256}"


def columns_of(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.local_concrete_fields if not field.generated}


def last_id(model: type[Model]) -> int | None:
    if (field := model._meta.auto_field) is None:
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("select max(seq) from sqlite_sequence where name = %s", [model._meta.db_table])
        else:
            sequence = [connection.ops.quote_name(model._meta.db_table), field.column]
            cursor.execute("select pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", sequence)
        number: int | None = cursor.fetchone()[0]
    return number


def set_last_id(model: type[Model], number: int) -> None:
    assert model._meta.auto_field is not None
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("delete from sqlite_sequence where name = %s", [table])
            cursor.execute("insert into sqlite_sequence (name, seq) values (%s, %s)", [table, number])
        else:
            sequence = [connection.ops.quote_name(table), model._meta.auto_field.column]
            cursor.execute("select setval(pg_get_serial_sequence(%s, %s), %s)", [*sequence, number])
