import pytest

from apps.core.actors import SYSTEM
from apps.datasets import importing
from apps.packages.services import revoke_version
from apps.pipelines.calls import call_tool_blocking
from apps.pipelines.models import Door
from apps.pipelines.snapshot import take_snapshot
from apps.pipelines.sources import CallContext, ToolError
from tests.support.node_pages import node_url
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import SOURCE, SUPERSTITIOUS, csv

STOCK_TOOL = '@hns.tool\ndef stock(db: hns.Database) -> int:\n    """How many."""\n    return 1'
OTHER_SOURCE = SOURCE.replace("def price(", "def stock(").replace("def references(", "def skus(")


def revoke(version):
    revoke_version(actor=SYSTEM, version=version, sha256=version.sha256)


def test_an_unapproved_version_sees_no_data_and_the_node_says_so(pipeline, release, editor):
    release(approve=False)

    created = editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs").json()

    assert "no approved version" in created["problem"]
    assert editor.tools() == ["data_status"]
    assert editor.hand_in(csv(12))["outcome"] == "refused"
    assert editor.call(sku="A1").status_code == 404


def test_a_node_runs_the_last_uploaded_of_the_approved_versions(node, release, editor, workers):
    release("3.0.0", factor=3)
    release("2.0.0", factor=2)
    release("4.0.0", approve=False)
    workers.settle()

    state = editor.get(f"{NODE}/").json()

    assert (state["package_version"], state["awaiting_approval"]) == ("2.0.0", "4.0.0")
    assert editor.price() == "20.00"


def test_an_update_switches_code_and_data_together(node, release, editor, workers):
    editor.hand_in(csv(12))

    with workers.paused():
        release("2.0.0", factor=2)
        assert editor.price() == "12.00"
    workers.settle()

    assert (editor.price(), editor.ask()["data"]["version"]) == ("24.00", 2)


def test_after_a_failed_update_the_old_pair_serves_until_a_file_suits_the_new_code(node, release, editor, workers):
    editor.hand_in(csv(13))
    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    workers.settle()

    assert editor.price() == "13.00"
    assert "Thirteen is unlucky" in editor.get(f"{NODE}/").json()["update_error"]
    assert editor.user.notifications.get().event == "node.update_failed"
    assert editor.post(f"{NODE}/retry-update/?wait=60").json()["outcome"] == "failed"

    editor.hand_in(csv(13, rows=[("B2", 6), ("C3", 7)]))
    assert editor.call(sku="B2").json()["result"]["total"] == "6.00"

    editor.hand_in(csv(14))
    assert editor.price() == "28.00"
    assert editor.get(f"{NODE}/").json()["update_error"] == ""


def test_an_update_whose_tool_names_would_clash_waits_for_the_editor(node, release, editor, workers):
    release(name="stocks", source=OTHER_SOURCE)
    editor.post(f"{PIPELINE}/nodes/", slug="stocks", package="stocks")
    editor.hand_in(csv(12))

    release("2.0.0", factor=2, extra=STOCK_TOOL)
    workers.settle()

    assert editor.price() == "12.00"
    assert "two tools named stock" in editor.get(f"{NODE}/").json()["update_error"]
    editor.patch(f"{NODE}/", hidden_tools=["stock"])
    assert editor.post(f"{NODE}/retry-update/?wait=60").json()["outcome"] == "imported"
    assert editor.price() == "24.00"


def test_a_revoked_version_stops_at_once_and_the_node_falls_back(node, release, editor, workers):
    second = release("2.0.0", factor=2)
    editor.hand_in(csv(12))
    assert editor.price() == "24.00"

    with workers.paused():
        revoke(second)
        assert editor.call(sku="A1").status_code == 404
        assert "revoked" in editor.status()["problem"]
    workers.settle()

    assert editor.price() == "12.00"


