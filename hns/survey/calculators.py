"""The calculators that a survey proposes."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from hns.calculators.book import Book
from hns.calculators.finder import Finder, Found
from hns.calculators.graph import Graph
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.proposals import calculator_of
from hns.errors import Error
from hns.file import File
from hns.i18n import gettext as _
from hns.manifest.calculators import Calculator
from hns.reader.places import column_of
from hns.survey import names
from hns.survey.plan import LeftOut, Nature, Survey, TablePlan
from hns.text import shorten
from hns.worker import open_file

MAX_CALCULATORS = 20
LINES = {"fr": "lignes"}


def name_for(text: str, fallback: str, taken: Collection[str]) -> str:
    return names.identifier(text.partition("(")[0] or text, fallback=fallback, taken=taken)


def add_calculators(survey: Survey, file: File, stem: str) -> None:
    """A table that holds a calculator's inputs or results would serve the last quote that was saved: it is left out."""

    def name(text: str, fallback: str, taken: Collection[str]) -> str:
        return name_for(LINES.get(survey.language, text) if text == "lines" else text, fallback, taken)

    labels = Labels(Book(file))
    for found in Finder(labels).calculators()[:MAX_CALCULATORS]:
        family = names.family(found.sheet)
        own = name_for(stem if family in names.UNNAMED_SHEETS else family, "calculator", survey.calculators)
        survey.calculators[own] = Calculator.model_validate(calculator_of(labels, found, name))
        varying = _varying(labels, found)
        for table in survey.included:
            if any(map(_extent(table).holds, varying)):
                table.include, table.note = False, _("It is part of a calculator.")
        sheets = {spot.sheet for spot in varying}
        survey.left_out = [
            each for each in survey.left_out if each.sheet not in sheets or each.nature == Nature.UNREADABLE
        ]
    for table in survey.included if survey.calculators else ():
        table.is_beside_calculator = True
        table.note = f"{_('It stands beside a calculator, and may hold your costs or margins.')} {table.note}".strip()


def proved(*, source: Path, survey: dict[str, Any], call_seconds: int) -> Any:
    """The survey, without the results that an import would refuse. It needs the engine's template."""
    from hns.calculators.planning import Planner

    plan = Survey.model_validate(survey)
    file = open_file(source, plan.file_name, plan.language)
    labels = Labels(Book(file))

    def refusal(calculator: Calculator) -> str:
        try:
            Planner(calculator, labels).prove(file.read_bytes(), plan.language, call_seconds)
        except Error as error:
            return shorten(error.message, 1000)
        return ""

    for name, calculator in list(plan.calculators.items()):
        if cause := refusal(calculator):
            alone = {key: calculator.model_copy(update={"outputs": {key: o}}) for key, o in calculator.outputs.items()}
            kept = {key: each.outputs[key] for key, each in alone.items() if len(alone) > 1 and not refusal(each)}
            plan.calculators[name] = calculator.model_copy(update={"outputs": kept})
            if not kept:
                del plan.calculators[name]
            message = _("Some results of the calculator are left out.") if kept else _("The calculator is left out.")
            plan.left_out.append(LeftOut(sheet="", nature=Nature.CALCULATOR, reason=f"{message} {cause}"))
    return plan.model_dump(mode="json")


def _varying(labels: Labels, found: Found) -> set[Spot]:
    lines = [Spot(form.rows.sheet, form.rows.top, column) for form in found.forms for column in form.given]
    inputs = [*found.inputs, *lines]
    return Graph(labels.book, map(Block, labels.book.sheets), inputs).after(inputs, surely=True)


def _extent(table: TablePlan) -> Block:
    columns = [column_of(column.letter) for column in table.columns if column.letter] or [0]
    last = table.header_row + table.row_count + len(table.skipped)
    return Block(table.sheet, table.header_row, min(columns), last, max(columns))
