"""Times a whole import, sandbox and validation included, beside pandas. Needs `pip install -e .[bench]`.

    python benchmarks/imports/run.py [--rows 200000] [--runs 5] [--only csv] [--scale] [--keep FOLDER]

Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).parent
PANDAS = """
import sqlite3, sys, pandas
path, database = sys.argv[1:]
frame = pandas.{read}
with sqlite3.connect(database) as connection:
    print(frame.to_sql("sales", connection, index=False, if_exists="replace"))
"""
HNS = Path(sys.executable).with_name("hns")
# For each format: what HNS is compared with, and how many times as fast it must be, if there is a target.
RIVALS = {
    "xlsx": {"read_excel(path, engine='openpyxl')": 5.0, "read_excel(path, engine='calamine')": 1.3},
    "csv": {
        "read_csv(path, sep=';', decimal=',', parse_dates=[6, 7], dayfirst=True)": 1.0,
        "read_csv(path, sep=';', decimal=',')": 1.0,
    },
    "quoted.csv": {"read_csv(path, sep=';', decimal=',')": None},
}
MOST_MEGABYTES = {"xlsx": 450, "csv": 150, "quoted.csv": 150}
TARGET_ROWS = 200_000
SIZES = (20_000, TARGET_ROWS, 1_000_000)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu_seconds:6.2f} s CPU {self.megabytes:5.0f} MB"


def measure(command: list[str | Path], rows: int) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
    if status or str(rows) not in output:
        sys.exit(f"{command[0]} did not import {rows} rows: {output}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def table(folder: Path, rows: int, kind: str) -> Path:
    path = folder / f"sales-{rows}.{kind}"
    if not path.exists():  # in its own process, since a child's peak memory starts from its parent's
        subprocess.run([sys.executable, HERE / "files.py", str(rows), path], check=True)
    return path


def import_with_hns(path: Path, rows: int) -> Cost:
    os.environ["HNS_MAX_FILE_MB"] = "200"  # a million rows of CSV pass the default
    return measure([HNS, "call", HERE / "package", "count", "--file", path], rows)


def import_with_pandas(read: str, path: Path, rows: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measure([sys.executable, "-c", PANDAS.format(read=read), path, Path(folder, "sales.db")], rows)


def compare(folder: Path, kinds: list[str], rows: int, runs: int) -> bool:
    verdicts = []
    for kind in kinds:
        path, rivals = table(folder, rows, kind), RIVALS[kind]
        # In turns, so that a busy moment of the machine weighs on all alike.
        turns = [
            [import_with_hns(path, rows), *(import_with_pandas(read, path, rows) for read in rivals)]
            for _run in range(runs)
        ]
        ours, *others = zip(*turns, strict=True)
        verdicts.append(max(cost.megabytes for cost in ours) < MOST_MEGABYTES[kind])
        print(f"{kind}, {rows} rows, {path.stat().st_size / 1e6:.0f} MB\n{min(ours)}  HNS")
        for (read, target), theirs in zip(rivals.items(), others, strict=True):
            ratios = [other.seconds / own.seconds for own, other in zip(ours, theirs, strict=True)]
            verdicts.append(target is None or median(ratios) >= target)
            print(f"{min(theirs)}  {read} + to_sql")
            print(f"    HNS x{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}; target: {target})", end="")
            print(f", x{min(theirs).seconds / min(ours).seconds:.2f} between the quickest runs")
        print("  each turn:", *("/".join(f"{cost.seconds:.2f}" for cost in turn) for turn in turns))
    return all(verdicts) or rows != TARGET_ROWS


def scale(folder: Path, kinds: list[str], runs: int) -> bool:
    verdicts = []
    for kind in kinds:
        turns = [[import_with_hns(table(folder, rows, kind), rows) for rows in SIZES] for _run in range(runs)]
        costs = dict(zip(SIZES, map(min, zip(*turns, strict=True)), strict=True))
        for rows, cost in costs.items():
            print(f"{kind:11}{rows:9} rows {cost} {cost.cpu_seconds / rows * 1e6:6.1f} µs of CPU a row")
        verdicts.append(costs[1_000_000].cpu_seconds < 5 * 1.25 * costs[TARGET_ROWS].cpu_seconds)
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=TARGET_ROWS)
    parser.add_argument("--runs", type=int, default=5, help="a ratio is the median of the runs' own ratios")
    parser.add_argument("--only", choices=RIVALS, help="one format")
    parser.add_argument("--scale", action="store_true", help="time HNS alone, from 20,000 to 1,000,000 rows")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the generated files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, kinds = options.keep or Path(scratch), [options.only] if options.only else list(RIVALS)
        runs = options.runs
        is_met = scale(folder, kinds, runs) if options.scale else compare(folder, kinds, options.rows, runs)
    sys.exit(0 if is_met else "A target was missed.")


if __name__ == "__main__":
    main()
