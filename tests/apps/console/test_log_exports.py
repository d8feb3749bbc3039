import io
from datetime import UTC, datetime

import pytest
from openpyxl import load_workbook

from apps.core import logs
from apps.core.actors import SYSTEM
from apps.pipelines.models import Call
from apps.pipelines.services import create_pipeline
from tests.support.pages import text_of

CALLS = "/admin/pipelines/call/"
FORMULA = '=HYPERLINK("https://example.com","007")'


def cells_of(response):
    assert response["Content-Type"] == logs.XLSX
    return list(load_workbook(io.BytesIO(response.getvalue())).active.rows)[1:]


def column(response, position):
    return [row[position].value for row in cells_of(response)]


@pytest.fixture
def calls(pipeline, settings):
    """Late on 1, 2 and 3 March in UTC, which is already the next day in Paris."""
    settings.TIME_ZONE = "Europe/Paris"
    other = create_pipeline(actor=SYSTEM, slug="paie", name="Paie")
    for day, where, caller, error in [(1, pipeline, "007", FORMULA), (2, pipeline, "lea", ""), (3, other, "max", "")]:
        at = datetime(2026, 3, day, 23, 30, tzinfo=UTC)
        values = {"door": "mcp", "tool": "price", "milliseconds": 1.5, "log": "#N/A\x1b\uffff" + "é" * 40_000}
        Call.objects.create(pipeline=where, at=at, caller=caller, error=error, **values)


def test_text_in_an_export_stays_text(calls, editor):
    (row,) = cells_of(editor.pages.get(f"{CALLS}export/?outcome=error"))

    values = [cell.value for cell in row]
    assert values[:9] == [datetime(2026, 3, 2, 0, 30), "ventes", "007", "mcp", "price", None, None, 1.5, FORMULA]
    assert (values[9][:7], values[9][-2:], len(values[9])) == ("#N/A\ufffd\ufffdé", "é…", 32_767)
    assert {row[position].data_type for position in (2, 8, 9)} == {"s"}


def test_the_admin_exports_what_its_list_shows_and_no_other_pipeline(calls, admin, editor):
    for person, query, callers in [
        (admin, "", ["max", "lea", "007"]),
        (editor, "", ["lea", "007"]),
        (admin, "from=2026-03-03&to=2026-03-03", ["lea"]),
        (admin, "from=0001-01-01&to=9999-12-31&pipeline=paie", ["max"]),
        (admin, "from=&to=2026-03-03&q=007", ["007"]),
    ]:
        page = person.pages.get(f"{CALLS}?{query}")
        assert text_of(page, ".field-caller").split() == callers
        assert column(person.pages.get(f"{CALLS}export/?{query}"), 2) == callers
    assert admin.pages.get(f"{CALLS}export/?from=soon", follow=True)["Content-Type"].startswith("text/html")


def test_rest_filters_and_exports_the_calls_that_the_caller_may_read(calls, admin, editor, member):
    for person, path, query, callers in [
        (admin, "calls/", "", ["max", "lea", "007"]),
        (editor, "calls/", "pipeline=paie", []),
        (member, "calls/", "", []),
        (admin, "calls/", "since=2026-03-03&before=2026-03-04", ["lea"]),
        (admin, "pipelines/ventes/calls/", "outcome=error&tool=price&door=mcp", ["007"]),
        (editor, "pipelines/ventes/calls/", "outcome=answered&caller=lea", ["lea"]),
    ]:
        assert [call["caller"] for call in person.get(f"{path}?{query}").json()["results"]] == callers
        assert column(person.get(f"{path}export/?{query}"), 2) == callers
    for query in ("since=soon", "caler=lea", "outcome=fine", "tool=%00", "before=0001-01-01"):
        assert admin.get(f"calls/?{query}").status_code == 400, query


def test_the_audit_log_is_filtered_and_exported_in_the_readers_language(admin, member):
    admin.post("teams/", name="=1+1")
    admin.patch("users/member/", is_active=False)

    (entry,) = admin.get("audit/?user=admin&event=team.created").json()["results"]
    assert (entry["subject"], entry["description"]) == ("=1+1", "Created: name = =1+1")
    assert column(admin.get("audit/export/?user=admin&subject_type=accounts.team"), 3) == ["=1+1"]
    export = "/admin/core/auditentry/export/?who=admin&kind=accounts.apikey"
    assert "clé" in column(admin.pages.get(export, headers={"Accept-Language": "fr"}), 4)[0]


def test_an_export_past_its_limit_is_refused_rather_than_cut(calls, admin, monkeypatch):
    monkeypatch.setattr(logs, "MAX_ROWS", 2)

    assert "2 lines at most" in admin.pages.get(f"{CALLS}export/", follow=True).text
    assert "2 lines at most" in admin.get("calls/export/").json()["message"]
    assert len(cells_of(admin.get("calls/export/?pipeline=ventes"))) == 2
