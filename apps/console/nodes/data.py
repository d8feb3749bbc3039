"""Looking into data versions: their rows, what changed between two, and the answers that change with them."""

from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from apps.console.nodes import cells
from apps.console.nodes.pages import Window, node_view, render_page, trouble_in
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import changes, replays
from apps.datasets.models import DataVersion, Node, Review
from apps.sandbox.versions import CalculatorComparison, TableComparison


class Query(forms.Form):
    version = forms.IntegerField(required=False)
    old = forms.IntegerField(required=False)
    new = forms.IntegerField(required=False)
    table = forms.CharField(required=False, empty_value=None, strip=False)
    offset = forms.IntegerField(required=False, min_value=0, max_value=2**40)
    q = forms.CharField(required=False)


@require_safe
@node_view
def rows(request: HttpRequest, node: Node) -> HttpResponse:
    query = _read_query(request)
    version, offset = _version(node, query["version"]), query["offset"] or 0
    context: dict[str, Any] = {
        "node": node,
        "version": version,
        "search": query["q"],
        "number_types": cells.NUMBER_TYPES,
    }
    with trouble_in(context):
        preview = context["preview"] = changes.preview_version(
            actor=actor_of(request),
            version=version,
            table=query["table"],
            offset=offset,
            limit=Window.SIZE,
            search=query["q"],
        )
        context["columns"] = cells.headed(preview.columns)
        context["rows"] = [cells.show_row(row, preview.columns) for row in preview.rows]
        context["window"] = Window(offset, len(preview.rows), preview.total, preview.next_offset)
    return render_page(request, "rows", title=_("Data of version %(number)s") % {"number": version.number}, **context)


@require_safe
@node_view
def what_changed(request: HttpRequest, node: Node) -> HttpResponse:
    query = _read_query(request)
    (old, new), offset = _pair(node, query), query["offset"] or 0
    context: dict[str, Any] = {"node": node, "old": old, "new": new, "number_types": cells.NUMBER_TYPES}
    context["choices"] = list(node.versions.values("number", "file_name", "imported_at"))
    with trouble_in(context):
        comparison = changes.compare_versions(
            actor=actor_of(request), old=old, new=new, table=query["table"], offset=offset, limit=Window.SIZE
        )
        context["summary"] = changes.summarise(comparison)
        context["calculators"] = [
            _cell_differences(each, offset) for each in comparison.calculators if query["table"] in (None, each.name)
        ]
        context["tables"] = [
            _differences(table, offset) for table in comparison.tables if query["table"] in (None, table.name)
        ]
    return render_page(request, "changes", title=_("What changed"), only_table=query["table"], **context)


@require_safe
@node_view
def answers(request: HttpRequest, node: Node) -> HttpResponse:
    old, new = _pair(node, _read_query(request))
    context: dict[str, Any] = {"node": node, "old": old, "new": new}
    with trouble_in(context):
        context["replay"] = replays.replay_versions(actor=actor_of(request), old=old, new=new)
    return render_page(request, "answers", title=_("Answers that change"), **context)


def _read_query(request: HttpRequest) -> dict[str, Any]:
    query = Query(request.GET)
    if not query.is_valid():
        raise BadRequest(query.errors.as_text())
    return query.cleaned_data


def _version(node: Node, number: int | None) -> DataVersion:
    if number is not None:
        return get_object_or_404(node.versions, number=number)
    if node.current is None:
        raise Refused(note("There is no data yet: a file must be imported first."))
    return node.current


def _pair(node: Node, query: dict[str, Any]) -> tuple[DataVersion, DataVersion]:
    new = _version(node, query["new"])
    if query["old"] is not None:
        return _version(node, query["old"]), new
    if (new.is_held or new.is_scheduled) and node.current:
        return node.current, new
    # The version that its summary was made against or, once that one is gone, the nearest that was used.
    earlier = node.versions.filter(number__lt=new.number)
    base = None if new.base_number is None else earlier.filter(number=new.base_number).first()
    return base or earlier.filter(review=Review.NONE).first() or new, new


def _cell_differences(calculator: CalculatorComparison, offset: int) -> dict[str, Any]:
    total = calculator.formulas + calculator.constants
    return {
        "calculator": calculator,
        "rows": [(change, cells.show_change(change)) for change in calculator.rows],
        "window": Window(offset, len(calculator.rows), total, calculator.next_offset),
    }


def _differences(table: TableComparison, offset: int) -> dict[str, Any]:
    # The key, then the columns that changed, so that in a wide table no change lies out of sight.
    changed = {name for row in table.rows for name in row.changed_columns}
    ranks = [(column.name not in table.key, column.name not in changed) for column in table.columns]
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    shown = [(row.kind, cells.show_difference(row, table.columns)) for row in table.rows]
    return {
        "table": table,
        "columns": cells.headed([table.columns[position] for position in order]),
        "rows": [(kind, [row[position] for position in order]) for kind, row in shown],
        "window": Window(offset, len(table.rows), table.added + table.removed + table.changed, table.next_offset),
    }
