from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.support.browser import screenshot
from tests.support.node_pages import drop
from tests.support.tarifs import BROKEN, csv


def test_a_writer_corrects_a_faulty_file_and_sees_what_it_changed(visit, writer, node, workers):
    page = visit(node.get_upload_url(), writer)
    screenshot(page, "upload")
    with workers.paused():
        drop(page, "tarifs.csv", BROKEN)
        expect(page.locator("[aria-current=step]")).to_have_text("Waiting for its turn")
    expect(page.locator(".problems tbody tr")).to_contain_text("B2")
    screenshot(page, "upload-failed")
    page.set_viewport_size({"width": 390, "height": 700})
    screenshot(page, "upload-failed-phone")
    cause = page.locator(".problems .cause").bounding_box()
    assert 0 <= cause["x"] < cause["x"] + cause["width"] <= 390
    assert page.locator(".problems").evaluate("table => table.parentNode.scrollWidth <= table.parentNode.clientWidth")
    assert "reading tarifs.csv" in node.imports.get().log
    assert "reading tarifs.csv" not in page.content()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the list").click()
    with download.value.path().open("rb") as workbook:
        assert load_workbook(workbook).active["D2"].value == "sur devis"

    # The same page, in a browser that runs no script.
    page = visit(node.get_upload_url(), writer, java_script_enabled=False)
    page.locator("[type=file]").set_input_files({"name": "tarifs.csv", "mimeType": "text/csv", "buffer": csv(12)})
    page.get_by_role("button", name="Import this file").click()
    expect(page.locator("#outcome")).to_contain_text("version 1 is now current. Rows: 1 changed, largest +20 %.")
    expect(page.locator("#outcome")).to_contain_text("3 rows read")
    assert writer.price() == "12.00"


def test_a_member_is_told_why_they_cannot_write_and_an_outsider_sees_nothing(member, outsider, writer, node):
    page = member.pages.get(node.get_upload_url()).text
    assert "ask an editor of the pipeline: editor." in page
    assert 'type="file"' not in page

    sent = member.pages.post(node.get_upload_url(), {"file": SimpleUploadedFile("tarifs.csv", csv(1))}, follow=True)
    assert "you do not have the right to replace this data" in sent.text
    assert node.versions.count() == 1

    assert outsider.pages.get(node.get_upload_url()).status_code == 404
    assert writer.pages.get(sent.request["PATH_INFO"]).status_code == 404
    assert "Choose a file first." in writer.pages.post(node.get_upload_url()).text
