"""Reading a log outside its page: filtered over REST, and as a workbook."""

import tempfile
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone
from django.utils.text import capfirst
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from apps.core import api
from apps.core.errors import Refused
from apps.core.notes import Note, note

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MAX_ROWS = 50_000
# Excel's own limit.
MAX_CELL_LENGTH = 32_767
COLUMN_WIDTH = 22


def export(log: QuerySet[Any]) -> FileResponse:
    """The model's `EXPORTED` fields. A workbook, since Excel reads "=…" in a CSV file as a formula and 007 as 7."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    if log[MAX_ROWS : MAX_ROWS + 1].exists():
        raise Refused(note("An export holds %(limit)s lines at most. Choose a shorter period.", limit=MAX_ROWS))
    names: Sequence[str] = log.model.EXPORTED
    fields = [log.model._meta.get_field(name.partition("__")[0]) for name in names]
    zone = f" ({timezone.get_current_timezone_name()})"
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for column in range(1, len(names) + 1):
        sheet.column_dimensions[get_column_letter(column)].width = COLUMN_WIDTH
    sheet.append([f"{capfirst(field.verbose_name)}{zone if field.name == 'at' else ''}" for field in fields])
    for row in log.prefetch_related(None).values_list(*names)[:MAX_ROWS].iterator():
        sheet.append([_cell(sheet, value) for value in row])
    content = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    book.save(content)
    content.seek(0)
    name = f"{log.model._meta.verbose_name_plural} {timezone.localdate()}.xlsx"
    return FileResponse(content, as_attachment=True, filename=name, content_type=XLSX)


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if isinstance(value, datetime):
        return timezone.make_naive(value)
    if not isinstance(value, str | Note):
        return value
    text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    cell = WriteOnlyCell(sheet, text if len(text) <= MAX_CELL_LENGTH else text[: MAX_CELL_LENGTH - 1] + "…")
    cell.data_type = "s"  # left to itself, openpyxl takes "=…" for a formula
    return cell if text else None


class Filters(api.Strict):
    """Each field's source is the look-up that it stands for."""

    since = serializers.DateTimeField(source="at__gte", required=False, help_text="A date, or a date and a time.")
    before = serializers.DateTimeField(source="at__lt", required=False, help_text="This moment is left out.")


class LogViewSet(mixins.ListModelMixin, api.ViewSet):
    filters: ClassVar[type[Filters]]

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        asked = {name: value for name, value in self.request.query_params.items() if name != "cursor"}
        filters = self.filters(data=asked)
        filters.is_valid(raise_exception=True)
        return queryset.filter(**filters.validated_data)

    @action(detail=False)
    def export(self, request: Request, **kwargs: str) -> FileResponse:
        """The same lines, as a workbook."""
        return export(self.filter_queryset(self.get_queryset()))


def described_with(filters: type[Filters]) -> Any:
    """A decorator that tells the OpenAPI document about a `LogViewSet`."""
    return extend_schema_view(
        list=extend_schema(parameters=[filters]),
        export=extend_schema(parameters=[filters], responses={(200, XLSX): bytes}),
    )
