"""The OpenID Connect exchange, which django-allauth conducts. Its own accounts, forms and pages are not used."""

import logging
import secrets
from datetime import timedelta
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.openid_connect import views as allauth_views
from django.conf import settings
from django.contrib import auth, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from requests import RequestException

from apps.accounts import company
from apps.accounts.views import asked_page
from apps.core.errors import Refused

logger = logging.getLogger(__name__)

PROVIDER_ID = "company"
# Short, so that a change of groups or a departure reaches the pages by the next day.
SESSION_LENGTH = timedelta(hours=12)


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, **filters: Any) -> list[SocialApp]:
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER_ID,
            client_id=settings.HNS_OIDC_CLIENT_ID,
            secret=settings.HNS_OIDC_CLIENT_SECRET,
            settings={"server_url": settings.HNS_OIDC_ISSUER, "oauth_pkce_enabled": True, "fetch_userinfo": False},
        )
        return [app] if settings.HNS_OIDC_ISSUER else []

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Ends the flow here, before allauth could sign anyone up or link the identity to an existing account."""
        page = sociallogin.state.get("next", "")
        if not (claims := sociallogin.account.extra_data.get("id_token")):
            raise ImmediateHttpResponse(_failed(request, "the provider sent no ID token", page))
        if claims.get("nonce") != sociallogin.state.get("nonce"):
            raise ImmediateHttpResponse(_failed(request, "the ID token was made for another sign-in", page))
        try:
            user = company.admit(claims)
        except Refused as refusal:
            raise ImmediateHttpResponse(_back(request, str(refusal), page)) from None
        auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session.set_expiry(SESSION_LENGTH)
        raise ImmediateHttpResponse(redirect(page or settings.LOGIN_REDIRECT_URL))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> NoReturn:
        cause = details["exception"] or request.GET.get("error_description") or request.GET.get("error")
        page = details["extra_context"].get("state", {}).get("next", "")
        raise ImmediateHttpResponse(_failed(request, cause or "this browser did not start the sign-in", page))


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    if not settings.HNS_OIDC_ISSUER:
        raise Http404
    page, nonce = asked_page(request), secrets.token_urlsafe()  # allauth sends none, and some providers require it
    try:
        provider = get_adapter().get_provider(request, PROVIDER_ID)
        response: HttpResponse = provider.redirect(request, "login", page, nonce=nonce, auth_params={"nonce": nonce})
    except RequestException as error:
        return _failed(request, error, page)
    return response


def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = allauth_views.callback(request, provider_id)
    except RequestException as error:
        return _failed(request, error, "")
    return response


def _failed(request: HttpRequest, cause: object, page: str) -> HttpResponse:
    logger.warning("A company sign-in failed: %r", cause)
    message = _("Company sign-in did not succeed. Try again; an administrator can find the cause in the server's log.")
    return _back(request, message, page)


def _back(request: HttpRequest, message: str, page: str) -> HttpResponse:
    messages.error(request, message)
    return redirect(reverse("login", query={"next": page} if page else None))
