"""A form made from a tool's input schema. Lists grow and shrink by submit buttons, so it needs no script.

Each input is named by its path, such as `args/lines/0/sku`. A list also sends its items' numbers under its own path.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.console.captions import caption

Schema = Mapping[str, Any]

ROOT = "args"
MAX_DEPTH = 6
PLAIN_TYPES = ("string", "integer", "number", "boolean")


class JsonText(forms.CharField):
    """Unlike Django's JSONField, it keeps the text as typed, takes `{}` for a value, and says where a fault is."""

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            parsed = json.loads(text) if text else None
            json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()  # refuses NaN and lone surrogates
        except json.JSONDecodeError as error:
            where = _("See line %(line)s, column %(column)s.") % {"line": error.lineno, "column": error.colno}
            raise forms.ValidationError(" ".join([_("This is not valid JSON."), where])) from None
        except (ValueError, RecursionError):
            raise forms.ValidationError(_("This is not valid JSON.")) from None
        return parsed


@dataclass
class Part:
    """One input, an object's properties, or a list's items."""

    kind: str
    path: str
    label: str
    description: str
    is_required: bool
    input: forms.BoundField | None = None
    parts: dict[str, "Part"] = field(default_factory=dict)

    @property
    def children(self) -> list["Part"]:
        return list(self.parts.values())

    @property
    def number(self) -> str:
        return self.path.rpartition("/")[2]

    def value(self, cleaned: Mapping[str, Any]) -> Any:
        """None for what was left empty, so that the tool's default applies."""
        if self.input is not None:
            value = cleaned[self.path]
            if isinstance(value, Decimal):
                return int(value) if value == value.to_integral() else float(value)
            return value
        values = {name: value for name, part in self.parts.items() if (value := part.value(cleaned)) is not None}
        if not values and not self.is_required:
            return None
        return list(values.values()) if self.kind == "array" else values


class ArgumentsForm(forms.Form):
    def __init__(self, schema: Schema, texts: MultiValueDict[str, str], *, is_final: bool = False) -> None:
        """`texts` is what the inputs hold. Until `is_final`, nothing in them is called an error."""
        super().__init__(texts if is_final else None, initial=texts.dict(), label_suffix="")
        self._texts = texts
        self._new_item = ""
        self.root = Part("object", ROOT, "", "", is_required=True)
        self._add_properties(self.root, schema)

    @classmethod
    def showing(cls, schema: Schema, arguments: Mapping[str, Any]) -> "ArgumentsForm":
        texts: MultiValueDict[str, str] = MultiValueDict()
        for path, text in _texts_of(schema, arguments, ROOT):
            texts.appendlist(path, text)
        return cls(schema, texts)

    @classmethod
    def posted(cls, schema: Schema, data: QueryDict) -> "ArgumentsForm":
        return cls(schema, data, is_final="add" not in data and "remove" not in data)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.root.value(self.cleaned_data))

    def _part(self, schema: Any, path: str, label: str, is_required: bool) -> Part:
        schema = schema if isinstance(schema, Mapping) else {}
        description = _(str(schema.get("description", "")))  # HNS's own, such as that of as_of, are in the catalogue
        part = Part(_kind(schema, path), path, label, description, is_required)
        if part.kind == "object":
            self._add_properties(part, schema)
        elif part.kind == "array":
            self._add_items(part, schema)
        else:
            self.fields[path] = _field(part, schema)
            if self._new_item and f"{path}/".startswith(self._new_item):
                self.fields[path].widget.attrs["autofocus"], self._new_item = True, ""
            part.input = self[path]
        return part

    def _add_properties(self, part: Part, schema: Schema) -> None:
        for name, inner in schema.get("properties", {}).items():
            # An optional object may be left empty as a whole; the tool says what a half-filled one lacks.
            is_required = part.is_required and name in schema.get("required", ())
            title = inner.get("title") if isinstance(inner, Mapping) else None
            label = capfirst(str(title)) if title else caption(name, schema["properties"])
            part.parts[name] = self._part(inner, _within(part.path, name), label, is_required)

    def _add_items(self, part: Part, schema: Schema) -> None:
        numbers = [int(text) for text in self._texts.getlist(part.path) if text.isdecimal() and len(text) < 6]
        numbers = [number for number in numbers if self._texts.get("remove") != f"{part.path}/{number}"]
        if self._texts.get("add") == part.path:
            numbers.append(max(numbers, default=-1) + 1)
            self._new_item = f"{part.path}/{numbers[-1]}/"
        elif part.is_required and part.path not in self._texts:
            numbers = [0]
        for position, number in enumerate(numbers, start=1):
            label = _("Item %(number)s") % {"number": position}
            part.parts[str(number)] = self._part(schema.get("items"), f"{part.path}/{number}", label, is_required=True)


class JsonForm(forms.Form):
    json = JsonText(required=False, widget=forms.Textarea({"rows": 8, "spellcheck": "false"}))

    def clean_json(self) -> dict[str, Any]:
        arguments = self.cleaned_data["json"]
        if not isinstance(arguments, dict | None):
            raise forms.ValidationError(_('The arguments must be a JSON object, such as {"name": "value"}.'))
        return arguments or {}


def _within(path: str, name: str) -> str:
    return f"{path}/{quote(name, safe='')}"


def _kind(schema: Schema, path: str) -> str:
    """Whatever no input can express, such as an object with free keys, is typed as JSON."""
    kind = schema.get("type")
    if schema.get("enum") or kind == "boolean":
        return "choice"
    is_nested = kind == "array" or (kind == "object" and schema.get("properties"))
    return str(kind) if kind in PLAIN_TYPES or (is_nested and path.count("/") < MAX_DEPTH) else "json"


def _field(part: Part, schema: Schema) -> forms.Field:
    options: dict[str, Any] = {"label": part.label, "required": part.is_required}
    default = schema.get("default")
    hint = {} if default is None else {"placeholder": _spoken(default)}
    match part.kind:
        case "choice":
            blank = "" if default is None else _("Default: %(value)s") % {"value": _spoken(default)}
            choices = [(json.dumps(value), _spoken(value)) for value in schema.get("enum") or (True, False)]
            return forms.TypedChoiceField(
                choices=[("", blank), *choices], coerce=json.loads, empty_value=None, **options
            )
        case "integer":
            return forms.IntegerField(widget=forms.NumberInput(hint), **options)
        case "number":
            widget = forms.TextInput({"inputmode": "decimal", **hint})
            return forms.DecimalField(localize=True, max_digits=30, widget=widget, **options)
        case "string":
            kind = {"type": "date"} if schema.get("format") == "date" else {}
            return forms.CharField(empty_value=None, widget=forms.TextInput(kind | hint), **options)
    return JsonText(widget=forms.Textarea({"rows": 2, "placeholder": "JSON"}), **options)


def _spoken(value: Any) -> str:
    return (_("Yes") if value else _("No")) if isinstance(value, bool) else str(value)


def _texts_of(schema: Any, value: Any, path: str) -> Iterator[tuple[str, str]]:
    schema = schema if isinstance(schema, Mapping) else {}
    kind = _kind(schema, path)
    if kind == "object" and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _texts_of(schema["properties"].get(name), inner, _within(path, name))
    elif kind == "array" and isinstance(value, list):
        for number, item in enumerate(value):
            yield path, str(number)
            yield from _texts_of(schema.get("items"), item, f"{path}/{number}")
    elif value is not None:
        yield path, str(value) if kind in PLAIN_TYPES else json.dumps(value, ensure_ascii=kind == "choice")
