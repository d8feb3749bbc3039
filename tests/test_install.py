"""Each way of installing HNS serves the demo from an empty folder. Run by `make test-install`."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx2
import pytest

from tests.support.installation import Installation
from tests.support.programs import require

pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]

ROOT = Path(__file__).resolve().parent.parent
# What loads only with other settings or at first use, and could lean on a library that only developers have.
BACKENDS = """
import kombu.transport.redis, psycopg_pool, storages.backends.s3, office365.graph_client, trafilatura
from pydantic_ai.models import anthropic, google, openai, openrouter
"""


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def repository(folder):
    require("git")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def shared_venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


@pytest.fixture
def venv(shared_venv):
    """Without HNS. Its libraries stay from one way to the next, since they are most of the wait."""
    yield shared_venv
    subprocess.run([shared_venv / "bin/pip", "uninstall", "-qy", "hns"], check=True)


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_installed_hns_serves_the_demo(source, venv, tmp_path):
    require("curl")
    pip = [venv / "bin/pip", "install", "-q", "--no-compile", "-c", ROOT / "requirements.txt"]
    subprocess.run([*pip, source(tmp_path / "dist")], check=True)

    with Installation(tmp_path, program=str(venv / "bin/hns"), HNS_ADMIN_PASSWORD="") as installation:
        installation.start("--demo")
        command = re.search(r"^curl .*", installation.output, re.MULTILINE)[0]
        answer = json.loads(subprocess.run(command, shell=True, capture_output=True, check=True).stdout)
        example = tomllib.loads((ROOT / "examples/imprimerie/hns.toml").read_text())["examples"][0]
        call = {"name": example["tool"], "arguments": example["arguments"]}
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        flyers = json.loads(subprocess.run([*shlex.split(command)[:-1], request], capture_output=True).stdout)
        with httpx2.Client(base_url=installation.url, follow_redirects=True, trust_env=False) as browser:
            page = browser.get("/admin/", headers={"Accept-Language": "fr"}).text
            styles = {browser.get(path).status_code for path in re.findall(r'href="([^"]+\.css)"', page)}
            missing = browser.get("/nowhere/").text

        assert answer["result"]["structuredContent"]["result"]["total"] == "168.60"
        assert "result" in flyers["result"]["structuredContent"]
        assert "Mot de passe" in page
        assert styles == {200}
        assert "DEBUG" not in missing
        assert "with the password" in installation.output
        assert subprocess.run([venv / "bin/python", "-c", BACKENDS], cwd=tmp_path).returncode == 0
        assert {path.suffix for path in venv.glob("lib/*/site-packages/hns*/locale/fr/*/*")} >= {".mo"}