def test_a_revoked_version_does_not_come_back_after_a_failed_rebuild(node, release, editor, workers):
    revoke(node.package_version)
    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    third = release("3.0.0", factor=3)
    editor.hand_in(csv(13))

    revoke(third)
    workers.settle()

    assert editor.tools() == ["data_status"]
    assert "Thirteen is unlucky" in editor.status()["problem"]
    editor.make_current(0)
    assert editor.price() == "20.00"


def test_a_version_revoked_during_an_import_does_not_publish(node, release, editor, workers, monkeypatch):
    second, build = release("2.0.0", factor=2), importing.build
    workers.settle()

    def build_then_revoke(plan):
        built = build(plan)
        revoke(second)
        return built

    monkeypatch.setattr(importing, "build", build_then_revoke)

    assert editor.hand_in(csv(12))["version"] == 2
    workers.settle()
    assert editor.price() == "12.00"


def test_pinned_calls_keep_their_version_unless_its_code_is_revoked(node, release, editor, workers):
    editor.hand_in(csv(12))
    context = CallContext(editor.actor, Door.REST, pins=take_snapshot(node.pipeline).pins())
    release("2.0.0", factor=2)
    workers.settle()

    assert call_tool_blocking("ventes", "price", {"sku": "A1"}, context)["result"] == {"total": "12.00"}
    revoke(node.package_version)
    with pytest.raises(ToolError, match="withdrawn"):
        call_tool_blocking("ventes", "price", {"sku": "A1"}, context)


def test_choosing_another_package_rebuilds_the_data_or_is_refused(node, release, editor):
    release(name="promo", factor=2, extra=SUPERSTITIOUS)
    editor.hand_in(csv(13))

    refusal = editor.patch(f"{NODE}/", package="promo")
    assert (refusal.status_code, refusal.json()["message"]) == (400, "Thirteen is unlucky.")
    assert (editor.get(f"{NODE}/").json()["package"], editor.price()) == ("tarifs", "13.00")

    editor.hand_in(csv(14))
    assert editor.patch(f"{NODE}/", package="promo").json()["package"] == "promo"
    assert editor.price() == "28.00"


def test_a_node_that_has_lost_its_package_says_so_until_an_administrator_gives_it_back(
    pipeline, release, admin, editor, workers
):
    release()
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs")
    admin.patch("packages/tarifs/", is_shared=False)
    release("2.0.0", factor=2)

    assert editor.get(f"{NODE}/").json()["package_version"] == "1.0.0"
    assert editor.hand_in(csv(11))["outcome"] == "refused"
    assert "Not serving The package tarifs is not shared" in text_of(editor.pages.get("/admin/"), "#attention")
    editor.patch(f"{NODE}/", package="tarifs")
    assert editor.tools() == ["data_status"]

    node = pipeline.nodes.get()
    assert "Let this node use the package" in admin.pages.get(node_url(node)).text
    admin.pages.post(node_url(node, "allow_package"))
    workers.settle()
    assert editor.price() == "20.00"


def test_an_editors_last_choice_wins_over_a_rebuild_that_is_still_waiting(node, release, editor, workers):
    editor.hand_in(csv(11))
    editor.hand_in(csv(12))
    release("2.0.0", factor=2)
    release(name="promo", factor=3)
    workers.settle()

    with workers.paused():
        assert editor.post(f"{NODE}/versions/1/make-current/").status_code == 202
        assert editor.patch(f"{NODE}/?wait=0", package="promo").status_code == 202
        assert editor.make_current(3).status_code == editor.patch(f"{NODE}/", package="tarifs").status_code == 200
    workers.settle()

    assert editor.price() == "24.00"


def test_a_change_of_package_that_may_fail_takes_no_other_change_with_it(node, release, editor):
    editor.hand_in(csv(11))
    release(name="promo")

    assert "change it alone" in editor.patch(f"{NODE}/", package="promo", hold="always").json()["message"]
    unchanged = editor.get(f"{NODE}/").json()
    assert (unchanged["package"], unchanged["hold"]) == ("tarifs", "suspicious")
