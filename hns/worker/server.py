"""A worker's life: confine itself, say so, then answer one request at a time."""

import gc
import importlib
import json
import mimetypes
import os
import sys
import time
from contextlib import nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from pydantic_core import to_json

from hns import i18n, report
from hns.calls import AUTHOR, Call, Caller, Trail
from hns.database import Database
from hns.manifest import Manifest
from hns.worker import clock, failures, file_limits, open_file, wire
from hns.worker.confinement import CannotConfine, Confinement
from hns.worker.manifest import read_manifest
from hns.worker.package import Package


class Requests:
    """What the parent may ask. Each method's arguments and result are JSON."""

    package: Package
    db: Database
    trail: Trail  # of the request in hand

    def __init__(self, folder: Path | None, module_names: list[str], call_seconds: int, reply_bytes: int) -> None:
        self.folder = folder
        self.module_names = module_names
        self.call_seconds = call_seconds
        self.reply_bytes = reply_bytes
        self._seats: dict[int, tuple[Package, Database]] = {}
        self._last_seat: int | None = None

    def manifest(self, folder: str) -> Any:
        return read_manifest(Path(folder)).declared()

    def load(self, folder: str, data: str | None = None) -> None:
        if data:
            self.db = Database.open(Path(data))
        self.package = Package(read_manifest(Path(folder)), Path(folder), self.module_names)
        if data:
            self.package.settle(self.db)

    def seat(self, seat: int, declaration: dict[str, Any], data: str) -> None:
        """Take in one more node that has no code."""
        self._seats[seat] = Package(Manifest.model_validate(declaration)), Database.open(Path(data))

    def vacate(self, seats: list[int]) -> None:
        for seat in self._seats.keys() & seats:
            self._seats.pop(seat)[1].close()

    def describe(self) -> Any:
        tools = [tool.describe(AUTHOR) for tool in self.package.tools.values()]
        return {"steps": [step.name for step in self.package.steps], "tools": tools}

    def run_import(self, sources: dict[str, tuple[str, str]], data: str) -> Any:
        gc.set_threshold(100_000)  # each row is a list that lives briefly, and the collector would go through them all
        db = Database.create(Path(data))
        language = self.package.manifest.language
        files = {kind: open_file(Path(path), name, language) for kind, (path, name) in sources.items()}
        with report.collect() as collected:
            summary = self.package.run_import(files, db, self.call_seconds)
        summary |= {"report": collected.as_json(), "tables": db.tables()}
        if settled := self.package.settle(db):
            summary["report"]["tools"] = [tool.describe(AUTHOR) for tool in settled]
        db.close()
        return summary

    def call(
        self,
        tool: str,
        arguments: dict[str, Any],
        caller: dict[str, Any],
        today: str | None = None,
        working: bool = False,
        language: str = "",
    ) -> Any:
        self.trail.working = [] if working else None
        with i18n.speaking(language), clock.fixed_date(date.fromisoformat(today)) if today else nullcontext():
            return self.package.call(Call(self.db, Caller.from_json(caller), self.trail, date.today()), tool, arguments)

    def operation(self, name: str, arguments: dict[str, Any], files: dict[str, str]) -> Any:
        module, _, function = name.partition(":")
        paths = {key: Path(path) for key, path in files.items()}
        return getattr(importlib.import_module(module), function)(**arguments, **paths)

    def answer(self, line: bytes) -> bytes:
        request = json.loads(line.decode())
        self.trail = Trail()
        try:
            if "seat" in request:
                self._turn_to(request["seat"])
            value = getattr(self, request["do"])(**request["with"])
            # A tool's result is plain already, and is not walked twice.
            reply = {"value": value if request["do"] == "call" else wire.plain(value, depth=1)}
        except BaseException as error:  # a package's sys.exit() is a bug like any other
            reply = {"failure": wire.plain(failures.describe(error, self.folder))}
        if trail := self.trail.as_json():
            reply["trail"] = wire.plain(trail)
        encoded = to_json({"id": request["id"], **reply})
        # The parent would end this worker for it, and other nodes may live here.
        is_too_large = len(encoded) >= self.reply_bytes
        return to_json({"id": request["id"], "failure": {"kind": "size"}}) if is_too_large else encoded

    def _turn_to(self, seat: int) -> None:
        """Only the node in hand keeps pages in memory: the system has them all in its own cache."""
        if seat != self._last_seat and self._last_seat in self._seats:
            self._seats[self._last_seat][1].connection.execute("pragma shrink_memory")
        (self.package, self.db), self._last_seat = self._seats[seat], seat


def serve(opening: dict[str, Any], requests: BinaryIO, replies: BinaryIO) -> NoReturn:
    def send(reply: bytes) -> None:
        with suppress(OSError, ValueError):  # the package may have closed it
            log.flush()
        replies.write(reply + b"\n")
        replies.flush()

    log = sys.stderr
    os.environ["TZ"] = f":{opening['zone']}"
    time.tzset()
    i18n.activate(opening["language"])
    file_limits.update(opening["file_limits"])
    mimetypes.knownfiles.clear()  # openpyxl would have it read /etc/mime.types
    try:
        os.chdir(opening["package"] or "/")  # so that a package opens its own files by name
        Confinement(**opening["confinement"]).apply()
    except (CannotConfine, OSError) as error:
        kind = "unsupported" if isinstance(error, CannotConfine) or error.filename is None else "bug"
        send(wire.encode({"id": opening["id"], "failure": {"kind": kind, "message": str(error)}}))
        os._exit(1)
    sys.path[:] = opening["path"]
    send(wire.encode({"id": opening["id"], "value": None}))

    folder = Path(opening["package"]) if opening["package"] else None
    handler = Requests(folder, opening["modules"], opening["call_seconds"], opening["reply_bytes"])
    for line in requests:
        send(handler.answer(line))
    os._exit(0)
