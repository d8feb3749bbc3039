"""The endpoints that applications call. They speak OAuth's English, not the user's language."""

import json
from typing import Any

from allauth.core import ratelimit
from django.db import DataError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider import views as toolkit
from rest_framework import serializers

from apps.core.errors import Refused
from apps.oauth import services
from apps.pipelines.models import common_mcp_url


class ResourceMetadataView(toolkit.OAuthProtectedResourceMetadataView):  # type: ignore[misc]
    def get_resource(self, request: HttpRequest) -> str:
        return f"{common_mcp_url()}/{self.kwargs.get('slug', '')}".removesuffix("/")


class Endpoint(View):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return super().dispatch(request, *args, **kwargs)
        except DataError:  # the toolkit looks up whatever it is sent, and PostgreSQL refuses some text
            return _error("invalid_request", "A parameter holds a null character.")


@method_decorator(csrf_exempt, name="dispatch")
class RevokeView(Endpoint, toolkit.RevokeTokenView):  # type: ignore[misc]
    pass


@method_decorator(csrf_exempt, name="dispatch")
class TokenView(Endpoint, toolkit.TokenView):  # type: ignore[misc]
    def post(self, request: HttpRequest) -> Any:
        # The toolkit's own `post` would also serve the device grant.
        response = self.authorization_flow_token_response(request)
        response["Content-Type"] = "application/json"  # it leaves this out of the errors raised while saving
        return response


class ClientMetadata(serializers.Serializer[Any]):
    client_name = serializers.CharField(max_length=255, allow_blank=True, allow_null=True, default="")
    redirect_uris = serializers.ListField(child=serializers.CharField(max_length=500), min_length=1, max_length=10)
    token_endpoint_auth_method = serializers.ChoiceField(
        ["none", "client_secret_basic", "client_secret_post"], allow_null=True, default="client_secret_basic"
    )


@csrf_exempt
@never_cache
@require_POST
def register(request: HttpRequest) -> HttpResponse:
    """RFC 7591. The toolkit's view refuses clients that list a second grant, and hands out tokens to edit them."""
    if not ratelimit.consume(request, action="register_application"):
        description = "Too many registrations from this address: see HNS_OAUTH_REGISTRATIONS_PER_HOUR."
        return _error("temporarily_unavailable", description, 429)
    try:
        metadata = ClientMetadata(data=json.loads(request.body))
    except (ValueError, RecursionError):
        return _error("invalid_client_metadata", "The body must be JSON.")
    if not metadata.is_valid():
        return _error("invalid_client_metadata", json.dumps(metadata.errors, ensure_ascii=False))
    given = metadata.validated_data
    try:
        application, secret = services.register_itself(
            name=given["client_name"] or "",
            redirect_uris=given["redirect_uris"],
            is_public=given["token_endpoint_auth_method"] == "none",
        )
    except Refused as refusal:
        return _error("invalid_redirect_uri", str(refusal))
    registered = {
        **{name: value for name, value in given.items() if value},
        "client_id": application.client_id,
        "client_id_issued_at": int(application.created.timestamp()),
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
    }
    return JsonResponse(registered, status=201)


def _error(code: str, description: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)
