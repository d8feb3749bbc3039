"""The page where someone lets an application use pipelines in their name."""

import logging
import re
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.mixins import LoginRequiredMixin
from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views import View
from django.views.decorators.cache import never_cache
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.http import OAuth2ResponseRedirect
from oauth2_provider.models import Application
from oauth2_provider.views.mixins import OAuthLibMixin
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2.rfc6749 import errors

from apps.core import revision
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.oauth import services
from apps.oauth.forms import PipelinesForm
from apps.oauth.models import RegisteredApplication, is_loopback, is_registered, is_safe_callback
from apps.oauth.validator import SCOPE
from apps.pipelines.models import Pipeline, common_mcp_url

logger = logging.getLogger(__name__)

S256 = re.compile(r"[\w-]{43}", re.ASCII)

UNKNOWN_CLIENT = note("HNS does not know its client_id.")
WRONG_CALLBACK = note("It asks to return to an address (redirect_uri) that it has not registered.")
NO_PKCE = note("It is not protected by PKCE with S256.")
# The library describes its errors in English only.
CAUSES = {
    errors.InvalidClientIdError: UNKNOWN_CLIENT,
    errors.MismatchingRedirectURIError: WRONG_CALLBACK,
    errors.MissingCodeChallengeError: NO_PKCE,
    errors.UnsupportedCodeChallengeMethodError: NO_PKCE,
}


@method_decorator(never_cache, name="dispatch")
class ConsentView(LoginRequiredMixin, OAuthLibMixin, View):  # type: ignore[misc]
    """The form posts to its own address, so that the request is checked again as it was shown.

    A faulty request is explained here and not sent back: anyone can register an address to be redirected to.
    """

    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            credentials, application = self._validate()
            pipeline = self._pipeline(application)
            form = None if pipeline else self._choice(application)
            if request.method == "POST" and "allow" not in request.POST:
                return _send_back(_denial(credentials), application)
            if request.method == "POST" and (form is None or form.is_valid()):
                return _send_back(self._allow(credentials, application, pipeline, form), application)
        except Refused as refusal:
            return self._explain(str(refusal), 400)
        except Pipeline.DoesNotExist:
            return self._explain(
                _("There is no such pipeline, or you are not in its teams. Ask an administrator."), 404
            )
        callback = urlsplit(credentials["redirect_uri"])
        context = {
            "title": _("Connect an application"),
            "application": application,
            "pipeline": pipeline,
            "form": form,
            "is_registered": is_registered(application),
            "publisher": urlsplit(application.client_id).hostname,
            "destination": callback.hostname,
            "is_local": is_loopback(credentials["redirect_uri"]) or callback.scheme not in ("http", "https"),
        }
        return render(request, "oauth/consent.html", context)

    post = get

    def _validate(self) -> tuple[dict[str, Any], Application]:
        try:
            credentials = self.validate_authorization_request(self.request)[1]
        except OAuthToolkitError as error:
            cause = CAUSES.get(type(error.oauthlib_error))
            if cause == UNKNOWN_CLIENT and is_cimd_client_id(self.request.GET.get("client_id", "")):
                raise _unread_document() from None
            raise (_faulty(cause) if cause else _malformed(str(error.oauthlib_error))) from None
        except (ValueError, DataError) as error:  # an address that cannot be parsed, or a null character
            raise _malformed(str(error)) from None
        challenge, method = (self.request.GET.get(name) for name in ("code_challenge", "code_challenge_method"))
        if (challenge, method) != (None, None) and not (method == "S256" and S256.fullmatch(challenge or "")):
            raise _faulty(NO_PKCE)
        application = credentials["request"].client
        if not is_safe_callback(credentials["redirect_uri"]) and not is_registered(application):
            raise _faulty(note("The address that it asks to return to (redirect_uri) must use HTTPS."))
        return credentials, application

    def _pipeline(self, application: Application) -> Pipeline | None:
        """None when the person is to choose: the application asks for the common address, or names none."""
        slugs = [services.slug_in(resource) for resource in self.request.GET.getlist("resource") if resource]
        registered = RegisteredApplication.objects.filter(pk=application.pk).first()
        if registered and registered.pipeline:
            if slugs not in ([], [registered.pipeline.slug]):
                raise Refused(note("This application is registered for another pipeline."))
            slugs = [registered.pipeline.slug]
        if len(slugs) > 1 or None in slugs:
            reason = note(
                "The application asks for an address (resource) that HNS does not serve. Give it %(address)s.",
                address=common_mcp_url(),
            )
            raise Refused(reason)
        return Pipeline.objects.visible_to(actor_of(self.request)).get(slug=slugs[0]) if any(slugs) else None

    def _choice(self, application: Application) -> PipelinesForm:
        user: Any = self.request.user
        earlier = services.connection_for(user, application, [common_mcp_url()])
        form = PipelinesForm(actor_of(self.request), earlier, self.request.POST or None)
        if not form.offered:
            raise Refused(note("You have no pipeline yet. Ask an administrator to add you to a team that uses one."))
        return form

    def _allow(
        self,
        credentials: dict[str, Any],
        application: Application,
        pipeline: Pipeline | None,
        form: PipelinesForm | None,
    ) -> str:
        """The callback address, with a code."""
        actor = actor_of(self.request)
        credentials["resource"] = [pipeline.mcp_url if pipeline else common_mcp_url()]
        credentials["nonce"] = credentials["claims"] = None  # OpenID's, which the toolkit would store unchecked
        with revision.locked():  # the clean-up ends a connection that has no code
            connection = services.connect(actor=actor, application=application, pipeline=pipeline)
            if form:
                services.choose_pipelines(actor=actor, connection=connection, **form.cleaned_data)
            return str(self.create_authorization_response(self.request, SCOPE, credentials, allow=True)[0])

    def _explain(self, reason: str, status: int) -> HttpResponse:
        context = {"title": _("This application cannot be connected"), "reason": reason}
        return render(self.request, "oauth/refused.html", context, status=status)


def _denial(credentials: dict[str, Any]) -> str:
    answer = {"error": "access_denied", "state": credentials["state"], "iss": settings.HNS_PUBLIC_URL}
    return str(add_params_to_uri(credentials["redirect_uri"], [item for item in answer.items() if item[1]]))


def _send_back(address: str, application: Application) -> HttpResponse:
    response: HttpResponse = OAuth2ResponseRedirect(address, application.get_allowed_schemes())
    return response


def _malformed(description: str) -> Refused:
    logger.warning("An application's request for consent is not valid: %.300r", description)
    return _faulty(note("It does not follow OAuth. An administrator can find the cause in the server's log."))


def _faulty(cause: Note) -> Refused:
    return Refused(
        note("Its request is not valid: %(cause)s Remove HNS from the application, and add it again.", cause=cause)
    )


def _unread_document() -> Refused:
    return Refused(
        note(
            "HNS could not use the page on the internet where this application describes itself. Try again in a "
            "minute. An administrator can find the cause in the server's log; a server without internet access "
            "needs HNS_OAUTH_METADATA_DOCUMENTS=false."
        )
    )
