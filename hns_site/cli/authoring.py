"""The arguments of a package author's commands. They need no server, no database and no Django."""

import argparse
import json
from pathlib import Path

from hns.i18n import gettext as _
from hns_site.cli.loading import for_good


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    def add(name: str, summary: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.add_argument("folder", type=Path, metavar="DIR", help=_("the package's folder"))
        parser.set_defaults(run=_run, task=name)
        return parser

    new = add("new", _("Start a package."))
    new.add_argument("--from", dest="source", type=Path, metavar="FILE", help=_("a spreadsheet to write it for"))

    add("check", _("Load a package in the sandbox, import its initial file and run its examples."))

    call = add("call", _("Import a file and call one tool, both in the sandbox."))
    call.add_argument("tool", metavar="TOOL", help=_("the tool's name"))
    instead = _("a file to import, instead of the sample or the initial file of its kind")
    call.add_argument("--file", dest="files", action="append", default=[], type=Path, metavar="F", help=instead)
    call.add_argument("--args", default="{}", metavar="JSON", help=_("the tool's arguments, as a JSON object"))

    pack = add("pack", _("Check a package and zip it for upload."))
    pack.add_argument("-o", "--output", type=Path, metavar="ZIP", help=_("where to write, instead of NAME-VERSION.zip"))

    summary = _("Print the JSON Schema of hns.toml.")
    commands.add_parser("schema", help=summary, description=summary).set_defaults(run=_print_schema)


def _print_schema(options: argparse.Namespace) -> None:
    from hns.manifest import Manifest

    print(
        json.dumps(
            {"$schema": "https://json-schema.org/draft/2020-12/schema", **Manifest.model_json_schema()}, indent=2
        )
    )


def _run(options: argparse.Namespace) -> None:
    from apps.sandbox import template

    if options.task != "new":
        template.start_early()
    with for_good():
        from hns_site.cli import workbench  # it loads pydantic, which `hns --help` should not wait for

    workbench.run(options)
