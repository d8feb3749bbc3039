"""Versions that come into force at a date, and questions about other days. Summer time starts on 30 March 2031."""

from datetime import datetime, timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from apps.core.models import AuditEntry
from apps.datasets.models import Period
from tests.support import grossiste, tarifs
from tests.support.grossiste import FIRST, net, remises
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import SUPERSTITIOUS, csv


@pytest.fixture
def travel(monkeypatch, settings, workers):
    """Set the clock, which then goes on running."""
    settings.TIME_ZONE = "Europe/Paris"
    real, shift = timezone.now, SimpleNamespace(by=timedelta())
    monkeypatch.setattr(timezone, "now", lambda: real() + shift.by)

    def travel(instant):
        workers.settle()
        shift.by = timezone.make_aware(datetime.fromisoformat(instant)) - real()

    travel("2031-01-10 12:00")
    return travel


def schedule(person, content, effective_at, name="tarifs.csv", node=NODE):
    body = {"file": SimpleUploadedFile(name, content), "effective_at": effective_at}
    return person.api.post(f"/api/{node}/imports/?wait=60", body).json()


def price_on(person, day):
    answer = person.call(sku="A1", as_of=day).json()
    return answer["result"]["total"] if "result" in answer else answer["message"]


def test_scheduled_versions_come_into_force_in_turn_with_no_worker_whatever_is_imported(
    travel, node, editor, writer, workers
):
    editor.patch(f"{NODE}/", keep_versions=1)
    run = schedule(writer, csv(14), "2031-03-30T03:00")
    assert (run["outcome"], run["version"]) == ("scheduled", 1)
    assert "2031-03-30 03:00 CEST" in run["message"]
    schedule(writer, csv(12), "2031-02-01")
    assert "comes into force on 2031-02-01" in writer.hand_in(csv(12))["message"]
    writer.hand_in(csv(11))
    assert writer.price() == "11.00"

    for instant, price in [("2031-02-01 00:00", "12.00"), ("2031-03-30 01:55", "12.00"), ("2031-03-30 03:00", "14.00")]:
        travel(instant)
        with workers.paused():
            assert writer.price() == price

    version = editor.get(f"{NODE}/versions/1/").json()
    assert (version["current"], version["in_force"]) == (True, [{"since": "2031-03-30T03:00:00+02:00", "until": None}])


def test_a_date_must_be_in_the_future_and_exist_exactly_once(travel, node, editor):
    for effective_at in ("2031-01-10T11:00", "2031-03-30T02:30", "2031-10-26T02:30", "demain"):
        assert "effective_at" in schedule(editor, csv(12), effective_at)["errors"]
    assert schedule(editor, csv(12), "2031-10-26T02:30+01:00")["outcome"] == "scheduled"


def test_a_scheduled_version_is_held_like_any_and_can_be_moved_or_withdrawn(travel, node, editor, writer):
    assert schedule(writer, csv(12, rows=[]), "2031-02-01")["outcome"] == "held"
    writer.hand_in(csv(11))
    assert editor.make_current(1).json()["scheduled"]
    assert "Coming into force later" in editor.pages.get(node.get_absolute_url()).text

    editor.pages.post(f"/admin/datasets/node/{node.pk}/versions/1/schedule/", {"day": "2031-03-01"})
    travel("2031-02-15")
    assert writer.price() == "11.00"
    assert not editor.post(f"{NODE}/versions/1/withdraw/").json()["scheduled"]
    travel("2031-03-15")
    assert writer.price() == "11.00"


def test_a_launch_after_the_date_rests_on_the_new_version(travel, node, editor):
    schedule(editor, csv(12), "2031-02-01")
    travel("2031-02-01")

    receipt = editor.launch()["answer"]["nodes"][0]["data"]

    assert (receipt["version"], receipt["effective_at"]) == (1, "2031-01-31T23:00:00Z")


def test_an_update_builds_scheduled_versions_again_and_holds_one_that_it_cannot_read(travel, node, editor, release):
    schedule(editor, csv(12), "2031-02-01")
    schedule(editor, csv(13), "2031-03-01")

    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    travel("2031-03-02")

    assert editor.price() == "24.00"
    assert "is held as version 2" in editor.ask()["data"]["notice"]
    assert "Thirteen is unlucky" in editor.get(f"{NODE}/versions/2/").json()["suspicion"]


def test_a_scheduled_file_is_built_again_when_another_kind_changes(travel, pipeline, editor):
    grossiste.place(pipeline, grossiste.release(samples=FIRST))
    schedule(editor, csv(15), "2031-03-01", "catalogue.csv", grossiste.NODE)
    grossiste.hand_in(editor, {"remises.csv": remises(3)})
    travel("2031-01-11")
    editor.patch(f"{grossiste.NODE}/", history=True)
    assert (net(editor), net(editor, as_of="2031-03-01")) == (7, 12)

    unlisted, unknown = (editor.call("data_changes", since_version=1, table=name).text for name in ("remises", "x"))
    assert "no table" in unlisted
    assert unlisted == unknown

    schedule(editor, remises(4), "2031-02-01", "remises.csv", grossiste.NODE)
    travel("2031-03-02")

    assert (net(editor), net(editor, as_of="2031-02-15")) == (11, 6)


