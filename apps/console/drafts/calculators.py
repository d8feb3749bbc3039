"""Choosing a calculator's cells on its sheet. The page holds the choice until it is saved; every click tries it."""

from collections.abc import Iterator
from typing import Any, get_args

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import ValidationError

from apps.console.forms.stamps import require_seal, seal
from apps.console.tools.labels import type_words
from apps.core import revision
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.drafts.calculators import keep_calculator, look_at, remove_calculator
from apps.drafts.models import Draft, DraftFile
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from hns.calculators.view import Side, Unfinished, View, Wish
from hns.manifest.faults import Faulty
from hns.survey.names import identifier


class CalculatorForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name of the tool"), max_length=48)
    description = forms.CharField(
        label=gettext_lazy("What it computes"),
        help_text=gettext_lazy("Agents read this to know when to call it."),
        required=False,
        max_length=2000,
        widget=forms.Textarea(attrs={"rows": 2}),
    )

    def clean_name(self) -> str:
        return identifier(self.cleaned_data["name"], fallback="calculator")


def choose_cells(request: HttpRequest, draft: Draft) -> HttpResponse:
    """`?name=` opens one of the draft's calculators. Without it, this makes one on the sample of `?file=`."""
    name = request.GET.get("name", "")
    stored = draft.manifest.calculators.get(name)
    if name and not stored and request.method != "POST":
        raise Http404
    kind = (stored.file if stored else None) or request.GET.get("file") or next(iter(draft.manifest.kinds))
    sample = get_object_or_404(draft.files, kind=kind)
    if request.method == "POST":
        wish, form = _wish(request.POST), CalculatorForm(request.POST)
    else:
        wish, form = Wish(declared=Unfinished(**stored.declared()) if stored else None), CalculatorForm()
    if "remove" in request.POST:
        require_seal(request, _seal(draft, name))
        remove_calculator(actor=actor_of(request), draft=draft, name=name)
        return redirect(draft)
    try:
        view = look_at(actor=actor_of(request), sample=sample, wish=wish)
    except (ScriptFailed, SandboxUnavailable) as trouble:
        messages.error(request, str(trouble))
        return redirect(draft)
    if not form.is_bound:
        form.initial["name"] = name or identifier(view.sheet, fallback="calculator", taken=draft.manifest.calculators)
        form.initial["description"] = view.declared.description
    is_saving = "save" in request.POST and form.is_valid()
    if is_saving and _saved(request, form, view, sample, name):
        return redirect(draft)
    context = {
        "title": _("Calculator %(name)s") % {"name": name} if name else _("New calculator"),
        "draft": draft,
        "form": form,
        "view": view,
        "state": view.declared.model_dump_json(exclude_defaults=True),
        "sides": {side: list(_ports(view, side)) for side in get_args(Side)},
        "types": {"": _("As in the workbook")} | type_words(),
        "is_stored": bool(stored),
        # Only a refused save has shown the person that another tab changed it.
        "seal": _seal(draft, name) if is_saving else request.POST.get("seal") or _seal(draft, name),
    }
    return render(request, "console/drafts/calculator.html", context)


def _seal(draft: Draft, name: str) -> str:
    draft.refresh_from_db()
    return seal(draft.declaration.get("calculators", {}).get(name))


def _saved(request: HttpRequest, form: CalculatorForm, view: View, sample: DraftFile, name: str) -> bool:
    if view.refusal or not view.declared.outputs:
        cause = _("It cannot be saved as it is.") if view.refusal else _("Click at least one formula, as a result.")
        form.add_error(None, cause)
        return False
    update = {"description": form.cleaned_data["description"], "file": sample.kind or None}
    try:
        with revision.locked():
            require_seal(request, _seal(sample.draft, name))
            keep_calculator(
                actor=actor_of(request),
                draft=sample.draft,
                name=form.cleaned_data["name"],
                calculator=view.declared.model_copy(update=update),
                replacing=name,
            )
    except (Refused, Faulty) as refusal:
        form.add_error(None, str(refusal))
        return False
    return True


def _wish(posted: QueryDict) -> Wish:
    """The choice that the page was made with, and what has been typed or clicked since."""
    try:
        declared = Unfinished.model_validate_json(posted.get("state", "")).declared()
        values = {
            port["cell"]: posted[f"try.{name}"]
            for name, port in declared.get("inputs", {}).items()
            if "cell" in port and f"try.{name}" in posted
        }
        for side in get_args(Side):
            declared[side] = _edited(posted, side, declared.get(side, {}))
        turned = "open" in posted
        return Wish.model_validate(
            {
                "declared": declared,
                "sheet": posted.get("open") or posted.get("sheet", ""),
                "top": 1 if turned else posted.get("scroll") or posted.get("top", 1),
                "clicked": posted.get("click", ""),
                "values": values,
            }
        )
    except ValidationError as error:
        raise BadRequest(str(error)) from None


def _edited(posted: QueryDict, side: Side, ports: dict[str, Any]) -> dict[str, Any]:
    edited: dict[str, Any] = {}
    for name, port in ports.items():
        if posted.get("drop") != (key := f"{side}.{name}"):
            typed = posted.get(f"{key}.name", name)
            renamed = name if typed == name and name not in edited else identifier(typed, fallback=name, taken=edited)
            edited[renamed] = port | {"type": posted.get(f"{key}.type", port.get("type")) or None}
    return edited


def _ports(view: View, side: Side) -> Iterator[dict[str, Any]]:
    for name, declared in getattr(view.declared, side).items():
        yield {"key": f"{side}.{name}", "name": name, "declared": declared, "tried": getattr(view, side).get(name)}
