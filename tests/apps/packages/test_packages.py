import hashlib
import io
import zipfile

import pytest

from apps.core import files
from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry, StoredFile
from apps.packages.models import Approval, Package
from apps.pipelines.services import create_pipeline
from tests.support import tarifs
from tests.support.people import PIPELINE, Person

MANIFEST = 'name = "tarifs"\nversion = "1.0.0"\naccepts = ["*.csv"]\n'


def a_link():
    content = io.BytesIO(tarifs.package())
    with zipfile.ZipFile(content, "a") as archive:
        link = zipfile.ZipInfo("helpers.py")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "package.py")
    return content.getvalue()


def test_an_upload_is_inspected_and_awaits_approval(admin):
    content = tarifs.package()

    response = admin.upload_package(content)

    version = response.json()
    assert (response.status_code, version["name"], version["version"], version["status"]) == (
        201,
        "tarifs",
        "1.0.0",
        "pending",
    )
    assert version["sha256"] == hashlib.sha256(content).hexdigest()
    assert list(version["tools"][0]["input_schema"]["properties"]) == ["sku", "quantity"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"not a zip", "zip", id="not a zip"),
        pytest.param(tarifs.zipped({"package.py": ""}), "hns.toml", id="no manifest"),
        pytest.param(
            tarifs.zipped({"hns.toml": MANIFEST, "package.py": "", "../x.py": ""}), "../x.py", id="climbing path"
        ),
        pytest.param(a_link(), "helpers.py", id="link"),
        pytest.param(
            tarifs.zipped({"hns.toml": MANIFEST, **{f"{n}.py": "" for n in range(2001)}}),
            "HNS_MAX_PACKAGE_ENTRIES",
            id="too many",
        ),
        pytest.param(tarifs.package(extra="def broken(:"), "line", id="syntax"),
        pytest.param(tarifs.package(initial="sur devis"), "B2", id="initial data"),
    ],
)
def test_a_broken_package_is_refused_with_what_to_mend_and_leaves_nothing(admin, content, cause):
    refusal = admin.upload_package(content)

    assert refusal.status_code == 400
    assert cause in refusal.json()["message"]
    assert not Package.objects.exists()
    assert not StoredFile.objects.exists()
    assert list(files.cache_folder("scratch").iterdir()) == []


def test_a_version_is_immutable_and_the_same_content_is_the_same_version(admin):
    first = admin.upload_package(tarifs.package()).json()
    with zipfile.ZipFile(io.BytesIO(tarifs.package())) as archive:
        rezipped = tarifs.zipped({f"tarifs/{name}": archive.read(name) for name in reversed(archive.namelist())})

    again, other = admin.upload_package(rezipped), admin.upload_package(tarifs.package(factor=2))

    assert (again.status_code, again.json()) == (200, first)
    assert other.status_code == 400
    assert "Raise the version" in other.json()["message"]


def test_each_decision_covers_one_sha256_and_is_recorded(admin, release):
    release(approve=False)
    version = admin.get("packages/tarifs/versions/1.0.0/").json()

    assert admin.decide("approve", version | {"sha256": "0" * 64}).status_code == 400
    assert admin.decide("revoke", version).status_code == 400
    statuses = [
        admin.decide(decision, version).json().get("status") for decision in ("reject", "approve", "reject", "revoke")
    ]

    assert statuses == ["rejected", "approved", None, "revoked"]
    assert set(Approval.objects.values_list("sha256", "decided_by")) == {(version["sha256"], admin.user.pk)}
    logged = AuditEntry.objects.filter(actor="admin").order_by("pk").values_list("event", flat=True)
    assert list(logged) == ["package.rejected", "package.approved", "package.revoked"]


def test_an_editors_package_stays_theirs_until_an_administrator_shares_it(pipeline, admin, editor):
    rival = Person("rival")
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", editors=[rival.user])
    admin.decide("approve", editor.upload_package(tarifs.package()).json())
    node = {"slug": "tarifs", "package": "tarifs"}

    assert admin.user.notifications.get().event == "package.uploaded"
    assert rival.upload_package(tarifs.package("2.0.0")).status_code == 403
    assert rival.upload_package(tarifs.package()).status_code == 403
    assert rival.get("packages/tarifs/").status_code == 404
    assert "only its owners' pipelines" in rival.post("pipelines/achats/nodes/", **node).json()["message"]
    rival.patch("pipelines/achats/", editors=["rival", "editor"])
    assert rival.post("pipelines/achats/nodes/", **node).status_code == 400
    rival.patch("pipelines/achats/", editors=["rival"])
    assert editor.post(f"{PIPELINE}/nodes/", **node).status_code == 201

    admin.patch("packages/tarifs/", is_shared=True)
    assert rival.post("pipelines/achats/nodes/", **node).status_code == 201
    admin.patch("packages/tarifs/", is_shared=False)
    assert rival.post("pipelines/achats/tools/references/").status_code == 404
    assert admin.post("pipelines/achats/nodes/", slug="placed", package="tarifs", prefix="placed").status_code == 201
    assert rival.post("pipelines/achats/tools/placed_references/").status_code == 200

    admin.patch("packages/tarifs/", owners=["editor", "rival"])
    assert rival.upload_package(tarifs.package("2.0.0")).status_code == 201
