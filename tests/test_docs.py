"""The docs say what is so: the tutorial runs, links lead somewhere, and no setting, command or SDK name is left out."""

import json
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import hns
from apps.sandbox.config import Limits
from hns_site.cli import build_parser
from tests.support.installation import Installation
from tests.support.programs import require

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
LIMITS = {f"HNS_{limit.name.upper()}": limit.default for limit in fields(Limits)}


def holds(printed, expected):
    if isinstance(expected, dict):
        return isinstance(printed, dict) and all(holds(printed.get(name), part) for name, part in expected.items())
    return printed == expected


def objects_in(text):
    for start in re.finditer(r"\{", text):
        try:
            yield json.JSONDecoder().raw_decode(text, start.start())[0]
        except ValueError:
            continue


@pytest.mark.recovery
def test_the_tutorial_gives_the_answers_that_it_shows(tmp_path):
    require("curl")
    tutorial = (ROOT / "docs/python-tutorial.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE)
    files = iter(["tarifs/package.py", "ask.py"])
    steps = {"sh": lambda text: text, "python": lambda text: f"cat >> {next(files)} <<'END'\n\n{text}END\n"}
    script = "".join(steps[kind](text) for kind, text in blocks if kind in steps)

    with Installation(tmp_path) as installation:
        installation.start()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-e", "-c", script.replace("http://127.0.0.1:8000", installation.url)],
            cwd=tmp_path,
            env={**installation.environment, "PATH": path},
            capture_output=True,
            text=True,
        )

    assert done.returncode == 0, done.stdout + done.stderr
    for expected in (json.loads(text) for kind, text in blocks if kind == "json"):
        assert any(holds(printed, expected) for printed in objects_in(done.stdout)), done.stdout


def settings_source():
    elsewhere = [ROOT / "apps/sandbox/config.py", ROOT / "apps/operations/identity.py"]
    return "".join(path.read_text() for path in [*(ROOT / "hns_site").rglob("*.py"), *elsewhere])


def test_every_setting_is_documented():
    read = {*re.findall(r'"(HNS_[A-Z_]+)"', settings_source()), *LIMITS}

    assert set(re.findall(r"HNS_[A-Z_]+[A-Z]", (ROOT / "docs/settings.md").read_text())) == read


def test_every_number_has_its_true_default():
    read = re.findall(r'(?:number|env\.int)\("(HNS_\w+)", ([\d_]+)', settings_source())
    shown = re.findall(r"^\| `(HNS_\w+)` \| ([\d,]+) \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)

    defaults = {name: int(number) for name, number in read} | LIMITS
    assert {name: int(number.replace(",", "")) for name, number in shown} == defaults


def test_every_command_and_sdk_name_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    commands = build_parser()._subparsers._group_actions[0].choices

    assert [name for name in commands if f"hns {name}" not in manual] == []
    assert [name for name in hns.__all__ if f"hns.{name}" not in (ROOT / "docs/sdk.md").read_text()] == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    links = [
        (page, (page.parent / target).resolve())
        for page in PAGES
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", page.read_text())
    ]

    assert [(page.name, target.name) for page, target in links if not target.exists()] == []
    assert set(PAGES[1:]) - {target for _, target in links} == set()


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    assert [
        (page.name, target, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", page.read_text())
        if anchor not in anchors(page.parent / (target or page.name))
    ] == []
