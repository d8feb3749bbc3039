"""A computed tool in sentences, for whoever approves it. They say every key of its declaration."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.console.captions import in_words
from apps.console.tools.labels import constant_as_shown, header_of, language, operator_words, type_words
from hns.declared.finding import split_condition
from hns.declared.package import Declared
from hns.declared.tables import Table
from hns.formulas.spelling import as_shown
from hns.manifest.tools import CallStep, CheckStep, ComputedTool, FindStep, FormulaStep, Parameter, Step


class Sentence(NamedTuple):
    name: str  # of the parameter, step or result that it is about
    text: SafeString
    change: str = ""  # "added" or "removed", beside an earlier version


def in_sentences(package: Declared, name: str, earlier: Declared | None = None) -> list[tuple[str, list[Sentence]]]:
    """Under their headings. Given the `earlier` version of a package that had this tool, they show what changed."""
    now = _sections(package, name)
    before = _sections(earlier, name) if earlier and name in earlier.tools else now
    compared = [(heading, list(_compared(before[heading], now[heading]))) for heading in now]
    return [(heading, sentences) for heading, sentences in compared if sentences]


def _compared(before: list[Sentence], now: list[Sentence]) -> Iterator[Sentence]:
    for change, old_start, old_end, start, end in SequenceMatcher(None, before, now).get_opcodes():
        if change == "equal":
            yield from now[start:end]
        else:
            yield from (each._replace(change="removed") for each in before[old_start:old_end])
            yield from (each._replace(change="added") for each in now[start:end])


def _sections(package: Declared, name: str) -> dict[str, list[Sentence]]:
    tool = package.manifest.tools[name]
    return {
        _("It asks for"): [Sentence(each, _joined(_parameter(wanted))) for each, wanted in tool.parameters.items()],
        _("It does"): [Sentence(step.name or "", _joined(_step(step, package.tables))) for step in tool.steps],
        _("It answers"): [
            Sentence(each, format_html("= {}", _formula(formula))) for each, formula in tool.returns.items()
        ],
        _("Note"): [Sentence("", text) for text in _remarks(tool)],
    }


def _parameter(parameter: Parameter) -> Iterator[SafeString]:
    unit = f" ({parameter.unit})" if parameter.unit else ""
    yield format_html("{}{}.", type_words()[parameter.type], unit)
    bounds = [(_("At least {value}."), parameter.min), (_("At most {value}."), parameter.max)]
    for sentence, value in [*bounds, (_("By default, {value}."), parameter.default)]:
        if value is not None:
            yield format_html(sentence, value=constant_as_shown(value))
    if parameter.choices:
        yield format_html(_("One of: {values}."), values=" | ".join(map(constant_as_shown, parameter.choices)))
    if parameter.optional:
        yield format_html("{}", _("It may be left out."))


def _step(step: Step, tables: Mapping[str, Table]) -> Iterator[SafeString]:
    match step:
        case FindStep():
            yield from _find(step, tables[step.find])
        case FormulaStep():
            yield format_html(_("Work out {formula}."), formula=_formula(step.formula))
        case CheckStep():
            sentence = _("Check that {formula}, or else stop and say “{message}”")
            yield format_html(sentence, formula=_formula(step.check), message=step.message)
        case CallStep():
            yield from _call(step)


def _find(step: FindStep, table: Table) -> Iterator[SafeString]:
    headers = {name: _bold(header_of(name, column.declared)) for name, column in table.columns.items()}
    conditions = [(headers[name], *split_condition(condition)) for name, condition in step.where.items()]
    where = format_html_join(
        format_html(" {} ", _("and")),
        "{} {} {}",
        (
            (header, operator_words(table.columns[name].kind)[operator], _formula(formula))
            for name, (header, operator, formula) in zip(step.where, conditions, strict=True)
        ),
    )
    if step.all:
        sentence = _("Find every row of {table} where {conditions}.") if where else _("Take every row of {table}.")
    else:
        sentence = _("Find the row of {table} where {conditions}.") if where else _("Take the row of {table}.")
    yield format_html(sentence, table=_bold(in_words(table.name)), conditions=where)
    if step.highest:
        yield format_html(_("Among several, take the one whose {column} is highest."), column=headers[step.highest])
    if step.lowest:
        yield format_html(_("Among several, take the one whose {column} is lowest."), column=headers[step.lowest])
    if step.ties == "first":
        yield format_html("{}", _("In a tie, take the first."))
    if step.otherwise:
        values = _pairs((headers[name], constant_as_shown(value)) for name, value in step.otherwise.items())
        yield format_html(_("If there is none, go on with {values}."), values=values)
    elif step.otherwise is not None:
        yield format_html("{}", _("If there is none, go on with an empty row."))


def _call(step: CallStep) -> Iterator[SafeString]:
    sentence = _("Call the tool {tool} for each line of {lines}.") if step.each else _("Call the tool {tool}.")
    yield format_html(sentence, tool=_bold(step.call), lines=_formula(step.each or ""))
    if step.arguments:
        values = _pairs((name, _formula(formula)) for name, formula in step.arguments.items())
        yield format_html(_("Give it {values}."), values=values)


def _remarks(tool: ComputedTool) -> Iterator[SafeString]:
    if tool.only_for:
        yield format_html(_("Only the audience {audience} may call it."), audience=_bold(tool.only_for))
    if tool.reveals:
        sentence = _("Everyone gets {results}, even when computed from a restricted column.")
        yield format_html(sentence, results=_bold(", ".join(tool.reveals)))
    if not tool.notes:
        yield format_html("{}", _("Agents do not get the titles and footnotes of its tables."))


def _formula(formula: str) -> SafeString:
    return format_html("<code>{}</code>", as_shown(formula, language()))


def _bold(text: str) -> SafeString:
    return format_html("<b>{}</b>", text)


def _pairs(pairs: Iterable[tuple[str, str]]) -> SafeString:
    return format_html_join(format_html(" {} ", _("and")), "{} = {}", pairs)


def _joined(sentences: Iterable[SafeString]) -> SafeString:
    return format_html_join(" ", "{}", ([sentence] for sentence in sentences))
