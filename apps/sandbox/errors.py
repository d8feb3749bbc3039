"""Failures, told apart by what should happen next."""

from collections.abc import Sequence
from typing import Any


class SandboxUnavailable(Exception):
    """No worker became ready. Nothing is known about the package or the file: try again later."""


class SandboxBusy(Exception):
    """Too many calls are waiting for a worker already."""


class ScriptFailed(Exception):
    """The package, its file or its arguments are at fault, and the same input would fail again.

    `message` is for anyone. `log` holds what the package printed and its traceback, for editors only.
    `problems` lists the faulty cells, each with `sheet`, `cell`, `column`, `value`, `cause` and, if the
    cause is one of the SDK's, its `wording`.
    `working` has the steps that a tool took before it failed, if they were asked for.
    """

    def __init__(
        self, message: str, *, log: str = "", problems: Sequence[dict[str, Any]] = (), working: Sequence[Any] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.log = log
        self.problems = list(problems)
        self.working = list(working)


class ScriptBroke(ScriptFailed):
    """A failure that the package did not mean: a bug, a crash, a limit. `detail` is for its author and for editors."""

    def __init__(self, message: str, *, detail: str = "", log: str = "") -> None:
        super().__init__(message, log=log)
        self.detail = detail or message


class WorkerKilled(SandboxUnavailable):
    """From outside: by an operator, or by a machine short of memory."""
