"""The doubts that a draft's samples raise, and the answers that its declaration keeps."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.utils.translation import get_language

from apps.drafts.surveys import Findings
from hns import i18n
from hns.doubts import Doubt, Kind, Reading, word
from hns.doubts import doubt as new_doubt
from hns.manifest.tables import Table
from hns.survey.answers import answered, choices


@dataclass(frozen=True)
class Question:
    """With no `choices`, there is nothing to answer: the file must be looked at."""

    doubt: Doubt
    tables: tuple[str, ...]
    text: str
    choices: dict[str, str]
    answer: str | None

    @property
    def id(self) -> str:
        """Doubts that one answer settles, such as a table's hidden rows, are one question."""
        about = (self.tables, new_doubt(self.doubt["kind"], Reading.NONE, value=self.doubt["value"])["key"])
        return hashlib.sha256(repr(about).encode()).hexdigest()[:12]

    @property
    def is_open(self) -> bool:
        return bool(self.choices) and self.answer is None


def questions_of(findings: Findings, report: dict[str, Any]) -> list[Question]:
    """Those of the survey, which stay once answered and come even if the import fails, and those of the import."""
    tables = {name: table for name, table in findings.draft.manifest.tables.items() if not table.union}
    doubts = [(name, doubt) for name, found in findings.declared.items() for doubt in found.plan.doubts]
    doubts += [(doubt["table"], doubt) for doubt in report.get("doubts", ())]
    questions: dict[str, Question] = {}
    with i18n.speaking(get_language() or ""):
        for name, doubt in doubts:
            concerned = _concerned(name, doubt, tables)
            is_asked = any(each.is_open and each.doubt["key"] == doubt["key"] for each in questions.values())
            if concerned and (name or not is_asked):
                offered = choices(doubt)
                kept = (answer for answer in offered if all(_keeps(tables[each], doubt, answer) for each in concerned))
                # The reading taken so far is no part of the question.
                text = word(doubt, with_reading=not offered)
                question = Question(doubt, concerned, text, offered, next(kept, None))
                questions.setdefault(question.id, question)
    return list(questions.values())


def with_answer(tables: dict[str, Table], question: Question, answer: str) -> dict[str, Table]:
    return tables | {name: answered(tables[name], question.doubt, answer) for name in question.tables if name in tables}


def _concerned(name: str, doubt: Doubt, tables: dict[str, Table]) -> tuple[str, ...]:
    """Manual calculation is a workbook's, so its answer goes to each table of that file."""
    if doubt["kind"] == Kind.MANUAL_CALCULATION:
        return tuple(other for other, table in tables.items() if name not in tables or table.file == tables[name].file)
    if doubt["kind"] == Kind.BESIDE and name in tables:  # once its columns are left out, nothing remains to ask
        return (name,) if any(doubt["value"] in column.headers for column in tables[name].columns.values()) else ()
    return (name,) if name in tables else ()


def _keeps(table: Table, doubt: Doubt, answer: str) -> bool:
    def unordered(each: Table) -> Table:
        return each.model_copy(update={key: sorted(getattr(each, key)) for key in ("totals", "not_totals", "joined")})

    return unordered(answered(table, doubt, answer)) == unordered(table)
