"""Running the examples of hns.toml."""

import json
from decimal import Decimal, InvalidOperation
from typing import Any

from apps.sandbox.caller import Caller
from apps.sandbox.errors import ScriptBroke, ScriptFailed
from apps.sandbox.replies import ExampleResult, Reply
from hns.i18n import gettext as _
from hns.manifest import Example


def run_example(caller: Caller, example: Example, number: int) -> ExampleResult:
    """Raises ScriptFailed unless the call does what the example says."""
    result, error, log = None, None, ""
    try:
        answer = caller.call(example.tool, example.arguments, today=example.today)
    except ScriptBroke as failure:
        fault, log = failure.detail, failure.log
    except ScriptFailed as failure:
        error, log = failure.message, failure.log
        fault = _judge_error(example, error)
    else:
        result, log = answer.result, answer.log
        fault = _judge_result(example, result)
    if fault:
        message = _("Example %(number)d of hns.toml (%(tool)s) fails: %(cause)s")
        raise ScriptFailed(message % {"number": number, "tool": example.tool, "cause": fault}, log=log)
    return ExampleResult(tool=example.tool, arguments=example.arguments, result=result, error=error)


def judge(example: Example, reply: Reply) -> str:
    """How a reply departs from the example, or ""."""
    return _judge_result(example, reply.result) if reply.error is None else _judge_error(example, reply.error)


def _judge_error(example: Example, error: str) -> str:
    if example.error is None:
        return error
    return "" if example.error in error else _unlike("error", example.error, error)


def _judge_result(example: Example, result: Any) -> str:
    if example.error is not None:
        return _("an error was expected, but the tool returned %(found)s.") % {"found": _show(result)}
    return "" if example.result is None else _difference(example.result, result, "result")


def _difference(expected: Any, found: Any, place: str) -> str:
    """The first place where a result is not as expected. Keys that the example leaves out are free."""
    if isinstance(expected, dict) and isinstance(found, dict):
        if absent := [key for key in expected if key not in found]:
            message = _("%(place)s has no %(key)s. It is %(found)s.")
            return message % {"place": place, "key": absent[0], "found": _show(found)}
        parts = [(expected[key], found[key], f"{place}.{key}") for key in expected]
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        parts = [(item, found[index], f"{place}[{index}]") for index, item in enumerate(expected)]
    else:
        return "" if _same(expected, found) else _unlike(place, expected, found)
    return next(filter(None, (_difference(*part) for part in parts)), "")


def _same(expected: Any, found: Any) -> bool:
    if type(expected) in (int, float) and type(found) in (int, float, str):  # a Decimal arrives as text
        try:
            return Decimal(str(expected)) == Decimal(str(found))
        except InvalidOperation:
            return False
    return type(expected) is type(found) and bool(expected == found)


def _unlike(place: str, expected: Any, found: Any) -> str:
    message = _("%(place)s should be %(expected)s, but is %(found)s.")
    return message % {"place": place, "expected": _show(expected), "found": _show(found)}


def _show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 500 else f"{text[:500]}…"
