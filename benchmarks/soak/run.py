"""Puts one `hns serve` through a bounded trial on loopback: `make soak`. Exits with 1 if anything does not hold."""

import argparse
import sys
import tempfile
from pathlib import Path

import uvloop

from benchmarks.calls import catalogue, servers
from benchmarks.soak import churn, limits, neighbours, pages, turns
from benchmarks.soak.stage import ABUSED, CHANGING, QUIET, ROWS, Stage
from tests.support.installation import Installation

PARTS = ["churn", "neighbours", "turns", "limits", "pages"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="the length of the first part")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder), **turns.SETTINGS) as installation,
        servers.administer(installation.start()) as api,
    ):
        servers.install_package(api)
        for slug in (CHANGING, ABUSED, QUIET):
            servers.add_pipeline(api, slug)
            servers.import_catalogue(api, slug, catalogue.as_csv(ROWS, edition=1))
        stage = Stage(installation, api, servers.add_member(api, "agent", [CHANGING, ABUSED, QUIET]))
        parts = {
            "churn": lambda: uvloop.run(churn.run(stage, options.minutes * 60)),
            "neighbours": lambda: uvloop.run(neighbours.run(stage)),
            "turns": lambda: turns.run(stage),
            "limits": lambda: limits.run(stage),
            "pages": lambda: pages.run(stage),
        }
        for name in options.only:
            print(name.capitalize(), flush=True)
            parts[name]()
            stage.expect("Traceback" not in installation.output, "the server printed no traceback")
        if stage.failures:
            print(installation.output[-5000:])
    sys.exit(bool(stage.failures))


if __name__ == "__main__":
    main()
