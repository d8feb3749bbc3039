"""The page on which a computed tool is written and tried. Whatever button sends it, what was typed is kept."""

import json
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.console.forms.arguments import ROOT as ARGUMENTS
from apps.console.forms.arguments import ArgumentsForm, JsonForm
from apps.console.forms.stamps import seal
from apps.console.tools.checking import check
from apps.console.tools.forms import Setting, ToolForm
from apps.console.tools.showing import as_typed
from apps.console.tools.trial import Trial, schema_of, try_out
from apps.console.tools.typed import TypedTool
from apps.core import revision
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.drafts import tools
from apps.drafts.examples import keep_examples
from apps.drafts.models import Draft
from hns.declared.package import Declared
from hns.manifest.faults import Faulty


def edit(request: HttpRequest, draft: Draft, name: str) -> HttpResponse:
    if request.method != "POST":
        return Editor(request, draft, name, _stored(draft, name)).page()
    action, (typed, marks) = request.POST.get("do", ""), _posted(request.POST)
    with revision.locked():
        draft.refresh_from_db()
        editor = Editor(request, draft, name, typed)
        is_stale = request.POST.get("seal") != editor.seal() and action != "overwrite"
        leaving = None if is_stale else editor.store(action)
    if is_stale:
        return editor.page(is_stale=True, seal=request.POST.get("seal", ""), **marks)
    if action == "keep" and editor.checked.package:
        return editor.keep_example()
    return leaving or editor.page(**marks)


def _posted(data: QueryDict) -> tuple[TypedTool, dict[str, str]]:
    """The tool once its rows have moved as a button said. Then, for its page: where to look, and how to go back."""
    try:
        if undone := data.get("undo"):
            return TypedTool.model_validate_json(undone), {}
        typed, order = TypedTool.posted(data), data.get("rows", "")
        undo = typed.model_dump_json(exclude_defaults=True) if order.startswith("remove") else ""
        return typed, {"focus": order and typed.rearrange(order), "undo": undo}
    except (ValueError, LookupError):
        raise BadRequest from None


def _stored(draft: Draft, name: str) -> TypedTool:
    if name in draft.unfinished:
        return TypedTool.model_validate(draft.unfinished[name])
    if tool := draft.manifest.tools.get(name):
        return as_typed(name, tool)
    raise Http404


class Editor:
    def __init__(self, request: HttpRequest, draft: Draft, saved_as: str, typed: TypedTool) -> None:
        self.request, self.actor, self.draft, self.saved_as = request, actor_of(request), draft, saved_as
        self.typed, self.saved = typed, Declared(draft.manifest)
        self.checked = check(draft, self.saved, saved_as, typed)

    def seal(self) -> str:
        """Rows move, so two tabs cannot be merged input by input as a stamp would: the later one must be told."""
        stored = [self.draft.unfinished.get(self.saved_as), self.draft.declaration.get("tools", {}).get(self.saved_as)]
        return seal(json.dumps(stored))

    def store(self, action: str) -> HttpResponse | None:
        """Gives the page to go to, if the action leaves this one."""
        if action in ("save", "keep") and self.checked.package:
            return self._save()
        typed = None if action == "discard" or self._is_as_saved() else self.typed.model_dump(exclude_defaults=True)
        tools.keep_typed(actor=self.actor, draft=self.draft, name=self.saved_as, typed=typed)
        if action == "remove":
            return self._remove()
        return redirect(self.draft) if action == "discard" else None

    def keep_example(self) -> HttpResponse:
        """The tool is saved by now. The answer is worked out again, and kept only if it is the one that was on show."""
        example, query = self._trial()[1].example, {}
        try:
            if example and seal(example.model_dump_json()) == self.request.POST.get("answer"):
                keep_examples(actor=self.actor, draft=self.draft, examples=[example])
                messages.success(self.request, _("This answer is kept as an example."))
            else:
                messages.warning(self.request, _("The answer has changed meanwhile. Check it, then keep it again."))
        except Faulty as fault:
            messages.error(self.request, fault.message)
        if example:
            query["arguments"] = json.dumps(example.arguments)
        return redirect(reverse("admin:drafts_draft_tool", args=[self.draft.pk, self.saved_as], query=query))

    def page(self, **context: Any) -> HttpResponse:
        others = {name: tool for name, tool in self.saved.tools.items() if name != self.saved_as}
        arguments, trial = self._trial()
        posted = self.request.POST
        shown = {
            "title": self.typed.name or self.saved_as,
            "draft": self.draft,
            "form": ToolForm(Setting(self.typed, self.checked.faults, self.saved.tables, others)),
            "seal": self.seal(),
            "is_saved": self.saved_as in self.saved.tools,
            "is_changed": self.saved_as in self.draft.unfinished,
            "arguments": arguments,
            # While a fault hides the form of the arguments, they travel unseen.
            "unseen": [(path, texts) for path, texts in posted.lists() if path.startswith(f"{ARGUMENTS}/")],
            "is_trying": self._is_trying(),
            "trial": trial,
            "answer_seal": seal(trial.example.model_dump_json()) if trial.example else "",
        }
        return render(self.request, "console/tools/editor.html", shown | context)

    def _is_as_saved(self) -> bool:
        """Compared as text, since the order of its rows counts."""
        package = self.checked.package
        return package is not None and json.dumps(package.manifest.declared()) == json.dumps(self.draft.declaration)

    def _save(self) -> HttpResponse:
        name = self.typed.name
        tools.save_tool(actor=self.actor, draft=self.draft, saved_as=self.saved_as, name=name, tool=self.checked.tool)
        self.saved_as = name
        messages.success(self.request, _("The tool %(tool)s is saved in the draft.") % {"tool": name})
        return redirect(self.draft)

    def _remove(self) -> HttpResponse | None:
        try:
            tools.remove_tool(actor=self.actor, draft=self.draft, name=self.saved_as)
        except Refused as refusal:
            messages.error(self.request, str(refusal))
            return None
        messages.success(self.request, _("The tool %(tool)s is removed.") % {"tool": self.saved_as})
        return redirect(self.draft)

    def _is_trying(self) -> bool:
        """Once tried, the tool is tried again at each change, like a sheet that recalculates."""
        posted = self.request.POST
        return posted.get("do") == "try" or "trying" in posted or "arguments" in self.request.GET

    def _trial(self) -> tuple[ArgumentsForm | None, Trial]:
        if (package := self.checked.package) is None:
            return None, Trial()
        schema, arguments = schema_of(package, self.typed.name), None
        if self.request.method == "POST":
            form = (ArgumentsForm.posted if self._is_trying() else ArgumentsForm)(schema, self.request.POST)
            arguments = form.arguments if form.is_valid() else None
        else:
            linked = JsonForm({"json": self.request.GET.get("arguments")})
            arguments = linked.cleaned_data["json"] if self._is_trying() and linked.is_valid() else None
            form = ArgumentsForm.showing(schema, arguments or {})
        return form, try_out(self.actor, self.draft, package, self.typed.name, arguments)
