import hashlib
import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken, clear_expired

from apps.accounts.credentials import require_unrestricted
from apps.accounts.models import User
from apps.core import audit, editing, revision
from apps.core.actors import SYSTEM, Actor
from apps.core.errors import Forbidden, Refused
from apps.core.notes import Note, note
from apps.oauth.models import Connection, RegisteredApplication, is_safe_callback
from apps.pipelines.models import Pipeline, common_mcp_url

UNUSED_REGISTRATION_LIFE = timedelta(days=7)


def checksum(token: str) -> str:
    """What django-oauth-toolkit stores in place of a token."""
    return hashlib.sha256(token.encode()).hexdigest()


def slug_in(resource: str) -> str | None:
    """The pipeline that an MCP address names: empty for the common address, and None for what is no such address."""
    match = re.fullmatch(rf"{re.escape(common_mcp_url())}(?:/([-\w]+))?/?", resource)
    return (match[1] or "") if match else None


def connection_for(user: User, application: Application, resources: list[str]) -> Connection | None:
    """The consent behind a code or a token. One that names no address, or several, has none."""
    if len(resources) != 1 or (slug := slug_in(resources[0])) is None:
        return None
    return Connection.objects.live().filter(user=user, application=application, pipeline__slug=slug or None).first()


def connection_holding(token: str, application: Application) -> Connection | None:
    for model in (AccessToken, RefreshToken):
        if row := model.objects.filter(token_checksum=checksum(token), application=application).first():
            return connection_for(row.user, application, row.resource)
    return None


def connect(*, actor: Actor, application: Application, pipeline: Pipeline | None) -> Connection:
    """With no pipeline it is for the common address, and opens nothing until `choose_pipelines`."""
    require_unrestricted(actor)
    if pipeline:
        pipeline.require_member(actor)
    with revision.locked():
        connection, is_new = Connection.objects.live().get_or_create(
            user=User.objects.get(pk__in=actor.user_ids), application=application, pipeline=pipeline
        )
        if is_new:
            audit.record("connection.created", actor=actor, subject=connection, description=note("Connected."))
    return connection


def choose_pipelines(*, actor: Actor, connection: Connection, pipelines: Iterable[Pipeline]) -> None:
    """What a connection to the common address opens. Nothing else ever adds to it."""
    require_unrestricted(actor)
    if actor.user_id != connection.user_id or not connection.is_common:
        raise Forbidden(note("Only the person who connected an application chooses its pipelines."))
    with revision.locked():
        connection.refresh_from_db()
        for pipeline in (chosen := list(pipelines)):
            pipeline.require_member(actor)
        was_in_use = _issued_for(connection, AccessToken.objects.all())
        if editing.save(connection, {"chosen": chosen}, actor=actor) and was_in_use:
            revision.move(revision.CREDENTIALS)


def disconnect(*, actor: Actor, connection: Connection) -> None:
    require_unrestricted(actor)
    if not actor.is_administrator and actor.user_id != connection.user_id:
        raise Forbidden(note("Only an administrator can disconnect another person's application."))
    _end(connection, actor)


def disconnect_user(*, actor: Actor, user: User, **signal: Any) -> None:
    for connection in user.connections.live():
        _end(connection, actor)


def _end(connection: Connection, actor: Actor) -> None:
    with revision.changing(revision.CREDENTIALS):
        if not Connection.objects.live().filter(pk=connection.pk).update(ended_at=timezone.now()):
            return
        for model in (Grant, RefreshToken, AccessToken):
            model.objects.filter(pk__in=_issued_for(connection, model.objects.all())).delete()
        audit.record("connection.ended", actor=actor, subject=connection, description=note("Disconnected."))


def end_if_emptied(connection: Connection) -> None:
    """After a revocation by the application itself. The same consent may still serve it on another computer."""
    if not _issued_for(connection, RefreshToken.objects.filter(revoked=None)):
        disconnect(actor=Actor(connection.user_id, str(connection.application)[:150]), connection=connection)


def _issued_for(connection: Connection, codes_or_tokens: Any) -> list[int]:
    rows = codes_or_tokens.filter(user=connection.user_id, application=connection.application_id)
    return [pk for pk, resources in rows.values_list("pk", "resource") if connection.path in _paths(resources)]


def _paths(resources: list[str]) -> list[str]:
    """Without the server's name, so that tokens made under a former HNS_PUBLIC_URL count too."""
    return [urlsplit(resource).path for resource in resources]


def register_itself(*, name: str, redirect_uris: list[str], is_public: bool) -> tuple[Application, str]:
    """Anyone may: an application opens nothing until someone consents. Gives it with its secret."""
    application = Application(
        name=name,
        redirect_uris=" ".join(redirect_uris),
        client_type=Application.CLIENT_PUBLIC if is_public else Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        registration_source=Application.RegistrationSource.DCR,
    )
    secret = application.client_secret
    application.hash_client_secret = not is_public
    if is_public:
        application.client_secret = secret = ""
    try:
        application.full_clean()
    except ValidationError as error:
        raise Refused(Note.verbatim(" ".join(error.messages))) from None
    if not all(map(is_safe_callback, application.redirect_uris.split())):
        raise Refused(note("A redirect address must use HTTPS, unless it is on the user's own computer."))
    application.save()
    return application, secret


def clear_up() -> None:
    """Delete expired codes and tokens, and the applications that introduced themselves but were never allowed in."""
    with revision.locked():
        clear_expired()
        _end_dead_connections()
        strangers = Application.objects.exclude(registration_source=Application.RegistrationSource.MANUAL)
        strangers.filter(connections=None, updated__lt=timezone.now() - UNUSED_REGISTRATION_LIFE).delete()


def _end_dead_connections() -> None:
    """Those left with no code or token, after 90 idle days or a replay, would be listed as connected for ever."""
    held = {
        (user, application, path)
        for rows in (Grant.objects.all(), RefreshToken.objects.filter(revoked=None))
        for user, application, resources in rows.values_list("user", "application", "resource")
        for path in _paths(resources)
    }
    for connection in Connection.objects.live().select_related("pipeline"):
        if (connection.user_id, connection.application_id, connection.path) not in held:
            disconnect(actor=SYSTEM, connection=connection)


def register_application(*, actor: Actor, **values: Any) -> tuple[RegisteredApplication, str]:
    """The application and its secret, which is stored hashed and can never be shown again."""
    actor.require_administrator()
    application = RegisteredApplication(
        client_type=Application.CLIENT_CONFIDENTIAL, authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE
    )
    secret = application.client_secret
    with revision.locked():
        editing.save(application, values, actor=actor)
    return application, secret


def change_application(*, actor: Actor, application: RegisteredApplication, **values: Any) -> RegisteredApplication:
    actor.require_administrator()
    with revision.locked():
        application.refresh_from_db()
        editing.save(application, values, actor=actor)
    return application


def delete_application(*, actor: Actor, application: RegisteredApplication) -> None:
    actor.require_administrator()
    with revision.changing():
        editing.delete(application, actor=actor)
