import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from apps.core import loop
from apps.core.actors import SYSTEM
from apps.packages.uploads import upload_package
from tests.support import tarifs
from tests.support.browser import screenshot
from tests.support.pages import text_of

DISCOUNT = '''
@hns.tool
def discount(db: hns.Database) -> int:
    """<script>alert(1)</script>"""
    return 5
'''


def decide(person, version, decision, **fields):
    path = f"/admin/packages/packageversion/{version.pk}/decide/"
    response = person.pages.post(path, {"decision": decision, "sha256": version.sha256, **fields}, follow=True)
    version.refresh_from_db()
    return response


def test_an_update_shows_what_it_changes_before_anyone_approves_it(admin, member, node, release):
    assert member.price() == "10.00"
    loop.run(loop.close())  # writes the call log
    source = tarifs.SOURCE.replace("def references", "def _references").replace("@hns.tool\ndef _", "def _")
    version = release("1.1.0", factor=2, extra=DISCOUNT, source=source.replace("Exact price", "Price"), approve=False)

    page = admin.pages.get(version.get_absolute_url())
    tools = text_of(page, "#tools")
    assert "price(sku, quantity) Changed" in tools
    assert "discount() Added <script>alert(1)</script>" in tools
    assert "references() Removed" in tools
    assert (text_of(page, "#tools del"), text_of(page, "#tools ins")) == ("Exact price,", "Price,")
    assert "FACTOR = 1" in text_of(page, "#changes .removed")
    assert "FACTOR = 2" in text_of(page, "#changes .added")
    assert text_of(page, "#changes summary") == "package.py Changed hns.toml Changed"
    assert "Ventes › tarifs" in text_of(page, "#nodes")
    assert b"<script>alert" not in page.content

    replay = admin.pages.post(f"/admin/packages/packageversion/{version.pk}/replay/{node.pk}/")
    assert "1 of 1 answers changes" in text_of(replay)
    assert "20.00" in text_of(replay, "ins")
    assert member.price() == "10.00"


def test_a_decision_covers_only_the_zip_that_was_shown(admin, member, node, release, workers):
    version = release("1.1.0", factor=2, approve=False)
    assert "not the SHA-256" in text_of(decide(admin, version, "approve", sha256="0" * 64))
    assert version.status == "pending"

    assert "Trop cher" in text_of(decide(admin, version, "reject", comment="Trop cher"), "#decision")
    assert member.price() == "10.00"
    decide(admin, version, "approve")
    workers.settle()
    assert member.price() == "20.00"
    decide(admin, version, "revoke")
    workers.settle()
    assert member.price() == "10.00"


def test_revoke_says_what_will_stop_on_each_node_then_asks(visit, admin, member, node, release, workers):
    second = release("1.1.0", extra=DISCOUNT)
    workers.settle()
    page = visit(second.get_absolute_url(), admin)

    page.get_by_role("link", name="Revoke").click()
    expect(page.locator("#consequences li")).to_contain_text(
        "Ventes › tarifsThese tools stop at once: price, references, discount. The node offers no tools until it has "
        "moved to tarifs 1.0.0. That version does not have: discount. It keeps its file"
    )
    screenshot(page, "revoke")
    assert "discount" in member.tools()
    page.get_by_role("button", name="Yes, revoke it").click()
    expect(page.locator("h1")).to_contain_text("Revoked")
    workers.settle()

    assert member.tools() == ["price", "references", "data_status"]
    last = admin.pages.get(f"/admin/packages/packageversion/{node.package_version_id}/revoke/")
    assert "No other version is approved, so the node will offer no tools." in text_of(last, "#consequences")


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("rule.py", "access = 'user\u202e' # admin".encode(), "user⟨U+202E⟩"),
        ("rule.py", b"# coding: utf-7\n# note +AAo-import os", "3 import os"),
        ("rule.py", b"# note\rimport os", "2 import os"),
        ("rule.so", b"\x7fELF\0", "rule.so 5 bytes Not shown"),
        ("rule.py", b"#" * 400_001, "Not shown"),
    ],
    ids=["reordered text", "another encoding", "a lone carriage return", "binary", "too long"],
)
def test_no_code_hides_from_the_administrator(admin, name, content, shown):
    manifest = 'name = "x"\nversion = "1"\naccepts = ["*.csv"]'
    zipped = tarifs.zipped({"hns.toml": manifest, "package.py": tarifs.SOURCE, name: content})
    version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(zipped))
    assert shown in text_of(admin.pages.get(version.get_absolute_url()), "#source")


def test_an_editors_package_is_theirs_alone_until_an_administrator_shares_it(admin, editor, outsider, pipeline):
    editor.pages.post("/admin/packages/package/add/", {"file": SimpleUploadedFile("t.zip", tarifs.package())})
    package = editor.user.packages.get()
    path = f"/admin/packages/package/{package.pk}/change/"
    pipeline.editors.add(outsider.user)
    assert "tarifs" not in text_of(outsider.pages.get("/admin/packages/package/"))
    assert outsider.pages.get(package.versions.get().get_absolute_url()).status_code == 404
    again = outsider.pages.post("/admin/packages/package/add/", {"file": SimpleUploadedFile("t.zip", tarifs.package())})
    assert "belongs to someone else" in text_of(again)
    assert editor.pages.post(path, {"is_shared": "on"}).status_code == 403

    admin.pages.post(path, {"is_shared": "on", "owners": [editor.user.pk]})
    assert "tarifs" in text_of(outsider.pages.get("/admin/packages/package/"))
    history = f"/admin/packages/package/{package.pk}/history/"
    assert "shared = Yes" in text_of(admin.pages.get(history))
    assert "partagé = Oui" in text_of(admin.pages.get(history, headers={"Accept-Language": "fr"}))
