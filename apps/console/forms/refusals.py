from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from apps.core.errors import Refused


@contextmanager
def refusal_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, beside the field that it names."""
    try:
        yield
    except Refused as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))
