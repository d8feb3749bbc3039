"""A calculator on a node: each version holds its workbook, and its logic does not change unseen."""

import io
import json

import pytest
from django.urls import reverse

from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from tests.support.calculators import QUOTE, QUOTE_MANIFEST, changed, save
from tests.support.node_pages import node_url
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.tarifs import zipped


@pytest.fixture
def node(pipeline, writer, admin):
    version, _ = upload_package(actor=admin.actor, content=io.BytesIO(zipped({"hns.toml": QUOTE_MANIFEST})))
    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    return create_node(
        actor=SYSTEM, pipeline=pipeline, package=version.package, slug="tarifs", writer_users=[writer.user]
    )


def test_prices_pass_a_changed_formula_is_held_and_a_rollback_brings_the_workbook_back(tmp_path, node, writer, editor):
    def hand_in(book, **options):
        return writer.hand_in(save(tmp_path, book, **options).read_bytes(), "devis.xlsx")["outcome"]

    def total():
        return editor.call("devis", reference="C3", quantite=1).json()["result"]["total"]

    dearer = changed(QUOTE, "Articles", B4=110)
    assert (hand_in(QUOTE), total()) == ("imported", "100.00")
    assert (hand_in(dearer), total()) == ("imported", "110.00")
    assert (hand_in(dearer, stored={"Devis!B9": 1}), total()) == ("failed", "110.00")
    assert (hand_in(changed(dearer, "Devis", B9="=B8*B4+5")), total()) == ("held", "110.00")

    page = text_of(editor.pages.get(node_url(node, "changes"), {"new": 3}))
    assert "the formula of Devis!B9 (Total HT) changed" in page
    assert "Total HT =B8*B4 =B8*B4+5" in page

    assert (hand_in(changed(QUOTE, "Articles", B4=11_000)), total()) == ("held", "110.00")

    editor.make_current(1)
    assert total() == "100.00"


def test_agents_see_the_workbooks_choices_and_cells_and_editors_the_working(tmp_path, node, writer, editor):
    def add(workbook):
        workbook.worksheets()[0].data_validation("B3", {"validate": "list", "source": "=Articles!$A$2:$A$9"})

    asked = {"reference": "A1", "quantite": 12}
    writer.hand_in(save(tmp_path, finish=add).read_bytes(), "devis.xlsx")
    [tool] = [each for each in writer.get(f"{PIPELINE}/tools/").json()["results"] if each["name"] == "devis"]
    answer = writer.call("devis", **asked)
    tried = editor.pages.post(
        reverse("admin:try_tool", args=[node.pipeline.slug, "devis"]), {"json": json.dumps(asked)}
    )

    assert tool["input_schema"]["properties"]["reference"]["enum"] == ["A1", "B2", "C3"]
    assert answer.json()["data"]["sources"] == [{"file": "devis.xlsx", "sheet": "Devis", "cells": ["B9"]}]
    assert "11.88" not in answer.text
    assert "Prix net Devis · B8 11.88" in text_of(tried)
