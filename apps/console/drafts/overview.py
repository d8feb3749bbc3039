"""A draft's own page: all that it declares, the questions that its files raise, and the button that ends it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.console.drafts import fields
from apps.console.drafts.faults import failure_as_message, failure_on
from apps.console.drafts.reading import Reading
from apps.console.drafts.samples import files_of
from apps.console.drafts.tables import table_url
from apps.console.forms.sending import path_in
from apps.console.forms.stamps import StampedForm
from apps.core import revision
from apps.core.actors import actor_of
from apps.drafts.models import Draft
from apps.drafts.questions import questions_of, with_answer
from apps.drafts.services import change_draft, discard_draft
from apps.drafts.submitting import next_number, rival, submit_draft
from apps.drafts.surveys import Findings
from apps.drafts.tables import include_table

ROWS_SHOWN = 3
LANGUAGES = {"fr": "Français", "en": "English"}


class DraftForm(StampedForm, forms.Form):
    title = forms.CharField(label=_("Title"), required=False, max_length=200)
    name = fields.NameField(r"[a-z][a-z0-9_-]*", label=_("Name of the package"), max_length=50)
    language = forms.ChoiceField(label=_("Language of the tools"))
    instructions = fields.ProseField(4, label=_("Instructions to the agent"), max_length=20_000)

    def __init__(self, data: QueryDict | None, draft: Draft, report: dict[str, Any]) -> None:
        self.manifest = manifest = draft.manifest
        super().__init__(data, initial=manifest.model_dump(include=set(self.base_fields)), label_suffix="")
        languages: Any = self.fields["language"]
        languages.choices = {manifest.language: manifest.language} | LANGUAGES
        if draft.base:
            del self.fields["name"]
        for name, table in manifest.tables.items():
            label = _("What is the table %(name)s?") % {"name": name}
            self.fields[f"about-{name}"] = fields.ProseField(1, label=label, initial=table.description)
            self.fields[f"about-{name}"].widget.attrs["placeholder"] = _(
                "A sentence that tells an agent when to use it"
            )
        self.questions = questions_of(Findings(draft), report)
        for question in self.questions:
            if question.choices:
                self.fields[question.id] = forms.ChoiceField(
                    label=question.text,
                    choices=question.choices,
                    initial=question.answer,
                    required=False,
                    widget=forms.RadioSelect,
                )

    def asked(self, *, is_open: bool) -> list[forms.BoundField]:
        return [self[each.id] for each in self.questions if each.choices and each.is_open == is_open]

    def changed(self) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in self.changed_data}
        tables = {
            name: table.model_copy(update={"description": values.get(f"about-{name}", table.description)})
            for name, table in self.manifest.tables.items()
        }
        for question in self.questions:
            if answer := values.get(question.id):
                tables = with_answer(tables, question, answer)
        own = {key: value for key, value in values.items() if key in self.base_fields}
        return own | {"tables": {name: table.declared() for name, table in tables.items()}}


def show(request: HttpRequest, draft: Draft) -> HttpResponse:
    actor, form = actor_of(request), None
    if request.method == "POST":
        report = Reading(actor, draft).report
        with revision.locked():
            draft.refresh_from_db()
            form = DraftForm(request.POST, draft, report)
            if form.is_valid():
                with failure_on(form):
                    change_draft(actor=actor, draft=draft, **form.changed())
        if form.is_valid():
            with failure_as_message(request):
                return _go_on(request, draft)
            return redirect(draft)
        draft.refresh_from_db()
    reading = Reading(actor, draft, rows=ROWS_SHOWN)
    form = form or DraftForm(None, draft, reading.report)
    context = {
        "title": str(draft),
        "draft": draft,
        "manifest": reading.manifest,
        "reading": reading,
        "form": form,
        "tables": [(table, form[f"about-{name}"]) for name, table in reading.tables.items()],
        "open_questions": form.asked(is_open=True),
        "answered_questions": form.asked(is_open=False),
        "warnings": [each.text for each in form.questions if not each.choices] + [d["message"] for d in reading.news],
        "files": files_of(draft),
        "number": next_number(actor, draft),
        "rival": rival(actor, draft),
    }
    return render(request, "console/drafts/overview.html", context)


def discard(request: HttpRequest, draft: Draft) -> HttpResponse:
    discard_draft(actor=actor_of(request), draft=draft)
    messages.success(request, _("The draft is discarded."))
    return redirect("admin:packages_package_changelist")


def _go_on(request: HttpRequest, draft: Draft) -> HttpResponse:
    actor = actor_of(request)
    if address := request.POST.get("include"):
        return redirect(table_url(draft, include_table(actor=actor, draft=draft, address=address)))
    if "version" in request.POST:
        newer = rival(actor, draft)
        replaces = newer if newer and request.POST.get("replaces") == str(newer.pk) else None
        version = submit_draft(actor=actor, draft=draft, replaces=replaces)
        messages.success(request, _("%(version)s passed its inspection, and awaits approval.") % {"version": version})
        return redirect(version)
    if link := path_in(request.POST.get("next", "")):
        return redirect(link)
    messages.success(request, _("Saved in the draft."))
    return redirect(draft)
