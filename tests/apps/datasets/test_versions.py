from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from apps.datasets.replays import replay_update, replay_versions
from apps.pipelines.models import Call
from tests.support.people import NODE
from tests.support.site import eventually
from tests.support.tarifs import SUPERSTITIOUS, csv


def history(editor):
    return [(version["number"], version["current"]) for version in editor.get(f"{NODE}/versions/").json()["results"]]


def test_make_current_switches_at_once_and_keeps_the_history(node, editor, workers):
    editor.hand_in(csv(11))
    editor.hand_in(csv(12))

    with workers.paused():
        assert editor.make_current(1).json()["current"]
        assert editor.price() == "11.00"

    assert history(editor) == [(2, False), (1, True), (0, False)]
    assert editor.get(f"{NODE}/versions/2/file/").getvalue() == csv(12)
    entry = AuditEntry.objects.first()
    assert (entry.actor, str(entry)) == ("editor", "Made version 1 current, in place of 2.")


def test_a_version_built_by_other_code_is_rebuilt_first(node, editor, release, workers):
    editor.hand_in(csv(11))
    editor.hand_in(csv(12))
    release("2.0.0", factor=2)
    workers.settle()

    chosen = editor.make_current(1).json()

    assert (chosen["number"], chosen["current"], chosen["package_version"]) == (4, True, "2.0.0")
    assert editor.price() == "22.00"


def test_make_current_is_refused_when_the_rebuild_fails(node, editor, release, workers):
    editor.hand_in(csv(13))
    editor.hand_in(csv(12))
    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    workers.settle()

    chosen = editor.make_current(1).json()

    assert (chosen["outcome"], chosen["message"], chosen["current"]) == ("failed", "Thirteen is unlucky.", False)
    assert editor.price() == "24.00"


def test_only_so_many_versions_are_kept_and_only_an_editor_brings_a_lost_one_back(node, editor, writer):
    for price in (11, 12, 13):
        writer.hand_in(csv(price))
    editor.make_current(1)

    editor.patch(f"{NODE}/", keep_versions=1)

    assert history(editor) == [(3, False), (1, True), (0, False)]
    again = writer.hand_in(csv(12))
    assert (again["outcome"], again["version"]) == ("duplicate", 2)
    assert editor.hand_in(csv(12))["version"] == 4
    assert history(editor) == [(4, True), (0, False)]


def test_the_uploader_and_the_agent_read_what_changed(node, writer, editor):
    run = writer.hand_in(csv("11,2", rows=[("B2", 5), ("C3", 7), ("D4", 1)]))

    assert "1 added, 1 changed, largest +12 %" in run["message"]
    assert writer.status()["last_change"] == "Rows: 1 added, 1 changed, largest +12 %."
    assert "notice" not in writer.ask()["data"]
    [table] = editor.get(f"{NODE}/versions/1/changes/?since=0").json()["tables"]
    assert [(row["kind"], row["key"]) for row in table["rows"]] == [("changed", ["A1"]), ("added", ["D4"])]


def test_recent_calls_are_replayed_on_another_version_or_on_unapproved_code(node, editor, release):
    editor.patch(f"{NODE}/", prefix="paris")
    for sku in ("A1", "B2", "A1", "Z9"):
        editor.call("paris_price", sku=sku)
    editor.hand_in(csv(12))
    eventually(lambda: Call.objects.count() == 4)
    node.refresh_from_db()

    data = replay_versions(actor=editor.actor, old=node.versions.get(number=0), new=node.current)
    code = replay_update(actor=SYSTEM, node=node, package_version=release("2.0.0", factor=2, approve=False))

    assert data.total == 3
    assert [(change.old.result, change.new.result) for change in data.differences] == [
        ({"total": "10.00"}, {"total": "12.00"})
    ]
    assert sorted(change.new.result["total"] for change in code.differences) == ["10.00", "24.00"]
    assert history(editor) == [(1, True), (0, False)]


def test_a_call_about_another_day_is_replayed_without_its_day(node, editor):
    editor.patch(f"{NODE}/", history=True)
    editor.call(sku="A1", as_of="2099-01-01")
    editor.hand_in(csv(12))
    eventually(lambda: Call.objects.count() == 1)
    node.refresh_from_db()

    [change] = replay_versions(actor=editor.actor, old=node.versions.get(number=0), new=node.current).differences

    assert (change.old.result, change.new.result) == ({"total": "10.00"}, {"total": "12.00"})
