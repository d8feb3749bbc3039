import pytest

from apps.datasets.models import DataVersion
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import csv


def test_writers_are_chosen_from_the_pipelines_teams(node, admin, editor, outsider):
    admin.post("teams/", name="Achats")

    assert "not one of the pipeline's teams" in editor.patch(f"{NODE}/", writer_teams=["Achats"]).json()["message"]
    assert "in none of the pipeline's teams" in editor.patch(f"{NODE}/", writer_users=["outsider"]).json()["message"]
    assert editor.get(f"{NODE}/").json()["writer_users"] == ["writer"]


def test_leaving_the_team_ends_the_right_to_write_for_good(node, admin, writer):
    admin.patch("users/writer/", teams=[])
    assert writer.post(f"{NODE}/imports/").status_code == 404

    admin.patch("users/writer/", teams=["Ventes"])
    assert writer.hand_in(csv(12))["outcome"] == "refused"


def test_a_team_that_leaves_the_pipeline_loses_the_right_to_write(node, admin, editor, member):
    admin.post("teams/", name="Tous")
    admin.patch("users/member/", teams=["Ventes", "Tous"])
    editor.patch(f"{NODE}/", writer_teams=["Ventes"])
    assert "upload_url" in member.status()

    assert admin.patch(f"{PIPELINE}/", teams=["Tous"]).status_code == 200

    assert "upload_url" not in member.status()
    assert member.hand_in(csv(12))["outcome"] == "refused"


def test_a_hidden_tool_is_neither_listed_nor_callable(node, editor, member):
    assert member.price() == "10.00"

    editor.patch(f"{NODE}/", hidden_tools=["price"])

    assert member.tools() == ["references", "data_status"]
    assert member.call(sku="A1").status_code == 404


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hidden_tools": ["prices"]}, "no tool named prices"),
        ({"hiden_tools": ["price"]}, "hiden_tools: There is no such field"),
        ({"prefix": "Été"}, "lower-case"),
        ({"source_file": "tarifs.csv"}, "Choose the folder"),
        ({"keep_versions": 0}, "keep_versions"),
    ],
)
def test_a_mistaken_setting_is_refused_with_its_cause(node, editor, change, cause):
    refusal = editor.patch(f"{NODE}/", **change)

    assert refusal.status_code == 400
    assert cause in refusal.json()["message"]


def test_two_tools_never_share_a_name(node, editor):
    assert (
        "two tools named price, references"
        in editor.post(f"{PIPELINE}/nodes/", slug="bis", package="tarifs").json()["message"]
    )
    assert (
        "already has a node"
        in editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs", prefix="x").json()["message"]
    )

    assert editor.post(f"{PIPELINE}/nodes/", slug="bis", package="tarifs", prefix="lyon").status_code == 201
    assert editor.patch(f"{PIPELINE}/nodes/bis/", prefix="").status_code == 400
    assert editor.tools() == ["price", "references", "lyon_price", "lyon_references", "data_status"]
    assert editor.call("lyon_price", sku="B2").json()["result"] == {"total": "5.00"}


def test_a_package_in_use_stays_and_a_deleted_pipeline_takes_its_data_along(node, admin):
    admin.hand_in(csv(12))
    assert "is used by" in admin.delete("packages/tarifs/").json()["message"]

    assert admin.delete(f"{PIPELINE}/").status_code == 204

    assert not DataVersion.objects.exists()
    assert admin.delete("packages/tarifs/").status_code == 204


def test_a_history_is_refused_while_a_tool_has_the_name_of_its_own(node, release, editor, workers):
    release("2.0.0", extra='@hns.tool\ndef data_changes(db: hns.Database) -> None:\n    """Its own."""')
    workers.settle()

    assert "two tools named data_changes" in editor.patch(f"{NODE}/", history=True).json()["message"]
    assert editor.patch(f"{NODE}/", history=True, hidden_tools=["data_changes"]).status_code == 200
