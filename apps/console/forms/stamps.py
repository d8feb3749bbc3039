"""A form that was opened before a colleague's change must not undo it.

The page carries a stamp: the stored values that it showed. If they are no longer the stored ones when it comes back,
nothing is saved. The form is shown again with the colleague's changes and the user's own, and says which are new.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from typing import Any, TypeVar

from django import forms
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.http import HttpRequest, QueryDict
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict
from django.utils.html import format_html, strip_tags
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from apps.core import revision
from apps.core.errors import Refused
from apps.core.notes import note

Response = TypeVar("Response")
# By field, the texts that a browser sends for it: none for an empty field, several for a list of boxes.
Values = dict[str, set[str]]

LONGEST_QUOTE = 2000
SECRETS = "_secrets"


class StampedForm(forms.BaseForm):
    """For every form that changes something stored. Its template puts `{{ form.stamp }}` inside the form."""

    def stamp(self) -> SafeString:
        values = json.dumps(self._stored | self._secrets, default=sorted, ensure_ascii=False)
        return format_html('<input type="hidden" name="{}" value="{}">', self.add_prefix("stamp"), values)

    def stored_value(self, field: forms.BoundField) -> Any:
        return field.initial

    def full_clean(self) -> None:
        changes = list(self._catch_up()) if self.is_bound else []
        super().full_clean()
        if changes:
            self.refuse(changes)

    def refuse(self, changes: list[str]) -> None:
        self.add_error(None, [stale_notice(), *changes])

    @cached_property
    def _stored(self) -> Values:
        fields = (field for field in self.visible_fields() if not field.field.disabled)
        return {field.name: _as_sent(field, self.stored_value(field)) for field in fields}

    @cached_property
    def _secrets(self) -> Values:
        """No field shows them, but one typed here would replace a colleague's."""
        secrets = getattr(getattr(self, "instance", None), "secrets", None)
        return {SECRETS: {seal(sorted(secrets.items()))} if secrets else set()}

    def _catch_up(self) -> Iterator[str]:
        """Bring what changed since the page was made into what was typed, and describe each such change."""
        try:
            stamp = TypeAdapter(Values).validate_json(self.data.get(self.add_prefix("stamp"), ""))
        except ValidationError:
            return  # not sent from a page, so nothing was shown that could be out of date
        assert isinstance(self.data, MultiValueDict)
        data = self.data = self.data.copy()
        for name, stored in self._stored.items():
            field = self[name]
            shown, typed = stamp.get(name, set()), _texts(data.getlist(field.html_name))
            if stored in (shown, typed):
                continue
            if _takes_several(field):
                data.setlist(field.html_name, sorted((stored | (typed - shown)) - (shown - typed)))
            elif typed == shown:
                data.setlist(field.html_name, sorted(stored))
            yield _describe(field, shown, stored)
        if stamp.get(SECRETS, set()) != self._secrets[SECRETS]:
            yield _("A stored secret was changed.")


def seal(*facts: object) -> str:
    """The stamp of a button, which has no fields: what its page said, as `<input type="hidden" name="seal">`."""
    return salted_hmac("hns.seals", repr(facts), algorithm="sha256").hexdigest()


def require_seal(request: HttpRequest, current: str) -> None:
    if request.POST.get("seal", current) != current:
        raise Refused(
            note("Nothing was done, because this changed after you opened the page. Look again, then decide.")
        )


def stale_notice() -> str:
    return _("Someone changed this after you opened the page. What you typed is kept: check the form, then save again.")


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def locked_when_posted(view: Callable[..., Response]) -> Callable[..., Response]:
    """So that no change can come between the check of a stamp and the save."""

    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with revision.locked():
            return view(request, *args, **kwargs)

    return wrapper


def _as_sent(field: forms.BoundField, value: Any) -> set[str]:
    widget = _widget(field)
    if isinstance(widget, forms.CheckboxInput):
        return {"on"} if value else set()
    formatted = widget.format_value(field.field.prepare_value(value))
    texts = _texts(formatted if isinstance(formatted, list) else [formatted])
    return texts & _labels(field).keys() if _takes_several(field) else texts


def _texts(values: Iterable[Any]) -> set[str]:
    return {text for value in values if value is not None and (text := str(value).replace("\r\n", "\n"))}


def _widget(field: forms.BoundField) -> Any:
    widget = field.field.widget
    return widget.widget if isinstance(widget, RelatedFieldWidgetWrapper) else widget


def _takes_several(field: forms.BoundField) -> bool:
    return getattr(_widget(field), "allow_multiple_selected", False)


def _labels(field: forms.BoundField) -> dict[str, str]:
    choices = getattr(_widget(field), "choices", ())
    return {str(key): strip_tags(label) if isinstance(label, SafeString) else str(label) for key, label in choices}


def _describe(field: forms.BoundField, shown: set[str], stored: set[str]) -> str:
    labels = _labels(field)
    if _takes_several(field):
        ticked, unticked = (
            ", ".join(sorted(labels[key] for key in keys if key in labels)) for keys in (stored - shown, shown - stored)
        )
        parts = [
            ticked and _("now ticked: %(names)s") % {"names": ticked},
            unticked and _("no longer ticked: %(names)s") % {"names": unticked},
        ]
        change = "; ".join(filter(None, parts)) or _("a ticked choice is no longer offered")
    elif isinstance(_widget(field), forms.CheckboxInput):
        change = _("now ticked") if stored else _("no longer ticked")
    elif stored:
        (text,) = stored
        change = _("now “%(value)s”") % {"value": Truncator(labels.get(text, text)).chars(LONGEST_QUOTE)}
    else:
        change = _("now empty")
    return _("%(field)s — %(change)s.") % {"field": field.label, "change": change}
