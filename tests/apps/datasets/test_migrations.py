"""The data migrations, on rows as 0.1.0 wrote them. Their tables have only gained columns since."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from apps.datasets.models import DataVersion, Node
from apps.packages.models import Package
from tests.support.people import NODE, PIPELINE


def migrate(name):
    for operation in import_module(f"apps.datasets.migrations.{name}").Migration.operations:
        if hasattr(operation, "code"):
            operation.code(apps, SimpleNamespace(connection=connection))


def test_nodes_that_never_held_now_hold_suspicious_files(node, editor):
    for before, after in [("never", "suspicious"), ("always", "always")]:
        Node.objects.update(hold=before)
        migrate("0002_hold_suspicious_versions")
        assert editor.get(f"{NODE}/").json()["hold"] == after


def test_packages_that_nobody_chose_to_share_become_private_and_no_node_loses_its_tools(
    pipeline, release, admin, editor
):
    for name, who in [("tarifs", editor), ("chosen", editor), ("placed", admin), ("withdrawn", admin)]:
        release(name=name)
        who.post(f"{PIPELINE}/nodes/", slug=name, package=name, prefix=name)
    admin.patch("packages/tarifs/", owners=["admin"])
    for name, is_shared in [("chosen", False), ("chosen", True), ("placed", False), ("placed", True)]:
        admin.patch(f"packages/{name}/", is_shared=is_shared)
    Node.granted_packages.through.objects.all().delete()
    DataVersion.objects.update(is_initial=False)
    admin.patch("packages/withdrawn/", is_shared=False)
    tools = editor.tools()

    migrate("0004_unshare_packages")

    assert [package.name for package in Package.objects.filter(is_shared=True)] == ["chosen", "placed"]
    admin.patch("packages/placed/", is_shared=False)
    assert editor.tools() == tools
    assert [tool for tool in tools if tool.endswith("price")] == ["tarifs_price", "chosen_price", "placed_price"]
    assert editor.get(f"{NODE}/versions/0/file/").status_code == 403
