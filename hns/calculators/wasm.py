"""Importing this starts formulon, which is WebAssembly. A template does so once, for all the workers that it forks."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import wasmtime

__all__ = ["formulon"]


def _module(engine: wasmtime.Engine, path: str) -> wasmtime.Module:
    """Compiling takes seconds and 200 MB. The result is kept with the SDK's bytecode, which no worker can write."""
    source = Path(path).read_bytes()
    kept = Path(__file__).parent / "__pycache__" / f"{sha256(source).hexdigest()[:16]}.cwasm"
    with suppress(wasmtime.WasmtimeError):  # it is absent, or was made by another wasmtime or for another processor
        return wasmtime.Module.deserialize_file(engine, str(kept))
    module = wasmtime.Module(engine, source)
    with suppress(OSError), kept.with_suffix(f".{os.getpid()}").open("wb") as draft:
        draft.write(module.serialize())
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(kept)
    return module


wasmtime.Module.from_file = _module  # type: ignore[method-assign, assignment]  # formulon offers no other way in

import formulon  # noqa: E402  # which may compile at once

formulon.library_version()
