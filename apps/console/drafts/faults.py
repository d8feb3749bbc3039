"""Why a change to a draft was not made, said to someone who has never seen hns.toml."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from django.utils.translation import gettext as _

from apps.console.forms.refusals import refusal_on
from apps.core.errors import Refused
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from hns.manifest.faults import Fault, Faulty

FAILURES = (Refused, Faulty, ScriptFailed, SandboxUnavailable)


def in_words(fault: Fault) -> str:
    parts = {
        "tables": _("The table %(name)s would not work: %(cause)s"),
        "tools": _("The tool %(name)s would not work: %(cause)s"),
        "calculators": _("The tool %(name)s would not work: %(cause)s"),
    }
    if len(fault.key) < 2 or fault.key[0] not in parts:
        return fault.cause
    return parts[str(fault.key[0])] % {"name": fault.key[1], "cause": fault.cause}


@contextmanager
def failure_on(form: forms.BaseForm) -> Iterator[None]:
    try:
        with refusal_on(form):
            yield
    except FAILURES as failure:
        form.add_error(None, _said(failure))


@contextmanager
def failure_as_message(request: HttpRequest) -> Iterator[None]:
    """For a button, which has no form to show it on."""
    try:
        yield
    except FAILURES as failure:
        messages.error(request, _said(failure))


def _said(failure: Exception) -> str:
    return "\n".join(map(in_words, failure.faults)) if isinstance(failure, Faulty) else str(failure)
