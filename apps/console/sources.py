"""The rows behind a source of an answer, for whoever was given that answer."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import ObjectDoesNotExist
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from apps.console.nodes.cells import NUMBER_TYPES, Shown, show_value
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.datasets.citations import Citation, CitedTable, rows_behind


@login_required
@never_cache
@require_safe
def cited_rows(request: HttpRequest, token: str) -> HttpResponse:
    actor, tables, trouble = actor_of(request), [], ""
    try:
        citation = Citation.given_to(actor, token)
        tables = [(table.columns, _lines(table)) for table in rows_behind(actor=actor, citation=citation)]
    except (BadSignature, ObjectDoesNotExist):
        raise Http404 from None
    except Refused as refusal:
        trouble = str(refusal)
    context = {"title": citation.file, "citation": citation, "tables": tables, "trouble": trouble}
    return render(request, "console/sources/rows.html", context | {"number_types": NUMBER_TYPES})


def _lines(table: CitedTable) -> list[tuple[int, list[Shown]]]:
    are_numbers = [column.type in NUMBER_TYPES for column in table.columns]
    return [(row.number, list(map(show_value, row.values, are_numbers))) for row in table.rows]
