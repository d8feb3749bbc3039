from datetime import timedelta

import pytest
from django.utils import timezone

from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.retention import remove_expired_rows
from apps.drafts.models import Draft
from apps.drafts.services import change_draft
from apps.drafts.trials import import_samples, trying
from hns.manifest.faults import Faulty
from tests.support.drafts import COLUMNS, draft_of

DOUBLE = {
    "parameters": {"code": {}},
    "steps": [{"name": "plant", "find": "plants", "where": {"code": "= code"}}],
    "returns": {"twice": "plant.price * 2"},
}


def test_samples_are_read_again_when_a_table_changes_and_not_when_a_tool_does(admin):
    own = {"actor": Actor.of(admin.user), "draft": draft_of(admin)}
    first = import_samples(**own)
    change_draft(**own, tools={"double": DOUBLE})
    with trying(**own) as caller:
        assert caller.call("double", {"code": "A1"}).result == {"twice": "21.0"}
    assert import_samples(**own).data == first.data

    change_draft(**own, tables={"plants": {"columns": COLUMNS | {"price": COLUMNS["price"] | {"places": 0}}}})
    with trying(**own) as caller:
        assert caller.call("double", {"code": "A1"}).result == {"twice": "22"}


def test_a_change_that_breaks_a_tool_is_not_kept(admin):
    draft = draft_of(admin, tools={"double": DOUBLE})
    with pytest.raises(Faulty, match="price"):
        change_draft(actor=Actor.of(admin.user), draft=draft, tables={"plants": {"columns": {"code": {}}}})
    assert list(Draft.objects.get().manifest.tables["plants"].columns) == ["code", "price"]


def test_not_even_an_administrator_tries_another_person_s_draft(admin, editor, pipeline):
    with pytest.raises(Forbidden):
        import_samples(actor=Actor.of(admin.user), draft=draft_of(editor))


def test_a_draft_left_for_a_month_is_removed(admin):
    left, recent = draft_of(admin), draft_of(admin)
    Draft.objects.filter(pk=left.pk).update(changed_at=timezone.now() - timedelta(days=31))
    remove_expired_rows()
    assert list(Draft.objects.all()) == [recent]
