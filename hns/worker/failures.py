"""Exceptions, as the parent is told of them."""

import errno
import inspect
import re
import sqlite3
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hns.errors import Error
from hns.i18n import gettext as _
from hns.phrases import wording_of

MAX_MESSAGE = 20_000
SDK_FOLDER = str(Path(__file__).parents[1])


class Mistake(Exception):
    """A package breaks a rule of the SDK. The message is for its author."""

    def __init__(self, message: str, function: Callable[..., Any] | None = None) -> None:
        super().__init__(message)
        code = getattr(inspect.unwrap(function), "__code__", None) if function else None
        self.place: tuple[str, int] | None = (code.co_filename, code.co_firstlineno) if code else None


def describe(error: BaseException, package: Path | None) -> dict[str, Any]:
    """The `failure` of a reply. An unexpected exception also leaves its traceback in the log."""
    causes = list(_causes(error))
    if any(isinstance(cause, MemoryError) for cause in causes):
        return {"kind": "memory"}
    if any(_blames_disk(cause) for cause in causes):
        return {"kind": "disk", "message": str(error)[:MAX_MESSAGE]}
    if isinstance(error, Error):
        message = str(error.message)
        problems = [fault | {"wording": wording_of(fault["cause"])} for fault in error.problems]
        wording = wording_of(message) if len(message) <= MAX_MESSAGE else None
        return {"kind": "error", "message": message[:MAX_MESSAGE], "wording": wording, "problems": problems}
    message = _explain(error)[:MAX_MESSAGE]
    if place := _place(error, package):
        message = _("%(file)s, line %(line)d: %(cause)s") % {"file": place[0], "line": place[1], "cause": message}
    print(message if isinstance(error, Mistake) else _traceback(error, package), file=sys.__stderr__)
    return {"kind": "bug", "message": message}


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _depth in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _blames_disk(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _explain(error: BaseException) -> str:
    if isinstance(error, Mistake):
        return str(error)
    if isinstance(error, SyntaxError):
        summary = f"{type(error).__name__}: {error.msg}"
    else:
        summary = "".join(traceback.format_exception_only(error)).strip()
    return f"{summary}\n{hint}" if (hint := _hint(error)) else summary


def _hint(error: BaseException) -> str:
    """What to do about an error whose own words would not tell the author."""
    hints = {
        "ModuleNotFoundError": _(
            "A package can import its own modules, the standard library, hns, pydantic and openpyxl."
        ),
        "ImportError: .*relative import": _("Import a neighbouring module by its name: import rates."),
        "(Syntax|Value)Error: (.*'utf-8' codec|Non-UTF-8|source code)": _("Save the package's Python files as UTF-8."),
        r"TypeError: (tool|step)\(\)": _("Write @hns.tool and @hns.step without parentheses."),
        "TypeError: (?=.*Decimal')(?=.*'float')": _('Write amounts and rates as Decimal("1.2"), not as 1.2.'),
        "PermissionError|.*(start new thread|No usable temporary directory)": _(
            "The sandbox allows no network, thread or other program, no writing, and no file outside the package."
        ),
    }
    text = "".join(line for cause in _causes(error) for line in traceback.format_exception_only(cause))
    return next((hint for words, hint in hints.items() if re.search(f"^({words})", text, re.MULTILINE)), "")


def _place(error: BaseException, package: Path | None) -> tuple[str, int] | None:
    """The last line of the package's own code on the way to the error."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    if isinstance(error, Mistake) and error.place:
        places.append(error.place)
    for file, line in reversed(places):
        if package and Path(file).is_relative_to(package):
            return str(Path(file).relative_to(package)), line
    return None


def _traceback(error: BaseException, package: Path | None) -> str:
    """The traceback from the package's first frame on: how the worker got there helps nobody."""
    start = error.__traceback__
    while start and not (package and Path(start.tb_frame.f_code.co_filename).is_relative_to(package)):
        start = start.tb_next
    if start is None and not isinstance(error, SyntaxError):
        start = error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, start, limit=-30))
    return text.replace(SDK_FOLDER, "hns").rstrip()
