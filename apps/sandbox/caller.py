"""Tool calls made one after the other by blocking code, under the same limits as in the pool."""

from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any, Self

from apps.sandbox.allowance import Allowance
from apps.sandbox.config import Config
from apps.sandbox.replies import Answer
from apps.sandbox.worker import Request, Worker
from hns import calls


class Caller:
    """Starts a worker at the first call, and another after each call that was the end of one."""

    def __init__(self, config: Config, package: Path, data: Path, person: calls.Caller = calls.AUTHOR) -> None:
        self._person = person
        self._config, self._package, self._data = config, package, data.absolute()
        self._worker: Worker | None = None
        self._running = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def call(self, tool: str, arguments: Any, *, today: date | None = None, working: bool = False) -> Answer:
        request = Request.to_call(self._config.limits, tool, arguments, self._person, today=today, working=working)
        if self._worker is None or self._worker.spent:
            self._worker = None
            self._running.close()
            allowance = Allowance.for_calls(self._config.limits)
            worker = Worker(self._config, allowance, package=self._package, read=[self._data])
            self._running.enter_context(worker).ask(Request.to("load", folder=worker.folder, data=self._data))
            self._worker = worker
        return self._worker.ask(request)
