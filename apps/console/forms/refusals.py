from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from apps.core.errors import Refused


def show_refusal(form: forms.BaseForm, refusal: Refused) -> None:
    """Beside the field that it names, if the form has it."""
    form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))


@contextmanager
def refusal_on(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        show_refusal(form, refusal)
