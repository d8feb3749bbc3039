"""The rows behind an answer, in Try a tool and in the chat."""

import pytest
from bs4 import BeautifulSoup

from apps.core.actors import SYSTEM
from apps.datasets.nodes import approve_and_place, change_node
from apps.packages.services import revoke_version
from tests.support import quarry
from tests.support.chat import CHAT
from tests.support.models import calls, says
from tests.support.pages import text_of

TRY = "/admin/datasets/node/try/ventes/price/"
PRICE = {
    "parameters": {"reference": {}},
    "steps": [
        {"name": "item", "find": "catalogue", "where": {"reference": "= reference"}},
        {"check": "item.prix > 10", "message": "Too cheap."},
    ],
    "returns": {"price": "item.prix"},
}


@pytest.fixture
def node(admin, pipeline):
    columns = quarry.COLUMNS["catalogue"] | {"famille": {"header": "Famille", "only_for": "buyers"}}
    tables = {"catalogue": {"file": "catalogue", "columns": columns}}
    version = quarry.upload(admin, quarry.draft(admin, "catalogue", tables=tables, tools={"price": PRICE}))
    return approve_and_place(actor=admin.actor, version=version, sha256=version.sha256, pipeline=pipeline)


def link_in(page):
    return BeautifulSoup(page.content, "html.parser").select_one("[data-cited-rows]")["href"]


def test_an_editor_sees_the_working_and_the_rows_as_herself_or_as_a_member(node, editor, member):
    page = editor.pages.post(TRY, {"args/reference": "G1"})
    assert "Prix HT 12.4 step 2 Yes" in text_of(page, ".working-out")
    assert text_of(editor.pages.get(link_in(page)), "tr") == (
        "Row Référence Matériau Famille Prix HT 2 G1 Gravier 6/10 Granulats 12.4"
    )
    assert member.pages.get(link_in(page)).status_code == 404

    page = editor.pages.post(f"{TRY}?as={member.user.pk}", {"args/reference": "G1"})
    assert "Granulats" not in page.text + editor.pages.get(link_in(page)).text

    assert "Prix HT 9.95 step 2 No" in text_of(editor.pages.post(TRY, {"args/reference": "S2"}), ".working-out")


def test_a_member_sees_what_she_may_of_the_rows_that_answered_her_for_as_long_as_she_may(
    llm, node, admin, member, workers
):
    llm.add_agent(node.pipeline)
    llm.script(calls("price", reference="G1"), says("12.4"))
    conversation = member.pages.post(CHAT, {"message": "G1?"}).url
    workers.settle()
    link = link_in(member.pages.get(conversation))
    dearer = quarry.FILES["catalogue"].replace("12,40", "13").encode()
    assert admin.hand_in(dearer, "catalogue.csv", node="pipelines/ventes/nodes/carriere")["outcome"] == "imported"

    assert text_of(member.pages.get(link), "tr") == "Row Référence Matériau Prix HT 2 G1 Gravier 6/10 12.4"

    version = node.package_version
    revoke_version(actor=SYSTEM, version=version, sha256=version.sha256)
    assert "has been withdrawn" in text_of(member.pages.get(link))
    node.refresh_from_db()
    change_node(actor=SYSTEM, node=node, is_public=False)
    assert member.pages.get(link).status_code == 404
