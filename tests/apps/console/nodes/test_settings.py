from apps.accounts.services import create_team
from apps.console.nodes import forms
from apps.core.actors import SYSTEM
from apps.datasets.models import Node
from apps.packages.models import Package
from apps.packages.services import approve_version
from apps.pipelines.services import create_pipeline
from tests.support.node_pages import form_values, node_url
from tests.support.pages import form_of
from tests.support.people import Person
from tests.support.tarifs import SUPERSTITIOUS, csv

NEW_TOOL = '@hns.tool\ndef count(db: hns.Database) -> int:\n    """How many."""\n    return 3\n'


def test_every_editable_field_is_on_the_page_even_one_that_no_section_names(editor, node, monkeypatch):
    monkeypatch.setattr(forms, "SECTIONS", forms.SECTIONS[:-1])
    page = editor.pages.get(node_url(node))

    editable = {field.name for field in [*Node._meta.fields, *Node._meta.many_to_many] if field.editable}
    assert {name for name in editable if f'name="{name}"' not in page.text} == {"id", "pipeline", "hidden_tools"}
    assert 'name="prefix"' in page.text.partition("Other settings")[2]


def test_write_rights_are_offered_from_the_pipelines_teams_only(editor, node):
    other_team = create_team(actor=SYSTEM, name="Comptabilité")
    stranger = Person("stranger", teams=[other_team])
    page = editor.pages.get(node_url(node))
    assert "Comptabilité" not in page.text
    assert "stranger" not in page.text

    forged = form_values(page) | {"writer_teams": other_team.pk, "writer_users": stranger.user.pk}
    assert "The settings were not saved" in editor.pages.post(node_url(node), forged).text
    assert not node.is_writable_by(stranger.actor)


def test_a_refusal_shows_on_the_form_and_nothing_is_saved(editor, node):
    added = editor.pages.post(
        "/admin/datasets/node/add/", {"pipeline": node.pipeline_id, "package": node.package_id, "slug": "bis"}
    )
    assert "two tools named price, references" in added.text

    values = form_values(editor.pages.get(node_url(node))) | {"slug": "autre", "prefix": "Not valid"}
    page = editor.pages.post(node_url(node), values)
    assert "Use lower-case letters" in page.text
    assert form_values(page)["slug"] == ["autre"]
    assert "/nodes/autre/" not in page.text
    assert [str(node) for node in Node.objects.all()] == ["ventes/tarifs"]


def test_an_editor_cannot_add_a_node_to_another_pipeline_nor_see_a_private_package(editor, node):
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    Package.objects.create(name="salaires")
    page = editor.pages.post("/admin/datasets/node/add/", {"pipeline": other.pk, "package": node.package_id})

    assert not other.nodes.exists()
    assert "Achats" not in page.text
    assert "salaires" not in page.text + editor.pages.get(node_url(node)).text


def test_saving_a_page_left_open_hides_no_new_tool_and_undoes_no_change_of_package(editor, node, release, workers):
    left_open = form_values(editor.pages.get(node_url(node)))
    editor.hand_in(csv(12))
    doubling = release(name="double", factor=2, extra=NEW_TOOL).package

    editor.pages.post(node_url(node), left_open | {"package": doubling.pk})
    workers.settle()
    assert editor.price() == "24.00"

    stale = editor.pages.post(node_url(node), left_open | {"tools": "price"})
    assert "Package — now “double”" in stale.text
    assert form_of(stale, "tools").send().status_code == 302
    workers.settle()
    assert editor.price() == "24.00"
    assert editor.tools() == ["price", "count", "data_status"]


def test_the_page_tells_of_a_version_awaiting_approval_then_of_its_failed_update(editor, node, release, workers):
    editor.hand_in(csv(13))
    version = release("1.1.0", extra=SUPERSTITIOUS, approve=False)
    assert "tarifs 1.1.0 awaits an administrator’s approval" in editor.pages.get(node_url(node)).text

    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    workers.settle()
    page = editor.pages.get(node_url(node))
    assert "The update failed: tarifs 1.0.0 keeps answering." in page.text
    assert "Thirteen is unlucky." in page.text

    following = editor.pages.post(node_url(node, "retry_update"))
    workers.settle()
    assert "Thirteen is unlucky." in editor.pages.get(following.url).text
    assert node.imports.filter(kind="update").count() == 2


def test_a_node_whose_package_is_not_approved_says_so_on_every_page(editor, pipeline, release):
    values = {"pipeline": pipeline.pk, "package": release(approve=False).package_id}
    page = editor.pages.post("/admin/datasets/node/add/", values, follow=True)
    node = pipeline.nodes.get()

    assert "has no approved version yet" in page.text
    assert "Exact price" not in page.text
    assert "has no approved version yet" in editor.pages.get(node.get_upload_url()).text
    assert "Not serving" in editor.pages.get("/admin/datasets/node/").text
    for name in ("try", "data", "changes"):
        assert editor.pages.get(node_url(node, name)).url == node_url(node)
    assert editor.pages.post(node_url(node), form_values(page)).status_code == 302

    editor.pages.post(node_url(node, "delete"), {"post": "yes"})
    assert not pipeline.nodes.exists()
