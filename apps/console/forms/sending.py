"""What holds for every form that a page sends: it acts once, and is never dropped without a word."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.views.i18n import set_language

from apps.console.models import Submission


class FormsMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        """Django masks the CSRF token anew for each page. So the same token with the same values is a repetition."""
        is_from_a_page = not getattr(view, "csrf_exempt", False) and "csrfmiddlewaretoken" in request.POST
        if not is_from_a_page or view is set_language or not request.user.is_authenticated:
            return None
        # No page outlives its session, whose end changes the token.
        Submission.objects.filter(at__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
        submission, is_first = Submission.objects.get_or_create(digest=_digest(request))
        if is_first:
            vars(request)["submission"] = submission.pk
            return None
        messages.info(request, _("This form had already been sent, so nothing was done a second time."))
        return redirect(submission.led_to or page_of(request))

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if digest := vars(request).get("submission"):
            _conclude(Submission.objects.filter(pk=digest), response)
        if request.method == "POST" and _asks_to_sign_in(response) and not request.user.is_authenticated:
            return redirect(signing_in_again(page_of(request)))
        if request.method == "GET" and response.status_code == 405 and "text/html" in request.headers.get("Accept", ""):
            return redirect("members:start")  # a button's address, opened from the browser's history
        return response


def page_of(request: HttpRequest) -> str:
    """The page to come back to. A form's own address may take nothing but its POST, so it is the page that held it."""
    return (request.method == "POST" and path_in(request.headers.get("Referer", ""))) or request.get_full_path()


def path_in(referer: str) -> str:
    try:
        url = urlsplit(referer)
    except ValueError:
        return ""
    return url._replace(scheme="", netloc="", path="/" + url.path.lstrip("/\\")).geturl() if url.path else ""


def signing_in_again(page: str) -> str:
    return reverse("login", query={"next": page, "unsent": "yes"})


def _conclude(submission: QuerySet[Submission], response: HttpResponse) -> None:
    if response.status_code >= 400:  # it was not carried out, and may be tried again
        submission.delete()
    elif response.get("Location", "").startswith("/"):  # not an application's callback address, which carries a code
        submission.update(led_to=response["Location"])


def _asks_to_sign_in(response: HttpResponse) -> bool:
    return response.get("Location", "").startswith((f"{reverse('login')}?next=", f"{reverse('admin:login')}?next="))


def _digest(request: HttpRequest) -> str:
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            files.append((name, upload.name, hashlib.file_digest(upload.open(), "sha256").hexdigest()))
            upload.seek(0)
    sent = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
    # Keyed, since a form may hold a password.
    return salted_hmac("hns.submissions", sent, algorithm="sha256").hexdigest()
