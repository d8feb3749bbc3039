"""One confined worker, seen from the server: requests in, checked replies or clear failures out."""

import json
import os
import selectors
import signal
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from apps.sandbox.allowance import Allowance
from apps.sandbox.config import MB, Config, Limits
from apps.sandbox.errors import SandboxUnavailable, ScriptBroke, ScriptFailed, WorkerKilled
from apps.sandbox.grants import check_grants, runtime
from apps.sandbox.process import Process
from apps.sandbox.replies import Answer, Failure, Trail
from apps.sandbox.template import SDK, START_SECONDS, Modules, modules_for
from apps.sandbox.unpacked import unpack
from hns.calls import Caller
from hns.i18n import gettext as _
from hns.phrases import Phrase
from hns.worker import wire
from hns.worker.landlock import NEWEST_ABI

T = TypeVar("T")
_TRAIL = TypeAdapter(Trail)


class Request(NamedTuple):
    action: str  # a method of hns.worker.server.Requests
    arguments: bytes  # in JSON

    @classmethod
    def to(cls, action: str, /, **arguments: Any) -> Self:
        return cls(action, json.dumps(arguments, default=str).encode())

    @classmethod
    def to_call(cls, limits: Limits, tool: str, arguments: Any, caller: Caller, **options: Any) -> Self:
        if not isinstance(arguments, dict):
            raise ScriptFailed(_('The arguments must be a JSON object, such as {"sku": "A1"}.'))
        try:
            encoded = wire.encode({"tool": tool, "arguments": arguments, "caller": caller.as_json(), **options})
        except ValueError as error:
            raise ScriptFailed(_("The call cannot be sent as JSON: %(cause)s.") % {"cause": error}) from None
        if len(encoded) > limits.max_arguments_mb * MB:
            message = _("The arguments are larger than %(limit)d MB (HNS_MAX_ARGUMENTS_MB).")
            raise ScriptFailed(message % {"limit": limits.max_arguments_mb})
        return cls("call", encoded)


