"""From an Authorization header that holds an access token to an actor. Only the MCP endpoint asks."""

import re
import secrets
from typing import Any

from django.utils import timezone
from oauth2_provider.models import AccessToken

from apps.accounts.bearer import require_service_key
from apps.accounts.credentials import Credential, Issued, RestrictedActor, through
from apps.core import revision
from apps.core.actors import Actor
from apps.core.snapshots import Revisions, SnapshotCache
from apps.oauth.services import checksum, connection_for

BEARER = re.compile(r"(?i:bearer) +(hnsa_[\w-]{43}) *", re.ASCII)


def new_access_token(request: Any) -> str:
    return f"hnsa_{secrets.token_urlsafe(32)}"


def new_refresh_token(request: Any) -> str:
    return f"hnsr_{secrets.token_urlsafe(32)}"


def _find(claim: tuple[str, str]) -> Credential | None:
    """A token for the common address also opens those of its pipelines: a client may not have said which it uses."""
    digest, slug = claim
    token = AccessToken.objects.filter(token_checksum=digest, user__is_active=True).select_related("user").first()
    connection = token and connection_for(token.user, token.application, token.resource)
    if not connection:
        return None
    opened = {each.slug: each.pk for each in connection.pipelines if slug in ("", each.slug)}
    if not (opened if slug else connection.is_common):
        return None
    actor = through(connection, RestrictedActor.of(token.user).limited_to(opened.values()))
    return Credential(token.user, actor, min(token.expires, token.user.lapses_at or token.expires), connection)


_credentials = SnapshotCache(_find)
_tokens = Issued(
    lambda: AccessToken.objects.filter(expires__gt=timezone.now()).values_list("token_checksum", flat=True)
)


async def authenticate(header: str, revisions: Revisions, slug: str, named: str | None) -> Actor | None:
    """`slug` is empty at the common address."""
    if not (match := BEARER.fullmatch(header)) or not await _tokens.include(digest := checksum(match[1]), revisions):
        return None
    if (credential := await _credentials.get((digest, slug), revisions.main)) is None:
        return None
    require_service_key(False, named)
    return credential.use()


def announce(instance: AccessToken, **signal: Any) -> None:
    """The very next call must see a new access token, and a deleted one: every kind of revocation ends by deleting."""
    if instance.expires > timezone.now():
        revision.move_tokens()
