"""The `hns` command. Each group of commands imports what it needs when it runs, so that all start quickly."""

import argparse
import io
import sys
from collections.abc import Sequence

from apps.sandbox.config import BadSetting
from hns_site.cli import authoring, serving


class _ShowVersion(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *given: object, **named: object) -> None:
        from importlib.metadata import version

        print(version("hns"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hns", description="Exact answers from your spreadsheets, over MCP.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serving.add_commands(commands)
    authoring.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8, whatever the locale
    try:
        options.run(options)
    except BadSetting as error:
        sys.exit(str(error))
