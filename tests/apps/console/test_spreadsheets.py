import io

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from apps.core.models import StoredFile
from apps.packages.models import PackageVersion
from tests.support import tarifs
from tests.support.node_pages import node_url
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE

START = "/admin/packages/package/spreadsheet/"


def start(person, content, name="tarifs.csv"):
    return person.pages.post(START, {"file": SimpleUploadedFile(name, content)}, follow=True)


def send(person, page, **changes):
    """Submit the page's form as a browser would, with some fields changed. None unticks a box."""
    form = BeautifulSoup(page.content, "html.parser").select_one("main form")
    values = {field["name"]: field.get("value", "") for field in form.select("input:not([type=checkbox])")}
    values |= {field["name"]: field.get("value", "on") for field in form.select("input[checked]")}
    values |= {option.parent["name"]: option["value"] for option in form.select("option[selected]")}
    values |= {field["name"]: field.text for field in form.select("textarea")}
    sent = {name: value for name, value in {**values, "submit": "", **changes}.items() if value is not None}
    return person.pages.post(page.request["PATH_INFO"], sent, follow=True)


def test_choosing_another_row_of_headers_shows_the_columns_again_before_anything_is_submitted(admin):
    page = start(admin, b"Produit;Tarif\n" + tarifs.csv(10))
    page = send(admin, page, **{"sheet0-header_row": 1, "title": "Mes tarifs"})
    assert text_of(page, ".headers") == "1 Produit Tarif"
    page = send(admin, page, **{"sheet0-header_row": 2})
    assert text_of(page, ".headers") == "2 Référence Prix HT"
    assert not PackageVersion.objects.exists()

    assert "awaits approval" in text_of(send(admin, page))
    version = PackageVersion.objects.get()
    assert (version.title, version.status, version.initial.tables[0]["rows"]) == ("Mes tarifs", "pending", 3)
    assert "had already been sent" in text_of(send(admin, page))
    assert "Choose the file again" in text_of(send(admin, page, title="Other"))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sheet0-0-type": "date"}, "A1"),
        ({"name": "pris"}, "already has a version 1.0.0"),
        ({"sheet0-1-type": "code"}, "Check them again"),
    ],
    ids=["a type that the cells do not have", "a name in use", "an unknown type"],
)
def test_a_correction_that_cannot_work_is_explained_and_the_others_are_kept(admin, release, changes, reason):
    release(name="pris")
    page = send(admin, start(admin, tarifs.csv(10)), title="Mes tarifs", **changes)
    assert reason in text_of(page, "[role=alert], .errorlist")
    assert 'value="Mes tarifs"' in page.text
    assert PackageVersion.objects.count() == 1


def test_a_file_that_is_no_spreadsheet_or_is_gone_gets_a_reason(admin):
    assert text_of(start(admin, b"PK\x03\x04 damaged", "tarifs.xlsx"), ".errorlist")
    page = start(admin, tarifs.csv(10))
    StoredFile.objects.all().delete()
    assert "Start again" in text_of(send(admin, page), "[role=alert]")


def test_nothing_of_an_unticked_column_or_sheet_reaches_another_editor(admin, editor, pipeline, release):
    book = Workbook()
    for row in [("Référence", "Prix HT", "Achat secret"), ("A1", 10, 6.54321), ("B2", 5, 3), ("C3", 7, 4)]:
        book.active.append(row)
    notes = book.create_sheet("Notes secrètes")
    for row in [("Sujet", "Remarque"), ("Marge", "top secret"), ("Remise", "aucune")]:
        notes.append(row)
    book.save(content := io.BytesIO())
    unticked = {"sheet0-2-include": None, "sheet1-include": None}
    send(admin, start(admin, content.getvalue(), "tarifs.xlsx"), name="tarifs", **unticked)
    version = PackageVersion.objects.get()
    admin.decide("approve", admin.get("packages/tarifs/versions/1.0.0/").json())
    zip_url = f"/admin/packages/packageversion/{version.pk}/download/"

    assert editor.pages.get(zip_url).status_code == editor.get("packages/tarifs/").status_code == 404
    assert editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs").status_code == 400

    admin.patch("packages/tarifs/", is_shared=True)
    assert editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs").status_code == 201
    node, pending = pipeline.nodes.get(), release("2.0.0", approve=False)
    files = [zip_url, node_url(node, "download", 0)]
    assert [editor.pages.get(url).status_code for url in files] == [403, 403]
    assert editor.get(f"{NODE}/versions/0/file/").status_code == 403
    assert editor.pages.get(pending.get_absolute_url()).status_code == 404
    assert len(editor.get("packages/tarifs/versions/").json()["results"]) == 1
    pages = [version.get_absolute_url(), node_url(node), node_url(node, "data"), node_url(node, "changes")]
    seen = "".join(editor.pages.get(url).text for url in pages)
    seen += "".join(editor.get(path).text for path in ["packages/tarifs/versions/", f"{NODE}/versions/"])
    assert "Prix HT" in seen
    assert [text for text in ["Achat", "top secret", "secrètes", "54321", *files] if text in seen] == []

    admin.patch("packages/tarifs/", owners=["editor"])
    assert editor.pages.get(files[1]).getvalue() == content.getvalue()
    assert files[1] in editor.pages.get(node_url(node)).text
