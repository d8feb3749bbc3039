"""Input past each default limit, sent to a server whose memory is capped."""

import io
import resource
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import httpx2
import openpyxl

from benchmarks.calls.servers import HERE
from benchmarks.soak.stage import ABUSED, Stage, status_of

MB = 2**20
CAP_MB = 768
QUICK_SECONDS, TEXT_SECONDS = 3, 2


def run(stage: Stage) -> None:
    before = resource.prlimit(stage.pid, resource.RLIMIT_DATA)
    resource.prlimit(stage.pid, resource.RLIMIT_DATA, (CAP_MB * MB, before[1]))
    mcp = partial(
        stage.api.post, f"{stage.installation.url}/mcp/{ABUSED}", headers={"Content-Type": "application/json"}
    )

    def refused(what: str, words: str, send: Callable[[], httpx2.Response], seconds: float = QUICK_SECONDS) -> None:
        started = time.perf_counter()
        response = send()
        elapsed = time.perf_counter() - started
        holds = words in response.text and elapsed < seconds
        stage.expect(holds, f"{what}: refused in {elapsed:.2f} s" + ("" if holds else f", {response.text[:300]}"))

    def file(name: str, content: bytes) -> Callable[[], httpx2.Response]:
        path = f"pipelines/{ABUSED}/nodes/catalogue/imports/?wait=60"
        return partial(stage.api.post, path, files={"file": (name, content)})

    def package(
        entries: dict[str, Iterable[bytes]], method: int = zipfile.ZIP_DEFLATED
    ) -> Callable[[], httpx2.Response]:
        own = {path.name: [path.read_bytes()] for path in (HERE / "package").iterdir() if path.is_file()}
        return partial(stage.api.post, "packages/", files={"file": ("package.zip", _zip(own | entries, method))})

    def call(tool: str, **arguments: object) -> Callable[[], httpx2.Response]:
        params = {"name": tool, "arguments": arguments}
        return partial(mcp, json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})

    file("catalogue.csv", b"")()  # a server that has just started has code to load
    refused("a file of 101 MB", "HNS_MAX_FILE_MB", file("catalogue.csv", b"x" * 101 * MB))
    refused("a file of 300 MB", "HNS_MAX_FILE_MB", file("catalogue.csv", b"x" * 300 * MB))
    refused("a workbook of 2.1 GB unzipped", "HNS_MAX_UNZIPPED_MB", file("catalogue.xlsx", _swollen_workbook()))
    refused("a sheet of 17 billion cells", "XFD1048576", file("catalogue.xlsx", _workbook("XFD1048576")))
    for what, words, content in _misshapen_texts():
        refused(f"a CSV of {what}", words, file("catalogue.csv", content), seconds=TEXT_SECONDS)
    refused("a package of 51 MB", "HNS_MAX_PACKAGE_MB", package({"a.txt": [b"x" * MB] * 51}, zipfile.ZIP_STORED))
    refused("a package of 201 MB unzipped", "HNS_MAX_PACKAGE_UNZIPPED_MB", package({"a.txt": [b"x" * MB] * 201}))
    refused("a package of 2,001 files", "HNS_MAX_PACKAGE_ENTRIES", package({f"{n}.txt": [] for n in range(1999)}))
    refused("arguments of 2 MB", "HNS_MAX_ARGUMENTS_MB", call("product", sku="x" * 2 * MB))
    refused("arguments of 100 MB", "HNS_MAX_ARGUMENTS_MB", call("product", sku="x" * 100 * MB))
    refused("a result of 2 MB", "HNS_MAX_RESULT_MB", call("allocate", megabytes=2))
    refused("a tool that wants 2 GB", "HNS_CALL_MEMORY_MB", call("allocate", megabytes=2048))
    refused("a tool that hangs", "HNS_CALL_SECONDS", call("hang"), seconds=10 + QUICK_SECONDS)
    nested = b'{"arguments":' + b"[" * MB
    refused("JSON a million levels deep, over MCP", "Parse error", partial(mcp, content=nested))
    rest = partial(stage.api.post, f"pipelines/{ABUSED}/tools/product/", headers={"Content-Type": "application/json"})
    refused("the same over REST", "nested too deeply", partial(rest, content=nested))

    peak = status_of(stage.pid, "VmHWM") / 1024
    stage.expect("P000001" in call("product", sku="P000001")().text, f"it still answers, and peaked at {peak:.0f} MB")
    resource.prlimit(stage.pid, resource.RLIMIT_DATA, before)


def _misshapen_texts() -> Iterator[tuple[str, str, bytes]]:
    head, long, empty = "sku,name,price\n", "line is longer than", "lines that are empty"
    yield "one line of 90 MB", long, b"x" * 90 * MB
    yield "one line of 90 MB, in UTF-16", long, ("x" * 45 * MB).encode("utf-16")
    yield "40 million blank lines", empty, b"\n" * 40_000_000
    yield "40 million blank lines, in UTF-16", empty, (head + "\n" * 40_000_000).encode("utf-16")
    yield "20 million lines of commas", empty, (head + ",,\r\n" * 20_000_000).encode()
    yield (
        "90 MB after an unclosed quote",
        "is not closed",
        (head + 'A,"' + "P1,Product number 1,1\n" * 4_200_000).encode(),
    )


def _zip(entries: dict[str, Iterable[bytes]], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, chunks in entries.items():
            with archive.open(name, "w", force_zip64=True) as entry:
                entry.writelines(chunks)
    return content.getvalue()


def _workbook(last_cell: str) -> bytes:
    book = openpyxl.Workbook()
    book.active.append(["sku", "name", "price"])
    book.active[last_cell] = "x"
    book.save(content := io.BytesIO())
    return content.getvalue()


def _swollen_workbook() -> bytes:
    with zipfile.ZipFile(io.BytesIO(_workbook("A2"))) as book:
        entries = {name: [book.read(name)] for name in book.namelist()}
    entries["xl/worksheets/sheet1.xml"] += [b" " * MB] * 2100
    return _zip(entries)
