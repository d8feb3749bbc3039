"""The files of deploy/, as far as they can be tried without a container engine."""

import re
import secrets
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from hns_site.cli import build_parser
from tests.support.installation import Installation, environment
from tests.support.servers import Redis

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def settings_of(service):
    """The image's variables, those of .env once it is filled in, and the service's own."""
    image = re.search(r"^ENV (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)[1]
    given = re.findall(r"^(\w+)=(.*)", (DEPLOY / "env.example").read_text(), re.MULTILINE)
    filled = {name: value or secrets.token_hex(32) for name, value in given}
    own = {
        name: re.sub(r"\$\{(\w+)[^}]*\}", lambda variable: filled[variable[1]], value)
        for name, value in SERVICES[service]["environment"].items()
    }
    variables = dict(word.split("=") for word in shlex.split(image)) | filled | own
    return {name: value for name, value in variables.items() if name.startswith("HNS_")}


def test_each_service_runs_a_command_that_exists():
    commands = [service["command"] for service in SERVICES.values() if "build" in service]
    assert [build_parser().parse_args([command]).run.__name__ for command in commands] == ["web", "worker", "beat"]


def test_the_deployment_check_is_clean_with_the_settings_of_the_compose_file(postgresql, tmp_path):
    with Redis() as redis:
        here = {"HNS_HOME": str(tmp_path), "HNS_DATABASE_URL": postgresql.new_database(), "HNS_REDIS_URL": redis.url}
        settings = settings_of("web")
        assert here.keys() < settings.keys()

        report = Installation(tmp_path, **settings | here).run("manage", "check", "--deploy", "--fail-level", "WARNING")

    assert "no issues" in report


def test_starting_loads_no_library_that_only_some_work_needs(tmp_path):
    script = "import sys, hns_site.asgi, hns_site.urls, hns_site.celery as c; c.schedule(); print(*sys.modules)"
    heavy = {"anthropic", "boto3", "google.genai", "mcp", "msal", "office365", "openai", "openpyxl", "pydantic_ai"}
    heavy |= {"prometheus_client", "pypdf", "python_calamine", "trafilatura"}

    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment(tmp_path), text=True).split()

    assert {"apps.console.folders.admin", "apps.folders.api", "apps.llm.clients", "apps.llm.tasks"} <= set(loaded)
    assert heavy.intersection(loaded) == set()
