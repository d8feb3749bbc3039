from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from apps.connectors.models import Connection, Method, OutsideTool
from apps.console.forms.arguments import JsonText
from apps.console.forms.stamps import StampedForm

Kind = OutsideTool.Kind

IDENTITY = ["name", "description", "connection", "is_public"]
REQUEST: dict[str, list[str]] = {
    Kind.API: ["method", "path", "body_format", "changes_nothing"],
    Kind.WEBHOOK: ["method", "path"],
    Kind.ACTIVITY: ["changes_nothing"],
}
LIMITS = ["timeout_seconds", "max_reply_kb"]
OFFERS = [("unknown", _("Only if it changes nothing")), ("true", _("Yes")), ("false", _("No"))]
WIDGETS: dict[str, Any] = {
    "description": forms.Textarea({"rows": 3}),
    "selector": forms.Textarea({"rows": 2, "spellcheck": "false"}),
}


class ToolForm(StampedForm, forms.Form):
    """The settings that the tool's kind leaves to an editor."""

    def __init__(self, tool: OutsideTool, data: QueryDict | None) -> None:
        self.instance = tool
        is_plain_read = tool.kind == Kind.ACTIVITY and tool.method == Method.GET
        self._request = [] if is_plain_read else REQUEST.get(tool.kind, [])
        self._reply = LIMITS if tool.kind in (Kind.SEARCH, Kind.READER) else ["selector", *LIMITS]
        names = [*IDENTITY, *self._request, *self._reply]
        super().__init__(data, initial=forms.model_to_dict(tool, names), label_suffix="")
        self.fields.update(forms.fields_for_model(OutsideTool, names, widgets=WIDGETS))
        self.fields["is_public"].widget.choices = OFFERS
        # One whose grant was withdrawn stays on offer, or nothing else could be saved.
        current = Connection.objects.filter(pk__in=[tool.connection_id] if tool.connection_id else [])
        self.fields["connection"] = forms.ModelChoiceField(
            (tool.possible_connections() | current).distinct(),
            label=_("Connection"),
            required=tool.kind != Kind.ACTIVITY,
        )
        if tool.kind == Kind.WEBHOOK:
            methods = [(method, method) for method in (Method.POST, Method.PUT, Method.PATCH)]
            self.fields["method"] = forms.ChoiceField(label=_("Method"), choices=methods)
        if tool.is_hand_made:
            self.fields["schema"] = JsonText(
                label=_("JSON schema"),
                required=False,
                widget=forms.Textarea({"rows": 6, "spellcheck": "false"}),
                help_text=_("When you save, each of its properties becomes a parameter of the body."),
            )

    @property
    def sections(self) -> dict[str, list[Any]]:
        groups = {"identity": IDENTITY, "request": self._request, "reply": self._reply}
        return {group: [self[name] for name in names] for group, names in groups.items()}
