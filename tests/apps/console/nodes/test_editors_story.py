from playwright.sync_api import expect

from apps.folders.models import Folder
from apps.pipelines.models import Call
from tests.support.browser import screenshot
from tests.support.node_pages import drop, node_url
from tests.support.site import eventually
from tests.support.tarifs import BROKEN, csv


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def test_an_editor_adds_a_node_imports_reviews_and_goes_back(visit, editor, writer, pipeline, release, workers):
    page = visit(f"/admin/datasets/node/add/?pipeline={pipeline.pk}&package={release().package_id}", editor)
    press(page, "Add the node")
    expect(page.locator("#current")).to_contain_text("Version 0 is current")
    assert writer.price() == "10.00"
    eventually(Call.objects.exists)

    page.get_by_label("references").uncheck()
    page.get_by_label("Ventes", exact=True).check()
    page.locator("summary", has_text="Versions").click()
    page.get_by_label("Hold new versions").select_option("suspicious")
    press(page, "Save the settings")
    assert writer.tools() == ["price", "data_status"]

    with workers.paused():
        drop(page, "tarifs.csv", csv(12, rows=[("B2", 5), ("D4", 9)]))
        expect(page.locator("#outcome")).to_contain_text("Waiting for its turn")
    expect(page.locator("#outcome")).to_contain_text("version 1 is now current")
    page.get_by_role("link", name="See what changed").click()
    expect(page.locator(".summary")).to_have_text("Rows: 1 added, 1 removed, 1 changed, largest +20 %.")
    expect(page.locator(".cells tbody tr")).to_have_text(
        ["Changed A1 10 → 12 +20.0 %", "Added D4 9", "Removed C3 7"], use_inner_text=True
    )
    expect(page.locator("#answers")).to_contain_text("1 of 1 answers changes.")
    expect(page.locator("#answers td")).to_have_text(["Total", "10.00", "12.00"])
    screenshot(page, "node-changes")

    assert writer.hand_in(csv(1200, rows=[("B2", 500), ("D4", 900)]))["outcome"] == "held"
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#state")).to_contain_text("most values of Prix HT moved by +9900 %")
    screenshot(page, "node")
    press(page, "Decline")
    expect(page.locator("#history li").first).to_contain_text("Held, and never used")
    assert writer.price() == "12.00"

    with page.expect_download() as download:
        page.locator("#history li", has_text="Version 2").get_by_role("link", name="tarifs.csv").click()
    assert download.value.path().read_bytes().startswith(csv(1200, rows=[]))
    initial = page.locator("#history li", has_text="Version 0")
    expect(initial.get_by_role("link", name="tarifs.csv")).to_have_count(0)
    initial.get_by_role("button", name="Make current").click()
    expect(page.locator("#current")).to_contain_text("Version 0 is current")

    page.get_by_role("link", name="Try a tool").click()
    page.get_by_label("Sku").fill("A1")
    page.get_by_label("Quantity").fill("3")
    page.get_by_label("Quantity").press("Enter")
    expect(page.locator("#answer dd")).to_have_text("30.00")
    screenshot(page, "try-a-tool")


def test_an_editor_picks_a_folders_file_and_finds_the_way_out_when_it_fails(visit, editor, node, local_folder):
    Folder.objects.create(name="Grilles", kind="local", settings=local_folder.settings).pipelines.add(node.pipeline)
    Folder.objects.create(name="Paie", kind="local", settings=local_folder.settings)
    local_folder.put("tarifs-2027.csv", BROKEN)
    local_folder.put("salaires.csv", b"")
    page = visit(node_url(node), editor)

    expect(page.locator("#id_folder option")).to_have_text(["None: files are handed in", "Grilles"])
    page.locator("#id_folder").select_option(label="Grilles")
    expect(page.locator("#file-picker option")).to_contain_text(["Choose a file", "tarifs-2027.csv"])
    assert page.locator("#file-picker option").count() == 2
    page.locator("#file-picker").select_option("tarifs-2027.csv")
    press(page, "Save the settings")
    local_folder.put("tarifs-2028.csv", csv(15))
    press(page, "Check now")
    expect(page.locator("#state")).to_contain_text("The tools do not answer, because tarifs-2027.csv fails")
    eventually(lambda: node.pipeline.nodes.get().watches[0].newer_file)
    page.reload()
    expect(page.locator("#source")).to_contain_text("A newer file has appeared beside it: tarifs-2028.csv.")
    screenshot(page, "node-blocked")

    page.get_by_role("link", name="See what to correct").click()
    expect(page.locator(".problems tbody")).to_contain_text("sur devis")
    expect(page.locator("pre")).to_contain_text("reading tarifs-2027.csv")
    press(page, "Retry")
    expect(page.locator("#outcome .badge")).to_have_text("Failed")
    assert node.imports.first().is_retry

    page.get_by_role("link", name="Back to the node").click()
    press(page, "Make current")
    expect(page.locator("#source")).to_contain_text("the current data may be outdated")
    assert editor.price() == "10.00"