def test_as_of_answers_from_the_data_of_that_day_or_not_at_all(travel, node, editor, member, release):
    assert "as_of" in price_on(member, "2031-01-10")
    editor.patch(f"{NODE}/", history=True)
    for instant, price in [("2031-02-01 09:00", 13), ("2031-03-30 23:30", 12), ("2031-04-05", 11)]:
        travel(instant)
        editor.hand_in(csv(price))
    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    travel("2031-04-10")

    days = ["2031-01-31", "2031-03-30", "2031-04-10", "2040-01-01", None]
    assert [price_on(member, day) for day in days] == ["20.00", "24.00", "22.00", "22.00", "22.00"]
    receipt = member.call(sku="A1", as_of="2031-03-30").json()["data"]
    assert (receipt["version"], receipt["as_of"], receipt["current"]) == (2, "2031-03-30", False)
    assert "not the current one" in receipt["notice"]

    assert "the history starts on 2031-01-10" in price_on(member, "2031-01-09")
    assert "the present package cannot read" in price_on(member, "2031-03-29")
    assert "must be a day" in price_on(member, "31/01/2031")
    editor.patch(f"{NODE}/", keep_versions=1)
    assert "no longer kept" in price_on(member, "2031-03-30")


def test_data_changes_tells_what_rose_by_more_than_five_per_cent_since_last_month(travel, node, editor, member):
    def changes(**arguments):
        answer = member.call("data_changes", **arguments).json()
        return answer.get("result") or answer["message"]

    def skus(**arguments):
        return [row["row"]["sku"] for row in changes(since="2031-01-31", **arguments)["rows"]]

    assert "data_changes" not in member.tools()
    editor.patch(f"{NODE}/", history=True)
    travel("2031-02-20")
    editor.hand_in(csv("10,5", rows=[("B2", "5,6"), ("C3", "4,2"), ("D4", 1)]))
    editor.hand_in(csv(99, rows=[]))

    assert changes(since="2031-01-31", above_percent=5)["rows"] == [
        {
            "table": "products",
            "change": "changed",
            "row": {"sku": "B2", "price": "5.6", "stock": None},
            "changes": {"price": {"old": "5", "new": "5.6", "percent": "12.00"}},
        }
    ]
    assert (skus(), skus(order="rise", limit=2), skus(change="added")) == (
        ["C3", "B2", "A1", "D4"],
        ["B2", "A1"],
        ["D4"],
    )
    assert changes(since_version=1)["total"] == 0
    assert "never been in force" in changes(since_version=2)
    assert "price" in changes(since_version=0, column="prise")
    assert "either since" in changes()


def test_data_changes_shows_no_table_of_python_code_that_its_package_does_not_name(pipeline, admin, editor, member):
    manifest = 'name = "tarifs"\nversion = "1"\naccepts = ["*.csv"]'
    content = tarifs.zipped({"hns.toml": manifest, "package.py": tarifs.SOURCE})
    admin.decide("approve", admin.upload_package(content).json())
    admin.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs", history=True)
    editor.hand_in(csv(10))

    assert "no table whose changes can be listed" in member.call("data_changes", since_version=1).json()["message"]


def test_data_changes_knows_nothing_of_a_restricted_column(pipeline, admin, editor, member):
    columns = (
        'sku = { header = "Référence", key = true }, cost = { header = "Prix HT", type = "number", only_for = "x" }'
    )
    manifest = f'name = "tarifs"\nversion = "1"\naccepts = ["*.csv"]\n[tables.products]\ncolumns = {{ {columns} }}'
    admin.decide("approve", admin.upload_package(tarifs.zipped({"hns.toml": manifest})).json())
    admin.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs", history=True)
    editor.hand_in(csv(10))
    editor.hand_in(csv(12, rows=[("B2", 5), ("C3", 7), ("D4", 1)]))

    rows = member.call("data_changes", since_version=1).json()["result"]["rows"]

    assert rows == [{"table": "products", "change": "added", "row": {"sku": "D4"}}]
    assert "no column" in member.call("data_changes", since_version=1, column="cost").json()["message"]


@pytest.mark.parametrize(("forgotten", "numbers"), [(0, [0, 1, 2, 1]), (2, [2, 1]), (4, [1])])
def test_stored_nodes_get_the_periods_that_their_audit_log_still_tells(node, editor, forgotten, numbers):
    editor.hand_in(csv(11))
    editor.hand_in(csv(12))
    editor.make_current(1)
    Period.objects.all().delete()
    told = AuditEntry.objects.filter(event__in=["node.created", "node.made_current"]).order_by("pk")
    AuditEntry.objects.filter(pk__in=[entry.pk for entry in told[:forgotten]]).delete()

    migration = import_module("apps.datasets.migrations.0010_periods_from_the_audit_log")
    migration.recall_periods(apps, SimpleNamespace(connection=connection))

    assert [period.number for period in node.periods.reverse()] == numbers
