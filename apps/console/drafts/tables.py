"""The page of one table of a draft, and of a union."""

from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.console.drafts.faults import failure_as_message, failure_on
from apps.console.drafts.reading import Reading
from apps.console.drafts.table_forms import BaseTableForm, TableForm, UnionForm
from apps.console.forms.stamps import posted
from apps.core import revision
from apps.core.actors import Actor, actor_of
from apps.drafts import tables
from apps.drafts.models import Draft
from apps.drafts.surveys import Findings
from hns.manifest import Manifest
from hns.manifest.faults import Faulty

ROWS_SHOWN = 6


def table_url(draft: Draft, name: str) -> str:
    return reverse("admin:drafts_draft_table", args=[draft.pk, name])


def show(request: HttpRequest, draft: Draft, name: str = "") -> HttpResponse:
    """Without a name, a new union."""
    actor = actor_of(request)
    with revision.locked() if request.method == "POST" else nullcontext():
        draft.refresh_from_db()
        if name and name not in draft.manifest.tables:
            messages.warning(request, _("The table %(name)s was renamed or left out meanwhile.") % {"name": name})
            return redirect(draft)
        form = _form(request, draft, name)
        is_saved = form.is_valid() and _save(actor, draft, form)
    draft.refresh_from_db()
    if is_saved:
        return _go_on(request, draft, form)
    reading = Reading(actor, draft, rows=ROWS_SHOWN)
    context = {
        "title": name or _("Put tables together"),
        "draft": draft,
        "form": form,
        "reading": reading,
        "table": reading.tables.get(name),
        "audiences": _audiences(draft.manifest),
    }
    return render(request, f"console/drafts/{'table' if isinstance(form, TableForm) else 'union'}.html", context)


def leave_out(request: HttpRequest, draft: Draft, name: str) -> HttpResponse:
    with failure_as_message(request):
        tables.leave_out_table(actor=actor_of(request), draft=draft, name=name)
        messages.success(request, _("The table %(name)s is left out.") % {"name": name})
    return redirect(draft)


def treat_as_empty(request: HttpRequest, draft: Draft, name: str) -> HttpResponse:
    column, word = request.POST.get("column", ""), request.POST.get("word", "")
    with failure_as_message(request):
        tables.treat_as_empty(actor=actor_of(request), draft=draft, name=name, column=column, word=word)
        messages.success(request, _("“%(word)s” is treated as empty. Agents get the word itself.") % {"word": word})
    return redirect(draft)


def _form(request: HttpRequest, draft: Draft, name: str) -> BaseTableForm:
    manifest = draft.manifest
    if not name or manifest.tables[name].union:
        return UnionForm(posted(request), manifest, name)
    found = Findings(draft).declared.get(name)
    return TableForm(posted(request), manifest, name, found.plan if found else None)


def _save(actor: Actor, draft: Draft, form: BaseTableForm) -> bool:
    own: dict[str, Any] = {"actor": actor, "draft": draft, "name": form.cleaned_data["name"]}
    with failure_on(form):
        try:
            with revision.locked():
                tables.put_table(**own, table=form.changed(), instead_of=form.table_name)
                if column := form.cleaned_data.get("new_name"):
                    tables.add_formula_column(**own, column=column, formula=form.cleaned_data["new_formula"])
        except Faulty as faulty:
            form.show_faults(faulty)
    return not form.errors


def _go_on(request: HttpRequest, draft: Draft, form: BaseTableForm) -> HttpResponse:
    """Back to the draft, unless there is something new to see here."""
    actor, name = actor_of(request), form.cleaned_data["name"]
    if isinstance(form, TableForm) and (layout := form.new_layout):
        with failure_as_message(request):
            tables.read_again(actor=actor, draft=draft, name=name, **layout)
            messages.info(request, _("The table was read again. Check its columns."))
        return redirect(table_url(draft, name))
    if "stay" in request.POST or form.cleaned_data.get("new_name"):
        messages.success(request, _("Saved in the draft."))
        return redirect(table_url(draft, name))
    # A failure stands at the top of the draft's page, where the table's anchor would hide it.
    return redirect(draft.get_absolute_url() + ("" if Reading(actor, draft).failure else f"#table-{name}"))


def _audiences(manifest: Manifest) -> list[str]:
    """Those that the draft names already, to choose from."""
    tables = manifest.tables.values()
    named = [column.only_for for table in tables for column in table.columns.values()]
    named += [audience for table in tables for audience in (table.only_for, table.all_rows_for)]
    return sorted(set(filter(None, named)))
