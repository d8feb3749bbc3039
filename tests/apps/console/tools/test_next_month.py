"""A later version of a package that has examples, made with a later file."""

import io

import pytest

from apps.core import files
from apps.core.errors import Refused
from apps.datasets.nodes import approve_and_place
from apps.drafts.services import change_draft
from apps.drafts.submitting import submit_draft
from tests.support import quarry
from tests.support.pages import form_of, forms_of, text_of

FIND = [{"name": "item", "find": "catalogue", "where": {"reference": "= reference"}}]
TOOLS = {
    name: {"parameters": {"reference": {}}, "steps": FIND, "returns": {"price": formula}}
    for name, formula in {"price": "item.prix", "taxed": "item.prix * 1.2"}.items()
}
EXAMPLES = [
    {"tool": "price", "arguments": {"reference": "G1"}, "result": {"price": "12.4"}},
    {"tool": "price", "arguments": {"reference": "S2"}, "result": {"price": "9.95"}},
    {"tool": "taxed", "arguments": {"reference": "G1"}, "result": {"price": "14.88"}},
]


def test_a_package_that_was_just_placed_answers_its_example_at_the_first_click(admin, pipeline):
    version = quarry.upload(admin, quarry.draft(admin, "catalogue", tools=TOOLS, examples=EXAMPLES[2:]))
    node = approve_and_place(actor=admin.actor, version=version, sha256=version.sha256, pipeline=pipeline)

    page = admin.pages.get(f"/admin/packages/package/placed/{node.pk}/")
    form = next(form for form in forms_of(page) if form.element.find(value="G1"))

    assert "14.88" in text_of(form.send(), "#answer")


def test_only_what_the_new_file_changes_is_carried_over_and_the_approver_sees_the_rest(admin, pipeline):
    draft = quarry.draft(admin, "catalogue", tools=TOOLS, examples=EXAMPLES)
    first = quarry.upload(admin, draft)
    node = approve_and_place(actor=admin.actor, version=first, sha256=first.sha256, pipeline=pipeline)
    draft.base = first
    draft.save()
    dearer = quarry.FILES["catalogue"].replace("12,40", "13").encode()
    draft.files.update(file=files.store(io.BytesIO(dearer)))
    slip = TOOLS | {"taxed": TOOLS["taxed"] | {"returns": {"price": "item.prix * 12"}}}
    change_draft(actor=admin.actor, draft=draft, tools=slip, version="1.1.0")

    def accept_first(page):
        form = form_of(page, "accept")
        return form.send(True, accept=form.element.find(attrs={"name": "accept"})["value"])

    with pytest.raises(Refused, match="An example no longer gives its answer"):
        submit_draft(actor=admin.actor, draft=draft)
    page = admin.pages.get(f"{draft.get_absolute_url()}examples/")
    assert text_of(page, ".badge") == "Changed by the new file As expected Another answer"
    page = accept_first(page)
    assert text_of(page, ".badge") == "As expected As expected Another answer"

    accept_first(page)
    draft.refresh_from_db()
    second = quarry.upload(admin, draft)
    replay = admin.pages.post(f"/admin/packages/packageversion/{second.pk}/replay/{node.pk}/")
    assert "1 of 3 answers changes. taxed reference = G1" in text_of(replay)
    assert "14.88 148.8" in text_of(replay)
