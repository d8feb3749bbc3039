"""The pages where a draft gets its files: Start from a spreadsheet, Edit, and Files."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from apps.console.drafts import fields
from apps.console.drafts.faults import failure_as_message, failure_on
from apps.console.forms.stamps import StampedForm, locked_when_posted, posted
from apps.core.actors import actor_of
from apps.drafts import samples
from apps.drafts.models import Draft
from apps.drafts.services import change_draft
from apps.packages.models import PackageVersion


class FilesForm(forms.Form):
    file = fields.SpreadsheetsField(
        label=_("Your spreadsheets"),
        help_text=_("Excel, OpenDocument or CSV. Choose several if they go together, like prices and discounts."),
    )

    def __init__(self, request: HttpRequest | None = None) -> None:
        sent = (request.POST, request.FILES) if request and request.method == "POST" else ()
        super().__init__(*sent, label_suffix="")  # type: ignore[misc]

    @property
    def uploads(self) -> list[samples.Upload]:
        return [samples.Upload(file.name, file) for file in self.cleaned_data["file"]]


class NamesForm(StampedForm, forms.Form):
    def __init__(self, data: QueryDict | None, draft: Draft) -> None:
        super().__init__(data, label_suffix="")
        self.kinds = {f"accepts-{name}": name for name in draft.manifest.kinds}
        for name, kind in draft.manifest.kinds.items():
            label = name or _("Accepted files")
            self.fields[f"accepts-{name}"] = fields.LinesField(5, label=label, initial=kind.accepts, required=True)

    @property
    def patterns(self) -> dict[str, list[str]]:
        return {kind: self.cleaned_data[field] for field, kind in self.kinds.items()}


def files_of(draft: Draft) -> list[dict[str, Any]]:
    given = {sample.kind: sample for sample in draft.files.all()}
    return [{"kind": kind, "sample": given.get(kind)} for kind in draft.manifest.kinds]


def start(request: HttpRequest) -> HttpResponse:
    form = FilesForm(request)
    if form.is_valid():
        with failure_on(form):
            return redirect(samples.start_draft(actor=actor_of(request), uploads=form.uploads))
    return render(request, "console/drafts/start.html", {"title": _("Start from a spreadsheet"), "form": form})


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    version = get_object_or_404(PackageVersion.objects.visible_to(actor), pk=pk)
    with failure_as_message(request):
        return redirect(samples.edit_version(actor=actor, version=version))
    return redirect(version)


@locked_when_posted
def show(request: HttpRequest, draft: Draft) -> HttpResponse:
    draft.refresh_from_db()
    form = NamesForm(posted(request), draft)
    if form.is_valid():
        with failure_on(form):
            change_draft(actor=actor_of(request), draft=draft, **samples.accepting(draft.declaration, form.patterns))
            return redirect(draft)
    context = {"title": _("Files"), "draft": draft, "files": files_of(draft), "adding": FilesForm(), "form": form}
    return render(request, "console/drafts/files.html", context)


def add(request: HttpRequest, draft: Draft) -> HttpResponse:
    if uploads := _uploads(request):
        with failure_as_message(request):
            samples.add_files(actor=actor_of(request), draft=draft, uploads=uploads)
            return redirect(draft)
    return redirect("admin:drafts_draft_files", draft.pk)


def replace(request: HttpRequest, draft: Draft) -> HttpResponse:
    if uploads := _uploads(request):
        with failure_as_message(request):
            kind = request.POST.get("kind", "")
            samples.replace_file(actor=actor_of(request), draft=draft, kind=kind, upload=uploads[0])
            messages.success(request, _("%(file)s is read with your earlier choices.") % {"file": uploads[0].name})
            return redirect(draft)
    return redirect("admin:drafts_draft_files", draft.pk)


def remove(request: HttpRequest, draft: Draft) -> HttpResponse:
    with failure_as_message(request):
        samples.remove_file(actor=actor_of(request), draft=draft, kind=request.POST.get("kind", ""))
    return redirect("admin:drafts_draft_files", draft.pk)


def _uploads(request: HttpRequest) -> list[samples.Upload]:
    form = FilesForm(request)
    if form.is_valid():
        return form.uploads
    messages.error(request, " ".join(map(str, form.errors["file"])))
    return []
