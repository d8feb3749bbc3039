"""Where HNS is stricter, or more forgiving, than django-oauth-toolkit."""

from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError

from apps.core import revision
from apps.core.actors import Actor
from apps.oauth import services
from apps.oauth.models import RegisteredApplication

SCOPE = "mcp"
# Two sessions of one client share their stored tokens, and both refresh when those expire.
# The toolkit's own grace gives the same answer twice, so it would need the tokens stored in clear.
REFRESH_GRACE = timedelta(minutes=2)


class Validator(OAuth2Validator):  # type: ignore[misc]
    """Whatever changes tokens takes the write lock first, like every other change."""

    def validate_scopes(self, *args: Any, **kwargs: Any) -> bool:
        """Rights come from the user and the pipeline. Clients ask for scopes of their own, and all get ours."""
        return True

    is_within_original_scope = validate_scopes

    def is_pkce_required(self, client_id: str, request: Any) -> bool:
        # Copilot Studio's manual mode has no setting for it, and proves itself with its secret.
        return not RegisteredApplication.objects.filter(client_id=client_id).exists()

    def validate_refresh_token(self, token: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        with revision.locked():  # a token replayed after its grace revokes its whole family
            spent = _usable().filter(token_checksum=services.checksum(token), application=client).exclude(revoked=None)
            if source := spent.first():
                request.user, request.refresh_token_instance = source.user, source
                return True
            return bool(super().validate_refresh_token(token, client, request, *args, **kwargs))

    def save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        token["scope"] = SCOPE
        if isinstance(request.resource, str):
            request.resource = request.resource.removesuffix("/")
        with revision.locked():
            if not _still_stands(request):
                raise InvalidGrantError("The user no longer has access. Sign in again.", request=request)
            if request.grant_type == "refresh_token":  # so that a second use gets a pair of its own
                earlier = AccessToken.objects.filter(source_refresh_token=request.refresh_token_instance)
                earlier.update(source_refresh_token=None)
            super().save_bearer_token(token, request, *args, **kwargs)

    def revoke_token(self, token: str, token_type_hint: str, request: Any, *args: Any, **kwargs: Any) -> None:
        with revision.locked():
            connection = services.connection_holding(token, request.client)
            digest = services.checksum(token)
            # Its whole family, or another session's pair would keep it within the grace.
            held = Q(token_checksum=digest) | Q(access_token__token_checksum=digest)
            for refresh_token in RefreshToken.objects.filter(held, application=request.client):
                RefreshToken.revoke_family(refresh_token.token_family)
            super().revoke_token(token, token_type_hint, request, *args, **kwargs)
            if connection:
                services.end_if_emptied(connection)


def _usable() -> QuerySet[Any]:
    """The refresh tokens that are unused, or were used a moment ago in a family that has not been revoked."""
    heirs = RefreshToken.objects.filter(token_family=OuterRef("token_family"), revoked=None)
    just_spent = Q(Exists(heirs), revoked__gt=timezone.now() - REFRESH_GRACE)
    usable: QuerySet[Any] = RefreshToken.objects.filter(Q(revoked=None) | just_spent)
    return usable


def _still_stands(request: Any) -> bool:
    """Read again under the lock: the code or the refresh token may have been used or revoked since its validation."""
    if request.grant_type == "refresh_token":
        source = _usable().filter(pk=request.refresh_token_instance.pk).first()
    else:
        source = Grant.objects.filter(code=request.code, application=request.client).first()
    connection = source and services.connection_for(source.user, request.client, source.resource)
    if not source or not connection or source.user.has_lapsed:
        return False
    return connection.pipeline is None or connection.pipeline.is_visible_to(Actor.of(source.user))
