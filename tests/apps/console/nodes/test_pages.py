import io

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.console.nodes.cells import headed
from apps.core.actors import SYSTEM
from apps.datasets.models import DataVersion, Import, SourceFile
from apps.datasets.nodes import create_node
from apps.datasets.uploads import hand_in_file
from apps.pipelines.models import Call
from apps.pipelines.services import create_pipeline
from apps.sandbox.versions import Column
from tests.support.node_pages import node_url
from tests.support.site import eventually
from tests.support.tarifs import SOURCE, csv

MARKUP = "<img src=x>"


def test_pages_make_as_many_queries_with_a_thousand_versions_as_with_two(editor, node):
    editor.hand_in(csv(12))
    paths = [node_url(node), node_url(node, "delete"), node.get_upload_url()]
    paths += ["/admin/datasets/node/", "/admin/datasets/import/"]

    def count(path):
        with CaptureQueriesContext(connection) as queries:
            assert editor.pages.get(path).status_code == 200
        return len(queries)

    editor.pages.get(node_url(node))  # Django caches the content type
    before = {path: count(path) for path in paths}
    alike = {"package_version": node.package_version, "imported_by": editor.user, **node.current.built_values()}
    DataVersion.objects.bulk_create(DataVersion(node=node, number=number, **alike) for number in range(2, 1000))
    file = {"node": node, "file": node.current.file, "name": "tarifs.csv"}
    SourceFile.objects.bulk_create(SourceFile(version=each, **file) for each in node.versions.filter(files=None))
    ended = {"kind": "upload", "result": "imported", "ended_at": timezone.now()}
    Import.objects.bulk_create(Import(node=node, user=editor.user, **ended) for _ in range(200))
    assert {path: count(path) for path in paths} == before

    for name in "abc":
        create_node(actor=SYSTEM, pipeline=node.pipeline, package=node.package, slug=name, prefix=name)

    assert {path: count(path) for path in paths} == before
    last_page = editor.pages.get(node_url(node), {"page": 125}).text
    assert node_url(node, "make_current", 0) in last_page
    assert node_url(node, "make_current", 999) not in last_page


def test_an_editor_finds_nothing_of_another_pipeline_in_lists_or_filters(editor, node):
    other = create_pipeline(actor=SYSTEM, slug="paie", name="Paie secrète")
    hidden = create_node(actor=SYSTEM, pipeline=other, package=node.package, slug="salaires")
    hand_in_file(actor=SYSTEM, node=hidden, name="salaires.txt", content=io.BytesIO())
    editor.hand_in(b"", "stock.txt")

    for path in ("node/", f"node/?pipeline={other.pk}", "import/", f"import/?node={hidden.pk}", "import/?node=x"):
        text = editor.pages.get(f"/admin/datasets/{path}", follow=True).text
        assert "salaires" not in text
        assert "secrète" not in text
    assert "stock.txt" in editor.pages.get(f"/admin/datasets/import/?node={node.pk}").text


def test_the_data_is_paged_and_searched_and_so_are_its_changes(editor, node):
    editor.hand_in(csv("12,5", rows=[(f"Crème {number}", number) for number in range(1, 61)]))
    editor.make_current(1)  # other products at other prices are held

    second_page = editor.pages.get(node_url(node, "data"), {"offset": 50}).text
    assert "Rows 51 to 61 of 61" in second_page
    assert "Crème 60" in second_page
    assert "Crème 49" not in second_page
    assert editor.pages.get(node_url(node, "data"), {"q": "creme 42"}).text.count("Crème") == 1
    assert ">12,5<" in editor.pages.get(node_url(node, "data"), headers={"Accept-Language": "fr"}).text

    backwards = {"old": 1, "new": 0, "table": "products", "offset": 50}
    changes = editor.pages.get(node_url(node, "changes"), backwards).text
    assert "2 added, 60 removed, 1 changed, largest -20 %" in changes
    assert "Rows 51 to 63 of 63" in changes
    in_french = editor.pages.get(node_url(node, "changes"), backwards, headers={"Accept-Language": "fr"}).text
    assert "2 ajoutées, 60 supprimées, 1 modifiée, plus fort écart -20\N{NO-BREAK SPACE}%" in in_french

    assert "There is no table named" in editor.pages.get(node_url(node, "data"), {"table": "nope"}).text
    assert editor.pages.get(node_url(node, "data"), {"offset": "x"}).status_code == 400
    assert editor.pages.get(node_url(node, "changes"), {"old": 10**30}).status_code == 404


def test_markup_in_a_file_name_cell_message_or_description_shows_as_text(editor, pipeline, release):
    source = SOURCE.replace("Exact price", MARKUP).replace('{"products": count}', f'{{"{MARKUP}": "{MARKUP}"}}')
    source = source.replace('print("reading", file.name)', "print(file.name); hns.warn(file.name)")
    node = create_node(actor=SYSTEM, pipeline=pipeline, package=release(source=source).package, slug="tarifs")
    editor.call(sku=MARKUP)
    eventually(Call.objects.exists)
    good = editor.hand_in(csv(12, rows=[(MARKUP, 1)]), f"tarifs{MARKUP}.csv")
    bad = editor.hand_in(csv(MARKUP), f"tarifs{MARKUP}.csv")

    paths = [node_url(node, page) for page in ("change", "data", "changes", "answers")]
    paths += ["/admin/datasets/node/", "/admin/datasets/import/", node.get_upload_url()]
    for run in (good, bad):
        paths += [f"/admin/datasets/import/{run['id']}/change/", f"{node.get_upload_url()}{run['id']}/"]
    pages = [editor.pages.get(path) for path in paths]
    pages.append(editor.pages.post("/admin/datasets/node/try/ventes/references/"))
    pages.append(editor.pages.post("/admin/datasets/node/try/ventes/price/", {"args/sku": f"no {MARKUP}"}))
    for page in pages:
        assert MARKUP not in page.text, page.request["PATH_INFO"]
        assert "&lt;img src=x&gt;" in page.text, page.request["PATH_INFO"]


def test_a_page_made_just_as_an_import_ends_goes_on_refreshing(editor, node, workers):
    def end_it_once_the_node_is_read(execute, sql, *others):
        if '"datasets_dataversion"."node_id" =' in sql and not ended:
            ended.append(True)
            workers.resume()
            eventually(lambda: not Import.objects.pending().exists())
        return execute(sql, *others)

    ended = []
    with workers.paused():
        hand_in_file(actor=SYSTEM, node=node, name="tarifs.csv", content=io.BytesIO(csv(12)))
        with connection.execute_wrapper(end_it_once_the_node_is_read):
            page = editor.pages.get(node_url(node)).text

    assert ended
    assert "Version 1 is current" in page or "data-pending" in page


def test_the_words_among_prices_are_headed_after_their_column():
    stored = {"prix": "Prix HT", "prix_text": "prix_text", "free_text": "free_text"}
    columns = [Column(name=name, header=header, type="str") for name, header in stored.items()]

    assert [column.header for column in headed(columns)] == ["Prix HT", "Prix HT, in words", "free_text"]
