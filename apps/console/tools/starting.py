"""Starting a computed tool: the choice of a pattern, then of the tables and columns that play its parts."""

from contextlib import suppress

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from apps.console.tools.choosing import LookupForm, lookup_forms, written
from apps.console.tools.labels import language
from apps.console.tools.patterns import PATTERNS
from apps.console.tools.typed import TypedParameter, TypedResult, TypedTool
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.drafts.models import Draft
from apps.drafts.surveys import Findings
from apps.drafts.tables import read_again
from apps.drafts.tools import open_column, start_tool
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from hns.declared.package import Declared
from hns.manifest.faults import Faulty
from hns.survey.plan import TablePlan


def choose_pattern(request: HttpRequest, draft: Draft) -> HttpResponse:
    if request.method == "POST":
        name, parameters, results = pgettext("name", "my_tool"), [TypedParameter()], [TypedResult()]
        return _start(request, draft, TypedTool(language=language(), name=name, parameters=parameters, results=results))
    context = {"title": _("Add a computed tool"), "draft": draft, "patterns": PATTERNS}
    return render(request, "console/tools/patterns.html", context)


def choose_columns(request: HttpRequest, draft: Draft, pattern: str) -> HttpResponse:
    if pattern not in PATTERNS:
        raise Http404
    chosen, posted = PATTERNS[pattern], request.POST.dict()
    if crossed := posted.get("cross"):
        _cross(request, draft, crossed)
        posted = {name: value for name, value in posted.items() if not (name.endswith("-shown") and value == crossed)}
    package = Declared(draft.manifest)
    lookups = lookup_forms(chosen, package, posted)
    if posted.get("do") == "start" and all(form.is_valid() for form in lookups):
        for form in lookups:
            _open_limits(actor_of(request), draft, form)
        return _start(request, draft, written(chosen, package, lookups))
    context = {
        "title": chosen.title,
        "draft": draft,
        "pattern": chosen,
        "lookups": lookups,
        "crossable": _crossable(draft),
        "lacks_a_tool": pattern == "order" and not package.tools,
    }
    return render(request, "console/tools/pattern.html", context)


def _crossable(draft: Draft) -> dict[str, TablePlan]:
    surveyed, tables = Findings(draft).declared.items(), draft.manifest.tables
    return {name: found.plan for name, found in surveyed if found.plan.may_cross and not tables[name].across}


def _cross(request: HttpRequest, draft: Draft, table: str) -> None:
    if plan := _crossable(draft).get(table):
        try:
            read_again(actor=actor_of(request), draft=draft, name=table, header_row=plan.header_row, is_crossed=True)
        except (Refused, Faulty, ScriptFailed, SandboxUnavailable) as failure:
            messages.error(request, str(failure))
        draft.refresh_from_db()


def _open_limits(actor: Actor, draft: Draft, form: LookupForm) -> None:
    """Or the price that has no end yet, which is today's, would never be found."""
    for role in (role for role in form.lookup.roles if role.is_open and form.choice.has(role.name)):
        with suppress(Faulty):  # the tables of a union must agree on it
            open_column(actor=actor, draft=draft, table=form.choice.table, column=form.choice[role.name])


def _start(request: HttpRequest, draft: Draft, typed: TypedTool) -> HttpResponse:
    name = start_tool(actor=actor_of(request), draft=draft, typed=typed.model_dump(mode="json", exclude_defaults=True))
    return redirect("admin:drafts_draft_tool", draft.pk, name)
