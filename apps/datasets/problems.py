"""A failed import's faulty cells, as a workbook for the file's owner to work through."""

import io

from django.utils.translation import gettext as _

from apps.datasets.models import Import

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

WIDTHS = {"sheet": 20, "cell": 10, "column": 24, "value": 30, "cause": 100}


def problems_workbook(run: Import) -> io.BytesIO:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = _("Errors")
    sheet.append([_("Sheet"), _("Cell"), _("Column"), _("Value"), _("Cause")])
    for letter, width in zip("ABCDE", WIDTHS.values(), strict=True):
        sheet[f"{letter}1"].font = Font(bold=True)
        sheet.column_dimensions[letter].width = width
    for row, problem in enumerate(run.worded_problems, start=2):
        for column, name in enumerate(WIDTHS, start=1):
            cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", problem.get(name, "")))
            # Left to itself, openpyxl takes "=…" for a formula and "#N/A" for an error.
            cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions

    content = io.BytesIO()
    book.save(content)
    content.seek(0)
    return content
