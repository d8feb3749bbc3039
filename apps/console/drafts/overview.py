"""A draft's own page: all that it declares, and the button that makes it a version."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.drafts.models import Draft
from apps.drafts.services import discard_draft, submit_draft
from apps.sandbox.errors import SandboxUnavailable


def show(request: HttpRequest, draft: Draft) -> HttpResponse:
    if request.method == "POST":
        try:
            return redirect(submit_draft(actor=actor_of(request), draft=draft))
        except (Refused, SandboxUnavailable) as refusal:
            messages.error(request, str(refusal))
    context = {"title": str(draft), "draft": draft, "manifest": draft.manifest}
    return render(request, "console/drafts/overview.html", context)


def discard(request: HttpRequest, draft: Draft) -> HttpResponse:
    discard_draft(actor=actor_of(request), draft=draft)
    messages.success(request, _("The draft is discarded."))
    return redirect("admin:packages_package_changelist")
