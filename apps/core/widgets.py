"""Inputs for secrets, which no page shows, not even to whoever has just typed one."""

from collections.abc import Mapping
from typing import Any

from cryptography.fernet import InvalidToken
from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.core.secrets import cipher

PURPOSE = "hns.typed-secrets"


class KeepsSecret(forms.Widget):
    """When a form comes back with an error, the secret comes with it, encrypted, in a box that can be unticked."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if not value:
            return super().render(name, None, attrs, renderer)
        return format_html(
            '{}<label class="typed-secret"><input type="checkbox" name="{}-typed" value="{}" checked> {}</label>',
            super().render(name, None, {**(attrs or {}), "placeholder": _("Typed, and not saved yet.")}, renderer),
            name,
            cipher(PURPOSE).encrypt(value.encode()).decode(),
            _("Use what I typed"),
        )

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        if data.get(name) or not (kept := data.get(f"{name}-typed")):
            return data.get(name)
        try:
            return cipher(PURPOSE).decrypt(str(kept).encode()).decode()
        except InvalidToken:
            return None


class SecretInput(KeepsSecret, forms.PasswordInput):
    def __init__(self, attrs: Mapping[str, Any] | None = None) -> None:
        # A password manager must not fill in the user's own password, which would then go to the service.
        super().__init__({"autocomplete": "new-password", **(attrs or {})})


class SecretArea(KeepsSecret, forms.Textarea):
    pass