class Worker:
    """Started with its first message on the way: the first reply says that it is confined and ready.

    `ask` and `wait` block. An event loop uses `send`, and `advance` whenever a pipe is ready, instead.
    """

    def __init__(
        self,
        config: Config,
        allowance: Allowance,
        *,
        package: Path | None = None,
        read: Iterable[Path] = (),
        write: Path | None = None,
        store: Path | None = None,
        modules: Modules = SDK,
    ) -> None:
        """It may open the files of `store` but not list them, so only those whose SHA-256 it is told."""
        self.allowance = allowance
        self.ready = False
        self.spent = False  # it must not be asked again
        self._id = 0
        self._loading = False
        self.deadline = time.monotonic() + START_SECONDS
        if os.name != "posix":
            raise SandboxUnavailable(_("HNS does not run on Windows itself. Use WSL 2 or the container image."))
        try:
            with ExitStack() as cleanup:
                self.folder = unpack(package, config.limits, cleanup) if package else None
                opening = self._opening(config, [*read, *filter(None, [self.folder])], write, store)
                self.process = Process(modules_for(self.folder) if self.folder else modules)
                cleanup.callback(self.process.close)
                self._cleanup = cleanup.pop_all()
        except TimeoutError:
            raise _not_started(_never_ready()) from None
        except OSError as error:
            raise _not_started(str(error)) from error
        self.process.send(json.dumps(opening).encode() + b"\n")

    def __enter__(self) -> Self:
        try:
            self.wait()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Once this returns, the process is gone and can no longer change the file that it wrote."""
        self._cleanup.close()

    def send(self, request: Request, seat: int | None = None) -> None:
        """`seat` tells a shared worker which of its nodes is meant."""
        # A reply that was written before this request cannot bear its number.
        self._id = int.from_bytes(os.urandom(6))
        self._loading = request.action == "load"
        # Every worker that serves the package's tools will have to load it as fast as a tool answers.
        seconds = self.allowance.limits.call_seconds if self._loading else self.allowance.seconds
        self.deadline = time.monotonic() + seconds
        head = b'"id":%d' % self._id if seat is None else b'"id":%d,"seat":%d' % (self._id, seat)
        self.process.send(b'{%b,"do":"%b","with":%b}\n' % (head, request.action.encode(), request.arguments))

    def advance(self) -> Answer | None:
        """Read and write what can be without waiting. Gives the answer once it is whole, or raises the failure."""
        process = self.process
        if process.unsent:
            process.write()
        known = len(process.received)
        process.read()
        if process.log.size > self.allowance.limits.max_output_mb * MB:
            raise self._broke(self.allowance.too_much_output())
        if len(process.received) > self.allowance.reply_bytes:
            raise self._broke(self.allowance.reply_too_large())
        if process.received.find(b"\n", known) >= 0:
            return self._open_reply()
        if process.hung_up:
            raise self._ended()
        return None

    def out_of_time(self) -> Exception:
        if not self.ready:
            return self._broke(_never_ready())
        if self._loading:
            message = _("Loading package.py took more than %(limit)d s (HNS_CALL_SECONDS). Do long work in a step.")
            return self._broke(message % {"limit": self.allowance.limits.call_seconds})
        return self._broke(self.allowance.out_of_time())

    def wait(self) -> Answer:
        process = self.process
        while (answer := self.advance()) is None:
            if (left := self.deadline - time.monotonic()) <= 0:
                raise self.out_of_time()
            with selectors.PollSelector() as selector:
                selector.register(process.replies, selectors.EVENT_READ)
                selector.register(process.output, selectors.EVENT_READ)
                if process.unsent:
                    selector.register(process.requests, selectors.EVENT_WRITE)
                selector.select(min(left, 60))
        return answer

    def ask(self, request: Request, *, keep_log: bool = False) -> Answer:
        """With `keep_log`, what the package prints now also starts the log of the next request."""
        self.send(request)
        answer = self.wait()
        if keep_log:
            self.process.log.add(answer.log.encode())
        return answer

    def expect(self, shape: type[T], answer: Answer) -> T:
        try:
            return TypeAdapter(shape).validate_python(answer.result)
        except ValidationError as error:
            self.process.log.add(f"{answer.log}{error}".encode())
            raise self._forged() from None

    def _opening(self, config: Config, read: list[Path], write: Path | None, store: Path | None) -> dict[str, Any]:
        python, limits = runtime(), config.limits
        readable = [*python.readable, *(str(path.resolve(strict=True)) for path in read)]
        unlisted = [str(store.resolve(strict=True))] if store else []
        check_grants([*readable, *unlisted], config.home)
        if not (zone := python.zones / config.time_zone).is_file():
            message = _("%(zone)s is not a time zone. Set HNS_TIME_ZONE to one such as Europe/Paris.")
            raise SandboxUnavailable(message % {"zone": config.time_zone})
        return {
            "id": self._id,
            "language": config.language,
            "zone": str(zone),
            "modules": list(python.modules),
            "path": python.path,
            "package": self.folder and str(self.folder),
            "call_seconds": limits.call_seconds,
            "reply_bytes": self.allowance.reply_bytes,
            "file_limits": {"max_cells": limits.max_cells, "max_unzipped_bytes": limits.max_unzipped_mb * MB},
            "confinement": {
                "confined": config.confined,
                "landlock_abi": NEWEST_ABI,
                "read": readable,
                "unlisted": unlisted,
                "write": [str(write.resolve())] if write else [],
                "memory_bytes": self.allowance.memory_mb * MB,
                "file_bytes": limits.max_data_mb * MB,
            },
        }

    def _open_reply(self) -> Answer:
        line, self.process.received = self.process.received, bytearray()
        try:
            reply = wire.decode(line)
            trail = _TRAIL.validate_python(reply.pop("trail")) if type(reply) is dict and "trail" in reply else Trail()
            if type(reply) is dict and len(reply) == 2 and reply.get("id") == self._id and not self.process.unsent:
                if "value" in reply:
                    self.ready = True
                    return Answer(reply["value"], self._take_log(), trail)
                raise self._failed(Failure.model_validate(reply.get("failure")), trail)
        except ValueError:
            pass
        raise self._forged()

    def _failed(self, failure: Failure, trail: Trail) -> Exception:
        if not self.ready:
            remedy = _(
                "Run HNS on a recent Linux, or in its container image. To try packages of your own "
                "without any protection, set HNS_SANDBOX=off."
            )
            return self._broke(f"{failure.message} {remedy}" if failure.kind == "unsupported" else failure.message)
        if failure.kind == "memory":
            return self._broke(self.allowance.out_of_memory())
        if failure.kind == "size":
            return ScriptBroke(self.allowance.reply_too_large(), log=self._take_log())
        if failure.kind == "disk" and self.allowance.importing:
            return SandboxUnavailable(_("The data could not be written. The server's disk may be full."))
        if failure.kind == "error":
            problems = [problem.model_dump(exclude_none=True) for problem in failure.problems]
            message = Phrase.of(failure.message, failure.wording) if failure.wording else failure.message
            return ScriptFailed(message, log=self._take_log(), problems=problems, working=trail.get("working", ()))
        return ScriptBroke(self.allowance.unexpected_error(), detail=failure.message, log=self._take_log())

    def _ended(self) -> Exception:
        status = self.process.exit_status()
        self.spent = True
        if status in (-signal.SIGKILL, -signal.SIGTERM):
            return WorkerKilled(_("The worker was stopped from outside. Try again."))
        if status == -signal.SIGXFSZ:
            return self._broke(self.allowance.too_much_data())
        if status is None:
            return self._forged()
        ending = (signal.strsignal(-status) or status) if status < 0 else f"exit status {status}"
        self.process.log.add(f"\n[{ending}]\n".encode())
        error = self._broke(self.allowance.crashed())
        # Compiled libraries abort when they are refused memory, and so does Python with none left to report it.
        if isinstance(error, ScriptBroke) and ("memory allocation of" in error.log or "MemoryError" in error.log):
            return ScriptBroke(self.allowance.out_of_memory(), log=error.log)
        return error

    def _forged(self) -> Exception:
        return self._broke(_("The package interfered with its worker's replies and was stopped."))

    def _broke(self, message: str) -> Exception:
        """The end of this worker. Before it was ready, no package code had run, so the fault is not the package's."""
        self.spent = True
        log = self._take_log()
        return ScriptBroke(message, log=log) if self.ready else _not_started(f"{message}\n{log[-2000:]}".strip())

    def _take_log(self) -> str:
        log = self.process.log.take() if self.process.log.size else ""
        return log.replace(f"{self.folder}/", "") if log and self.folder else log


def _never_ready() -> str:
    return _("No worker was ready after %(limit)d s.") % {"limit": START_SECONDS}


def _not_started(cause: str) -> SandboxUnavailable:
    return SandboxUnavailable(_("The sandbox could not start. %(cause)s") % {"cause": cause})
