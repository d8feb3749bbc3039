from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.console.admin_base import ReadOnlyAdmin
from apps.core.errors import Refused
from apps.core.notes import Verdict
from apps.llm.models import CatalogueModel


class ModelInput(forms.TextInput):
    """Suggests the catalogue's ids, and takes any other."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = {**(attrs or {}), "list": "catalogue-models", "class": "vTextField", "autocomplete": "off"}
        options = format_html_join("", '<option value="{}">', CatalogueModel.objects.listed().values_list("name"))
        return format_html(
            '{}<datalist id="catalogue-models">{}</datalist>', super().render(name, value, attrs, renderer), options
        )


class OwnPagesAdmin(ReadOnlyAdmin):
    """Has none of the pages that Django gives each object."""

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist")]


def show(request: HttpRequest, action: Callable[[], Verdict]) -> bool:
    try:
        outcome = action()
    except Refused as refusal:
        outcome = Verdict(False, refusal.reason)
    messages.add_message(request, messages.SUCCESS if outcome.ok else messages.ERROR, str(outcome.message))
    return outcome.ok
