"""Work done in a fresh confined process. Each function blocks, and may be called from any thread.

They raise ScriptFailed when the package or the file is at fault, and SandboxUnavailable when neither is.
"""

import hashlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from apps.sandbox.allowance import Allowance
from apps.sandbox.caller import Caller
from apps.sandbox.config import MB, Config
from apps.sandbox.errors import SandboxUnavailable, ScriptBroke, ScriptFailed
from apps.sandbox.examples import run_example
from apps.sandbox.replies import Declarations, ExampleResult, Imported, Inspection, Reply, ToolSpec
from apps.sandbox.template import SDK, Modules
from apps.sandbox.worker import Request, Worker
from hns.i18n import gettext as _
from hns.manifest import Manifest, is_accepted

__all__ = [
    "ExampleResult", "Imported", "Inspection", "Reply", "Source", "ToolSpec",
    "inspect_package", "read_manifest", "replay", "run_import", "run_operation", "self_test",
]  # fmt: skip

# A series of calls (a package's examples, a replay) may last as long as this many calls that run out of time.
SERIES_LENGTH = 6

T = TypeVar("T")


class Source(NamedTuple):
    """A file to import, and what its owner calls it."""

    path: Path
    name: str


Sources = Mapping[str, Source]  # by kind of file; a package of one file has the kind ""


def inspect_package(
    config: Config, package: Path, *, data: Path, samples: Sources | None = None, run_examples: bool = True
) -> Inspection:
    """Check all that a package declares. If each kind has a sample or an initial file, their data is left in `data`.

    Failures are worded for the package's author, with the file and the line.
    """
    with _new_file(data):
        with _for_author(), _importer(config, package, data, samples or {}) as worker:
            manifest = _read_manifest(worker)
            worker.ask(Request.to("load", folder=worker.folder), keep_log=True)
            declared = worker.expect(Declarations, worker.ask(Request.to("describe"), keep_log=True))
            sources = _with_initial_files(worker, manifest, samples or {})
            is_whole = sources.keys() == manifest.kinds.keys()
            initial = _import_first(worker, sources, data, are_initial=not samples) if is_whole else None
        examples = _run_examples(config, package, data, manifest) if run_examples and initial else []
    if initial is None:
        data.unlink()
    settled = {each["name"]: ToolSpec(**each) for each in initial.report.get("tools", [])} if initial else {}
    tools = [settled.get(each.name, each) for each in declared.tools]
    return Inspection(
        manifest=manifest,
        steps=declared.steps,
        tools=[each.model_copy(update={"description": each.description or each.name}) for each in tools],
        files={kind: source.name for kind, source in sources.items()},
        initial=initial,
        examples=examples,
        warnings=list(_warnings(manifest, declared)),
    )


def read_manifest(config: Config, package: Path) -> Manifest:
    with _for_author(), Worker(config, Allowance.for_import(config.limits), package=package) as worker:
        return _read_manifest(worker)


def run_import(config: Config, package: Path, *, sources: Sources, data: Path, is_trial: bool = False) -> Imported:
    """Import one file of each kind; a kind without one takes its initial file. `data` exists only after a success.

    With `is_trial`, kinds may be missing: the declared tables of the others are read, but their data cannot serve.
    """
    with _new_file(data), _importer(config, package, data, sources) as worker:
        manifest = _read_manifest(worker)
        sources = _with_initial_files(worker, manifest, sources)
        if not is_trial and (missing := [kind for kind in manifest.kinds if kind not in sources]):
            raise ScriptFailed(_("A file is missing: %(kinds)s.") % {"kinds": ", ".join(filter(None, missing))})
        worker.ask(Request.to("load", folder=worker.folder), keep_log=True)
        return _import(worker, sources, data)


def replay(config: Config, package: Path, *, data: Path, calls: Iterable[tuple[str, Any]]) -> list[Reply]:
    """What each call gives on this data: one reply a call, in order."""
    deadline = time.monotonic() + SERIES_LENGTH * config.limits.call_seconds
    replies = []
    with Caller(config, package, data) as caller:
        for tool, arguments in calls:
            if time.monotonic() > deadline:
                replies.append(Reply(error=_("Not tried: the calls before it took too long."), tried=False))
                continue
            try:
                replies.append(Reply(result=caller.call(tool, arguments).result))
            except ScriptFailed as failure:
                replies.append(Reply(error=failure.message))
    return replies


def run_operation(
    config: Config,
    name: str,
    arguments: Mapping[str, Any],
    *,
    files: Mapping[str, Path],
    reply: type[T],
    modules: Modules = SDK,
) -> T:
    """Call the SDK's function `module:function` with these arguments, and with the paths of files that it may read."""
    if not name.startswith("hns."):
        raise ValueError(f"{name} is not a function of the SDK.")
    paths = {key: path.absolute() for key, path in files.items()}
    with Worker(config, Allowance.for_import(config.limits), read=paths.values(), modules=modules) as worker:
        answer = worker.ask(Request.to("operation", name=name, arguments=dict(arguments), files=paths))
        return worker.expect(reply, answer)


