"""A package's samples serve to try it, then become the data of its first node, and of no other."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core.actors import SYSTEM
from apps.core.errors import Refused
from apps.core.models import StoredFile
from apps.datasets import forecasts
from apps.operations.unused_files import is_referred_to
from apps.packages.samples import latest_samples
from apps.pipelines.services import create_pipeline
from tests.support import comptoir, grossiste, tarifs
from tests.support.grossiste import FIRST, NODE, PORT, catalogue, net, remises
from tests.support.people import PIPELINE

EXAMPLE = '[[examples]]\ntool = "net"\narguments = { sku = "A1" }\nresult = { net = "8" }\n'


def upload(person, samples, version="1.0.0", **fields):
    given = [SimpleUploadedFile(name, content) for name, content in samples.items()]
    zipped = SimpleUploadedFile("package.zip", grossiste.package(version, EXAMPLE))
    return person.api.post("/api/packages/", {"file": zipped, "samples": given, **fields}).json()


def test_samples_become_version_1_of_the_first_node_that_an_owner_makes(pipeline, admin, editor):
    version = upload(admin, FIRST)
    assert version["examples"][0]["result"] == {"net": "8"}
    admin.decide("approve", version)
    admin.patch("packages/grossiste/", is_shared=True)
    assert editor.get("packages/grossiste/versions/1.0.0/").json()["examples"] == []

    def add(person, slug, **values):
        return person.post(f"{PIPELINE}/nodes/", slug=slug, package="grossiste", **values).json()["version"]

    assert (add(editor, "a", prefix="a"), add(admin, "grossiste"), add(admin, "b", prefix="b")) == (None, 1, None)
    assert net(editor) == 8
    assert [person.get(f"{NODE}/versions/1/file/?kind=remises").status_code for person in (editor, admin)] == [403, 200]

    admin.delete(f"{NODE}/")
    assert add(admin, "grossiste") is None
    assert StoredFile.objects.filter(is_referred_to(), size=len(FIRST["remises.csv"])).exists()


def test_examples_run_only_on_samples_and_a_later_version_may_keep_them(admin):
    assert upload(admin, {})["examples"] == []
    assert "Raise the version" in upload(admin, FIRST)["message"]
    assert "must be named like" in upload(admin, {"stock.csv": b"x"}, "1.1.0")["message"]
    assert upload(admin, FIRST, "1.1.0")["status"] == "pending"

    assert '"7"' in upload(admin, {"remises.csv": remises(3)}, "1.2.0", keeps_samples=True)["message"]
    assert upload(admin, {}, "1.2.0", keeps_samples=True)["examples"][0]["result"] == {"net": "8"}


def test_a_later_sample_never_replaces_a_nodes_file_but_may_be_its_first_of_a_new_kind(pipeline, editor, workers):
    node = grossiste.place(pipeline, grossiste.release(samples=FIRST))
    samples = {"catalogue.csv": catalogue(99), "port.csv": remises(0)}
    version = grossiste.release("2.0.0", extra=PORT, samples=samples, keeps_samples=True)
    assert "It also gets the package’s port.csv" in str(forecasts.on_approval(node, version))

    assert grossiste.place(pipeline, version) == node
    workers.settle()

    assert (net(editor), editor.get(f"{NODE}/").json()["package_version"]) == (8, "2.0.0")
    assert list(latest_samples(actor=SYSTEM, package=node.package)) == ["catalogue", "remises", "port"]


def test_a_version_that_cannot_be_placed_is_not_approved_either(workers):
    version = grossiste.release()

    with pytest.raises(Refused):
        grossiste.place(create_pipeline(actor=SYSTEM, slug="achats", name="Achats"), version, prefix="Not one")

    version.refresh_from_db()
    assert version.status == "pending"


def test_a_sample_is_never_read_by_another_package(pipeline, admin, editor):
    comptoir.place(pipeline)
    curious = comptoir.MANIFEST.replace("comptoir", "curious").replace(', only_for = "buying"', "")
    admin.decide("approve", editor.upload_package(tarifs.zipped({"hns.toml": curious})).json())
    node = f"{PIPELINE}/nodes/tarifs"

    assert "tarifs.csv is a sample of comptoir" in editor.patch(f"{node}/", package="curious").json()["message"]

    editor.patch(f"{node}/", history=True, hold="never")
    editor.hand_in(comptoir.csv(7))
    assert editor.patch(f"{node}/", package="curious").json()["package"] == "curious"
    assert "came with another package" in editor.make_current(1).json()["message"]
    assert "cannot read" in editor.call("data_changes", since_version=1).json()["message"]
