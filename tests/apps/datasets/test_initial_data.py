"""An update keeps the initial file in force, and the approval page says beforehand what will happen."""

from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import SOURCE, csv

# A version that cannot read the first one's initial file, whose header is Prix HT.
RENAMED = SOURCE.replace("Prix HT", "Tarif")


def renamed(price, **options):
    return csv(price, **options).replace(b"Prix HT", b"Tarif")


def forecast(admin, version):
    return text_of(admin.pages.get(version.get_absolute_url()), ".forecast")


def approve(admin, version, workers):
    admin.decide("approve", {"name": version.package.name, "version": version.version, "sha256": version.sha256})
    workers.settle()


def history(editor):
    return [(each["number"], each["package_version"]) for each in editor.get(f"{NODE}/versions/").json()["results"]]


def test_an_update_keeps_the_initial_file_in_force_and_version_0_in_the_history(node, release, admin, editor, workers):
    version = release("2.0.0", factor=2, initial=99, approve=False)
    assert "keeps its file, tarifs.csv, which is imported again. The other initial file" in forecast(admin, version)

    approve(admin, version, workers)
    assert (editor.price(), history(editor)) == ("20.00", [(1, "2.0.0"), (0, "1.0.0")])

    editor.hand_in(csv(12))
    version = release("3.0.0", factor=3, initial=None, approve=False)
    assert "If that fails, the node does not move" in forecast(admin, version)
    approve(admin, version, workers)
    assert editor.get(f"{NODE}/versions/2/changes/?since=0").json()["largest_change"] == 0.2
    assert (editor.make_current(0).json()["number"], editor.price()) == (4, "30.00")
    assert [editor.get(f"{NODE}/versions/{number}/file/").status_code for number in range(5)] == [
        403,
        403,
        200,
        200,
        403,
    ]


def test_new_initial_data_replaces_only_a_file_that_the_new_code_cannot_read(node, release, admin, editor, workers):
    version = release("2.0.0", source=RENAMED, initial=None, approve=False)
    assert "It will not move." in forecast(admin, version)
    approve(admin, version, workers)
    assert (editor.price(), editor.status()["state"]) == ("10.00", "update_failed")
    # The reader would have named the nearest header, which may be that of a column left out.
    failed = editor.get(f"{NODE}/imports/{node.imports.get().pk}/")
    assert "cannot read tarifs.csv" in failed.json()["message"]
    assert "Prix HT" not in failed.text + editor.pages.get(node.get_absolute_url()).text

    version = release("3.0.0", source=RENAMED, initial=renamed(11), approve=False)
    assert "will replace the node's data" in forecast(admin, version)
    approve(admin, version, workers)
    assert (editor.price(), history(editor)) == ("11.00", [(1, "3.0.0"), (0, "1.0.0")])
    assert editor.user.notifications.filter(event="node.data_replaced").exists()


def test_new_initial_data_that_looks_suspicious_is_held(node, release, admin, editor, workers):
    version = release("2.0.0", source=RENAMED, initial=renamed(11, rows=[]), approve=False)
    assert "will be held" in forecast(admin, version)

    approve(admin, version, workers)
    admin.patch("packages/tarifs/", owners=["admin"])  # makes every node catch up
    workers.settle()

    assert (editor.price(), editor.status()["state"]) == ("10.00", "held")
    assert history(editor) == [(1, "2.0.0"), (0, "1.0.0")]
    assert editor.user.notifications.get().event == "node.version_held"
    editor.make_current(1)
    assert (editor.price(), editor.status()["state"]) == ("11.00", "serving")


def test_an_initial_file_is_never_read_by_another_package(node, release, editor):
    release(name="promo", factor=2, initial=20)

    assert editor.patch(f"{NODE}/", package="promo").json()["version"] == 1
    assert "came with another package" in editor.make_current(0).json()["message"]
    assert editor.price() == "40.00"


def test_a_node_that_waited_for_its_first_approval_starts_on_version_0(pipeline, release, admin, editor, workers):
    version = release(approve=False)
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs")
    assert "will start with the initial file tarifs.csv" in forecast(admin, version)

    approve(admin, version, workers)
    assert history(editor) == [(0, "1.0.0")]