def self_test(config: Config) -> None:
    """Raises SandboxUnavailable, with the cause and the remedy, unless a worker starts and its guards hold."""
    arguments = {"forbidden": __file__}
    try:
        gaps = run_operation(config, "hns.worker.diagnosis:open_doors", arguments, files={}, reply=list[str])
    except ScriptFailed as failure:
        message = _("The sandbox starts, but cannot run the SDK. %(cause)s")
        raise SandboxUnavailable(message % {"cause": f"{failure.message}\n{failure.log}".strip()}) from failure
    if gaps and config.confined:
        message = _("This kernel does not enforce the sandbox (%(gaps)s). Run HNS on a recent Linux.")
        raise SandboxUnavailable(message % {"gaps": ", ".join(gaps)})


@contextmanager
def _new_file(path: Path) -> Iterator[None]:
    """The one file that a worker may write. It can neither rename nor replace it, nor make another."""
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    except OSError as error:
        raise SandboxUnavailable(_("The data could not be written: %(cause)s") % {"cause": error}) from error
    try:
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def _for_author() -> Iterator[None]:
    try:
        yield
    except ScriptBroke as failure:
        raise ScriptFailed(failure.detail, log=failure.log) from None


def _importer(config: Config, package: Path, data: Path, sources: Sources) -> Worker:
    read = [source.path for source in sources.values()]
    return Worker(config, Allowance.for_import(config.limits), package=package, read=read, write=data)


def _read_manifest(worker: Worker) -> Manifest:
    """Asked before the package's code is loaded, so that the code cannot claim another name or version."""
    return worker.expect(Manifest, worker.ask(Request.to("manifest", folder=worker.folder)))


def _with_initial_files(worker: Worker, manifest: Manifest, given: Sources) -> dict[str, Source]:
    assert worker.folder
    initial = {name: worker.folder / kind.initial for name, kind in manifest.kinds.items() if kind.initial}
    sources = {name: Source(path, path.name) for name, path in initial.items()} | dict(given)
    return {name: sources[name] for name in manifest.kinds if name in sources}


def _import_first(worker: Worker, sources: Sources, data: Path, *, are_initial: bool) -> Imported:
    try:
        with _for_author():
            return _import(worker, sources, data)
    except ScriptFailed as failure:
        if len(sources) > 1 or not are_initial:
            raise
        [source] = sources.values()
        message = _("The initial file %(name)s could not be imported. %(cause)s")
        message %= {"name": source.name, "cause": failure.message}
        raise ScriptFailed(message, log=failure.log, problems=failure.problems) from None


def _import(worker: Worker, sources: Sources, data: Path) -> Imported:
    limits = worker.allowance.limits
    if any(source.path.stat().st_size > limits.max_file_mb * MB for source in sources.values()):
        raise ScriptFailed(_("The file is larger than %(limit)d MB (HNS_MAX_FILE_MB).") % {"limit": limits.max_file_mb})
    files = {kind: [source.path.absolute(), source.name] for kind, source in sources.items()}
    answer = worker.ask(Request.to("run_import", sources=files, data=data.absolute()))
    imported = worker.expect(Imported, answer)
    info = json.dumps(imported.info, sort_keys=True, ensure_ascii=False).encode()
    if len(info) > limits.max_result_mb * MB:  # it travels with every result
        message = _("The steps returned more than %(limit)d MB of info (HNS_MAX_RESULT_MB). Put it in a table.")
        raise ScriptFailed(message % {"limit": limits.max_result_mb}, log=answer.log)
    digest = hashlib.sha256(imported.digest.encode() + info).hexdigest()
    return imported.model_copy(update={"digest": digest, "log": answer.log})


def _run_examples(config: Config, package: Path, data: Path, manifest: Manifest) -> list[ExampleResult]:
    """In a worker of their own, as in service: tools do not see what the steps left in globals."""
    seconds = SERIES_LENGTH * config.limits.call_seconds
    results, spent = [], defaultdict[str, float](float)
    with Caller(config, package, data) as caller:
        for number, example in enumerate(manifest.examples, start=1):
            if sum(spent.values()) > seconds:
                message = _(
                    "The examples take more than %(limit)d s in all (%(times)d times HNS_CALL_SECONDS). "
                    "Those of %(tool)s take the longest."
                )
                slowest = max(spent, key=spent.__getitem__)
                raise ScriptFailed(message % {"limit": seconds, "times": SERIES_LENGTH, "tool": slowest})
            started = time.monotonic()
            results.append(run_example(caller, example, number))
            spent[example.tool] += time.monotonic() - started
    return results


def _warnings(manifest: Manifest, declared: Declarations) -> Iterator[str]:
    if not (declared.steps or manifest.declares_tools):
        yield _("No function is marked @hns.step, so an import reads nothing.")
    for tool in declared.tools:
        if not tool.description:
            yield _("The tool %(name)s has no docstring. Agents read it to know when to call.") % {"name": tool.name}
    for kind in manifest.kinds.values():
        if kind.initial and not is_accepted(Path(kind.initial).name, kind.accepts):
            yield _("accepts does not match the initial file: an upload named %(name)s would be refused.") % {
                "name": Path(kind.initial).name
            }
