"""Times a quote over a price sheet of 5,000 rows, beside LibreOffice on the same file, and checks every answer.

    python -m benchmarks.calculators.run [--rounds 5]

Exits with 1 if a warm quote takes 5 ms or more. It needs LibreOffice, and Debian's python3-uno.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from random import Random

import hns
from apps.sandbox.caller import Caller
from apps.sandbox.config import Config, Limits
from apps.sandbox.operations import Source, run_import
from benchmarks.calls.measures import report
from tests.support.calculators import QUOTE, make_calculator, save

ROWS, CALLS = 5000, 300
BREAKS = {1: Decimal(0), 12: Decimal("0.05"), 48: Decimal("0.1")}

Quote = tuple[str, int, Decimal]  # a reference, a quantity and their total


def quotes(prices: dict[str, Decimal], random: Random) -> list[Quote]:
    asked = [(reference, random.randrange(1, 100)) for reference in random.sample(list(prices), CALLS)]
    rates = [BREAKS[max(start for start in BREAKS if start <= quantity)] for _reference, quantity in asked]
    return [(r, q, hns.round(prices[r] * (1 - rate), 2) * q) for (r, q), rate in zip(asked, rates, strict=True)]


def time_hns(folder: Path, workbook: Path, rounds: list[list[Quote]]) -> list[float]:
    config, package, data = Config(home=folder / "home", limits=Limits()), make_calculator(folder), folder / "data"
    for what in ("The first import, which starts the template", "Another import"):
        started = time.perf_counter()
        run_import(config, package, sources={"": Source(workbook, workbook.name)}, data=data)
        report(f"{what}, s", [time.perf_counter() - started])
    with Caller(config, package, data) as caller:

        def milliseconds(asked: list[Quote]) -> float:
            started = time.perf_counter()
            for reference, quantity, total in asked:
                answer = caller.call("devis", {"reference": reference, "quantite": quantity})
                assert Decimal(answer.result["total"]) == total
            return (time.perf_counter() - started) * 1000 / len(asked)

        report("A new worker's first quote, ms", [milliseconds(rounds[0][:1])])
        return [milliseconds(asked) for asked in rounds]


def time_libreoffice(folder: Path, workbook: Path, rounds: list[list[Quote]]) -> None:
    """Left running with the file open, which is its best case; then started for one quote, as a script would."""
    command = ["/usr/bin/python3", Path(__file__).with_name("libreoffice.py"), workbook, folder / "profile"]
    done = subprocess.run(command, input=json.dumps(rounds, default=float).encode(), stdout=subprocess.PIPE, check=True)
    report("LibreOffice, kept open: a quote, ms", json.loads(done.stdout))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "csv", "--outdir", folder, workbook]
    started = time.perf_counter()
    subprocess.run(convert, check=True, capture_output=True)
    report("LibreOffice, started for the file: ms", [(time.perf_counter() - started) * 1000])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    random = Random(1)
    prices = {f"P{number:05}": Decimal(random.randrange(50, 20_000)) / 100 for number in range(ROWS)}
    rows = [["Référence", "Prix"], *([reference, float(price)] for reference, price in prices.items())]
    book = {"Devis": QUOTE["Devis"] | {"B3": "P00000"}, "Articles": QUOTE["Articles"] | {"A1": rows}}
    rounds = [quotes(prices, random) for _ in range(parser.parse_args().rounds)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workbook = save(folder, book)
        is_met = report("A warm quote, through the sandbox, ms", time_hns(folder, workbook, rounds), 5, at_most=True)
        time_libreoffice(folder, workbook, rounds)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
