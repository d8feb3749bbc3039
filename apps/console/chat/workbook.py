"""A batch's answers as a workbook: a row for each document, and for an extraction a column for each value."""

import io
import json
from typing import Any

from django.utils.translation import gettext as _

from apps.jobs.models import Job

COLUMN_WIDTH = 30
# Excel keeps fifteen digits, and would change the end of a long account number.
EXACT_BELOW = 10**15


def titled_answer(job: Job) -> dict[str, Any]:
    """An answer's values, under the titles that its schema gives them."""
    if not isinstance(job.answer, dict):
        return {} if job.answer is None else {_("Answer"): job.answer}
    described = (job.schema or {}).get("properties", {})
    titles = {name: each.get("title") for name, each in described.items() if isinstance(each, dict)}
    titled = {titles.get(name) or name: value for name, value in job.answer.items()}
    return titled if len(titled) == len(job.answer) else job.answer


def answers_workbook(jobs: list[Job]) -> io.BytesIO:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    answers = [titled_answer(job) for job in jobs]
    titles = list(dict.fromkeys(title for answer in answers for title in answer))
    rows: list[list[Any]] = [[_("Document"), *titles, _("Status"), _("Remarks")]]
    for job, answer in zip(jobs, answers, strict=True):
        rows.append([job.attachments.all()[0].name, *map(answer.get, titles), str(job.status.label), _remarks(job)])

    book = Workbook()
    sheet = book.worksheets[0]
    for row, values in enumerate(rows, start=1):
        for column, value in enumerate(map(_cell_value, values), start=1):
            if isinstance(value, str):
                # Left to itself, openpyxl takes "=…" for a formula.
                sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)).data_type = "s"
            else:
                sheet.cell(row, column, value)
    for column in range(1, len(rows[0]) + 1):
        sheet.cell(1, column).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = COLUMN_WIDTH
    sheet.freeze_panes = "A2"

    content = io.BytesIO()
    book.save(content)
    content.seek(0)
    return content


def _remarks(job: Job) -> str:
    remarks = [str(notice) for notice in job.notices]
    if job.unverified:
        remarks.append(_("Figures to check: %(figures)s.") % {"figures": " · ".join(job.unverified)})
    return str(job.message or job.withheld or " ".join(remarks))


def _cell_value(value: Any) -> Any:
    is_text = isinstance(value, list | dict) or (isinstance(value, int) and abs(value) >= EXACT_BELOW)
    return json.dumps(value, ensure_ascii=False) if is_text else value
