"""What an input may be: the validation of its cell, and the bounds and choices of hns.toml."""

import operator
import re
from collections.abc import Callable
from datetime import date
from difflib import get_close_matches

from hns.calculators.book import Book
from hns.calculators.places import COLUMNS, Spot
from hns.calculators.plan import Plain, Rule
from hns.calculators.syntax import shifted
from hns.calculators.values import Kind, Value, plain
from hns.i18n import gettext as _
from hns.text import fold

Evaluate = Callable[[Spot, str], list[Value]]
LISTED_CHOICES = 20
TESTS: dict[str, Callable[..., bool]] = {
    "between": lambda value, low, high: low <= value <= high,
    "notBetween": lambda value, low, high: not low <= value <= high,
    "equal": operator.eq,
    "notEqual": operator.ne,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
}


def rule_at(book: Book, spot: Spot) -> Rule | None:
    for blocks, kind, test, formulas, message in book.validations:
        if formulas and kind != "none" and any(block.holds(spot) for block in blocks):
            if kind == "list" and re.fullmatch(r'"([^"]|"")*"', formulas[0]):
                items = [item.strip() for item in formulas[0][1:-1].replace('""', '"').split(",") if item.strip()]
                return Rule(type=kind, values=[each if book[spot].format == "@" else as_typed(each) for each in items])
            down, right = spot.row - blocks[0].top, spot.column - blocks[0].left
            needed = formulas[: 2 if kind not in ("list", "custom") and "etween" in test else 1]
            return Rule(type=kind, operator=test, formulas=[shifted(f, down, right) for f in needed], message=message)
    return None


def as_typed(text: str) -> Plain:
    """What Excel makes of a text that is typed into a cell."""
    if number := re.fullmatch(r"(-?\d{1,15}(?:\.\d+)?) ?(%?)", text, re.ASCII):
        return float(f"{number[1]}e-2" if number[2] else number[1])
    return {"TRUE": True, "FALSE": False}.get(text.upper(), text)


def settled(rule: Rule, spot: Spot, evaluate: Evaluate, down: int = 0) -> Rule:
    """With the values that its formulas have now, for the cell that many rows below the first."""
    if not rule.formulas:
        return rule
    spot, formulas = spot.moved(down), [shifted(formula, down, 0) for formula in rule.formulas]
    if rule.type == "list":  # without the empty cells of a whole column, and where it has room to spill
        found = evaluate(spot._replace(column=COLUMNS - 1), f"TOCOL({formulas[0]},3)")
    else:
        found = [evaluate(spot, formula)[0] for formula in formulas]
    values = [value for value in found if isinstance(value, Plain) and value != ""]
    unique = list(dict.fromkeys(values)) if rule.type == "list" else values
    return rule.model_copy(update={"values": unique, "formulas": []})


def chosen(rule: Rule, value: Plain, epoch: date) -> Plain:
    """The choice as the workbook spells it, if this text can be only one."""
    if rule.type != "list" or not isinstance(value, str) or value in rule.values:
        return value
    wanted = fold(value.strip())
    alike = [choice for choice in rule.values if fold(plain(choice, None, epoch).strip()) == wanted]
    return alike[0] if len(alike) == 1 else value


def expectation(rule: Rule, value: Plain, kind: Kind | None, epoch: date) -> str:
    """What to give instead, or "" if the settled rule takes this value."""
    if rule.type == "custom":
        return "" if any(rule.values) else rule.message or _("The cell's validation refuses it.")
    if rule.type == "list":
        return "" if _is_among(value, rule.values) else _choices(rule, value, kind, epoch)
    bounds = [bound for bound in rule.values if isinstance(bound, float)]
    measured = float(len(plain(value, None, epoch))) if rule.type == "textLength" else value
    measured = float(len(value)) if rule.type == "textLength" and isinstance(value, str) else measured
    if not isinstance(measured, float) or (rule.type == "whole" and not measured.is_integer()):
        return _("Give a whole number.") if rule.type == "whole" else _("Give a number.")
    # As in Excel, a bound that is an empty cell bounds nothing.
    if len(bounds) != (2 if "etween" in rule.operator else 1) or TESTS[rule.operator](measured, *bounds):
        return ""
    shown = [plain(bound, None if rule.type == "textLength" else kind, epoch) for bound in bounds]
    condition = _conditions()[rule.operator] % {"bound": shown[0], "other": shown[-1]}
    sentence = _("Its length must be %(condition)s.") if rule.type == "textLength" else _("It must be %(condition)s.")
    return f"{sentence % {'condition': condition}} {rule.message}".strip()


def _is_among(value: Plain, choices: list[Plain]) -> bool:
    if value in choices:
        return True
    if isinstance(value, str):
        return value.casefold() in (choice.casefold() for choice in choices if isinstance(choice, str))
    return format(value, ".15g") in (format(choice, ".15g") for choice in choices if isinstance(choice, float))


def _choices(rule: Rule, value: Plain, kind: Kind | None, epoch: date) -> str:
    shown = [plain(choice, kind, epoch) for choice in rule.values]
    if len(shown) <= LISTED_CHOICES:
        return _("Expected: %(names)s.") % {"names": ", ".join(shown) or _("none")}
    close = get_close_matches(plain(value, kind, epoch), shown, n=5) or shown[:5]
    return _("Choose among its %(count)d values, such as %(some)s.") % {"count": len(shown), "some": ", ".join(close)}


def _conditions() -> dict[str, str]:
    return {
        "between": _("between %(bound)s and %(other)s"),
        "notBetween": _("below %(bound)s or above %(other)s"),
        "equal": _("equal to %(bound)s"),
        "notEqual": _("other than %(bound)s"),
        "greaterThan": _("above %(bound)s"),
        "greaterThanOrEqual": _("at least %(bound)s"),
        "lessThan": _("below %(bound)s"),
        "lessThanOrEqual": _("at most %(bound)s"),
    }
