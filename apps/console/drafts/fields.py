"""The fields that the forms of a draft share."""

import re
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from hns.formulas.spelling import as_shown, as_stored
from hns.survey import names

SPREADSHEETS = {"accept": ".xlsx,.xlsm,.xls,.ods,.csv,.tsv,.txt"}
MAX_FILES = 30


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SpreadsheetsField(forms.FileField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=255, widget=SeveralFilesInput(SPREADSHEETS), **options)

    def clean(self, data: Any, initial: Any = None) -> "list[UploadedFile[bytes]]":
        if len(data or ()) > MAX_FILES:
            raise forms.ValidationError(_("A package takes up to %(limit)d files."), params={"limit": MAX_FILES})
        cleaned = [forms.FileField.clean(self, each) for each in data or [None]]
        return [file for file in cleaned if file]


class NameField(forms.CharField):
    """Takes "Prix HT" for prix_ht."""

    def __init__(self, pattern: str = r"[a-z][a-z0-9_]*", **options: Any) -> None:
        super().__init__(**{"max_length": 48, **options})
        self.pattern = pattern

    def to_python(self, value: Any) -> str:
        typed = super().to_python(value) or ""
        return typed if not typed or re.fullmatch(self.pattern, typed) else names.identifier(typed, fallback="n")


class AudienceField(NameField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"list": "audiences"})
        super().__init__(r"[a-z][a-z0-9_-]*", required=False, widget=widget, **options)


class LinesField(forms.CharField):
    """A list of texts, one a line."""

    def __init__(self, rows: int = 2, **options: Any) -> None:
        super().__init__(**{"required": False, "widget": forms.Textarea({"rows": rows}), **options})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in (super().to_python(value) or "").splitlines() if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(self.prepare_value(initial)) != self.to_python(data))


class ProseField(forms.CharField):
    def __init__(self, rows: int = 2, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **{"max_length": 2000, **options})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class FormulaField(forms.CharField):
    """Shown and typed as in the reader's own Excel."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=2000, widget=forms.TextInput({"spellcheck": "false"}), **options)

    def clean(self, value: Any) -> str:
        return as_stored(super().clean(value).removeprefix("="), (get_language() or "")[:2])


def shown_formula(formula: str) -> str:
    return as_shown(formula, (get_language() or "")[:2])


def without_blanks(keys: dict[str, Any]) -> dict[str, Any]:
    """A field left empty is a key left to its default."""
    return {key: value for key, value in keys.items() if value not in (None, "")}
