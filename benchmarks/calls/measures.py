"""What every part of the benchmark does: ask, check the answer, and report against a target."""

from itertools import cycle
from statistics import median

from benchmarks.calls import catalogue, load
from benchmarks.calls.servers import Server


def requests_for(server: Server, protocol: str) -> list[tuple[int, bytes]]:
    return [
        (
            number,
            load.tool_call(server.port, *caller, server.tool, {"sku": catalogue.product(number)[0]}, protocol=protocol),
        )
        for number, caller in zip(catalogue.sample(), cycle(server.callers))
    ]


def check(server: Server, number: int, reply: load.Reply) -> None:
    assert reply.status == 200, reply
    assert catalogue.is_right(server.product_in(reply.result), number), reply


def report(what: str, values: list[float], target: float | None = None, *, at_most: bool = False) -> bool:
    is_met = target is None or (median(values) <= target if at_most else median(values) >= target)
    spread = f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"
    verdict = "" if target is None else f", target {target}{'' if is_met else ': MISSED'}"
    print(f"  {what:58} {spread}{verdict}", flush=True)
    return is_met
