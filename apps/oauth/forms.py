from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.actors import Actor
from apps.oauth.models import Connection
from apps.pipelines.models import Pipeline


class PipelinesForm(forms.Form):
    """What a connection to the common address opens. A first one starts with all of them ticked."""

    pipelines = forms.ModelMultipleChoiceField(
        Pipeline.objects.none(),
        label=_("Pipelines"),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("A pipeline that you are given later is not added unless you tick it."),
        error_messages={"required": _("Tick at least one pipeline.")},
    )

    def __init__(self, actor: Actor, connection: Connection | None, data: Any = None) -> None:
        self.offered = Pipeline.objects.visible_to(actor)
        ticked = connection.pipelines if connection else list(self.offered)
        super().__init__(data, initial={"pipelines": ticked}, label_suffix="")
        self.fields["pipelines"].queryset = self.offered  # type: ignore[attr-defined]
