"""The example packages on a pipeline of their own, and what to paste to see them answer."""

import io
import json
import shlex
from itertools import count

from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from apps.accounts.models import ApiKey, Team, User
from apps.accounts.services import create_key, create_team, create_user
from apps.core import files, revision
from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.packages.models import PackageVersion
from apps.packages.samples import Sample
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from apps.pipelines.models import Pipeline
from apps.pipelines.services import create_pipeline
from apps.sandbox.archive import pack
from hns.worker.manifest import read_manifest
from hns_site.home import ASSETS

NAME = "demo"
EXAMPLES = ("pepiniere", "imprimerie", "sejours", "fournisseurs")


def install_demo() -> str:
    """Install the demo unless it is there, and describe it."""
    pipeline = Pipeline.objects.filter(slug=NAME).first() or _install()
    user = User.objects.filter(username=NAME).first() or create_user(
        actor=SYSTEM, username=NAME, teams=pipeline.teams.all()
    )
    key = _key_of(user)
    lines = [f"MCP:   {pipeline.mcp_url}", f"Key:   {key}"]
    node = pipeline.nodes.first()
    if node and node.package_version and node.package_version.examples:
        example = node.package_version.examples[0]
        command = _curl(pipeline.mcp_url, key, node.published_name(example["tool"]), example["arguments"])
        lines += ["", "Paste this in another terminal to get a quote:", "", command]
    return "\n".join(lines)


def _key_of(user: User) -> str:
    """The same key at every start, until it is revoked.

    A client that was given it goes on working, and keys do not pile up. Like any key it is stored only as a hash, so it
    is derived again from the installation's secret key.
    """
    with revision.locked():
        for number in count():
            digest = salted_hmac("hns.demo", f"{user.pk}/{number}", algorithm="sha256").digest()
            token = urlsafe_base64_encode(digest)
            key = user.keys.filter(digest=ApiKey.hash(ApiKey.PREFIX + token)).first()
            if key is None:
                create_key(actor=SYSTEM, user=user, name=NAME, token=token)
            if key is None or key.revoked_at is None:
                break
    return ApiKey.PREFIX + token


def _install() -> Pipeline:
    versions = [_upload(example) for example in EXAMPLES]
    with revision.locked():  # all or nothing, so that an interrupted start leaves no half-made demo
        team = Team.objects.filter(name=NAME).first() or create_team(actor=SYSTEM, name=NAME)
        pipeline = create_pipeline(actor=SYSTEM, slug=NAME, name="Démo", teams=[team])
        for version in versions:
            approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
            create_node(
                actor=SYSTEM, pipeline=pipeline, package=version.package, slug=version.package.name, writer_teams=[team]
            )
    return pipeline


def _upload(example: str) -> PackageVersion:
    folder = ASSETS / "examples" / example
    paths = [folder / kind.sample for kind in read_manifest(folder).kinds.values() if kind.sample]
    samples = [Sample(files.store(io.BytesIO(path.read_bytes())), path.name) for path in paths]
    zipped = pack(folder, settings.HNS_SANDBOX.limits, leave_out=paths)
    return upload_package(actor=SYSTEM, content=io.BytesIO(zipped), samples=samples)[0]


def _curl(url: str, key: str, tool: str, arguments: dict[str, object]) -> str:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = [
        f"Authorization: Bearer {key}",
        "Content-Type: application/json",
        "Accept: application/json, text/event-stream",
    ]
    options = [word for header in headers for word in ("-H", header)]
    return shlex.join(["curl", "-s", url, *options, "-d", json.dumps(request, ensure_ascii=False)])
