from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from apps.accounts.credentials import longest_key_days
from apps.console.forms.stamps import StampedForm
from apps.core.actors import Actor
from apps.oauth.forms import PipelinesForm
from apps.pipelines.models import Pipeline

YEAR = 365


def key_days(actor: Actor) -> int:
    """How long a key lasts unless its maker chooses."""
    return min(YEAR, longest_key_days(actor) or YEAR)


def _lifetimes(longest: int | None) -> list[tuple[int, Any]]:
    offered = [*(days for days in (30, 90, YEAR) if not longest or days < longest), longest or 0]
    named = {YEAR: _("One year"), 0: _("No limit")}
    return [
        (days, named.get(days) or ngettext("%(count)s day", "%(count)s days", days) % {"count": days})
        for days in offered
    ]


class ConnectionForm(StampedForm, PipelinesForm):
    pass


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("Where the key is used."))
    pipelines = forms.ModelMultipleChoiceField(
        Pipeline.objects.none(),
        label=_("Limit it to"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, the key can do all that you can."),
    )
    days = forms.TypedChoiceField(label=_("Valid for"), coerce=int)

    def __init__(self, actor: Actor, data: Any = None) -> None:
        super().__init__(data, initial={"days": key_days(actor)}, label_suffix="")
        self.fields["days"].choices = _lifetimes(longest_key_days(actor))  # type: ignore[attr-defined]
        self.fields["pipelines"].queryset = Pipeline.objects.visible_to(actor)  # type: ignore[attr-defined]

    def values(self) -> dict[str, Any]:
        name, pipelines, days = (self.cleaned_data[field] for field in ("name", "pipelines", "days"))
        expires_at = timezone.now() + timedelta(days=days) if days else None
        return {"name": name, "pipelines": pipelines or None, "expires_at": expires_at}
