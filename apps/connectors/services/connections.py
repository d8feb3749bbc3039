import re
import secrets
from typing import Any

from django.urls import reverse

from apps.connectors.checks import check_header, check_path, check_secret
from apps.connectors.models import Connection, Connector
from apps.connectors.sources import web
from apps.core import audit, editing, outbound, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.core.notifications import notify, notify_administrators
from apps.core.outbound.signing import signing_key
from apps.core.secrets import Secrets
from apps.pipelines.models import Pipeline

Kind, Auth = Connection.Kind, Connection.Auth

# What each way of signing in needs besides its secret. All are required, except the scope.
CREDENTIALS: dict[str, tuple[str, ...]] = {
    Auth.HEADER: ("header",),
    Auth.BASIC: ("username",),
    Auth.OAUTH: ("username", "token_url", "scope"),
}
SETTINGS = ("kind", "connector", "url", "auth", "header", "username", "token_url", "scope", "networks", "test_path")


def declare_connection(*, actor: Actor, **values: Any) -> Connection:
    """Nothing is contacted. `secret` is the key, token or password, and `signing_secret` signs webhooks."""
    return _save(actor, Connection(), values)


def change_connection(*, actor: Actor, connection: Connection, **values: Any) -> Connection:
    """A secret that is left out or empty is kept, unless it would then go to another server."""
    return _save(actor, connection, values)


def delete_connection(*, actor: Actor, connection: Connection) -> None:
    actor.require_administrator()
    with revision.changing():
        editing.delete(connection, actor=actor)


def _save(actor: Actor, connection: Connection, values: dict[str, Any]) -> Connection:
    actor.require_administrator()
    given = {name: secret for name in ("secret", "signing_secret") if (secret := values.pop(name, ""))}
    with revision.changing():
        if connection.pk:
            connection.refresh_from_db()
        new = {name: values.get(name, getattr(connection, name)) for name in SETTINGS}
        # Grants can be withdrawn even when the stored settings would no longer pass.
        if given or not connection.pk or any(new[name] != getattr(connection, name) for name in SETTINGS):
            values |= _checked(connection, new)
            values["secrets"] = _secrets(connection, values, given)
        granted = set(connection.pipelines.all()) if connection.pk else set()
        editing.save(connection, values, actor=actor)
        if actor.user_id:
            for pipeline in set(connection.pipelines.all()) - granted:
                _announce(connection, pipeline, actor)
    return connection


def _announce(connection: Connection, pipeline: Pipeline, actor: Actor) -> None:
    notify(
        "connection.granted",
        users=[user for user in pipeline.active_editors() if user.pk != actor.user_id],
        subject=note("%(pipeline)s can now use %(name)s", pipeline=pipeline, name=connection),
        message=note("An administrator has granted this connection to the pipeline. You can choose it for a tool."),
        path=reverse("admin:connectors_outsidetool_pipeline", args=[pipeline.pk]),
    )


def _checked(connection: Connection, new: dict[str, Any]) -> dict[str, Any]:
    kind = new["kind"]
    if kind != Kind.CONNECTOR:
        new["connector"] = None
    elif new["connector"] is None:
        raise Refused(note("Choose the connector that this connection is for."), field="connector")
    is_repurposed = connection.pk and (kind, new["connector"]) != (connection.kind, connection.connector)
    if is_repurposed and connection.tools.exists():
        raise Refused(note("Tools use this connection, so its kind and connector cannot change."), field="kind")

    if kind == Kind.READER:
        if new["networks"]:
            raise Refused(note("The web reader reads public pages only."), field="networks")
        new |= {"url": "", "auth": Auth.NONE}
    else:
        if kind == Kind.BRAVE:
            new |= {"url": new["url"] or web.BRAVE_URL, "auth": Auth.HEADER, "header": web.BRAVE_HEADER}
        _check_address(new["url"], "url")
    for name in ("header", "username", "token_url", "scope"):
        if name not in CREDENTIALS.get(new["auth"], ()):
            new[name] = ""
        elif not new[name] and name != "scope":
            raise Refused(note("These credentials need this field."), field=name)
    if new["header"]:
        check_header(new["header"], field="header")
    if new["token_url"]:
        _check_address(new["token_url"], "token_url")
    check_path(new["test_path"], field="test_path")
    _check_networks(new["networks"])
    return new


def _check_address(address: str, field: str) -> None:
    if not outbound.is_base_address(address) or re.search("[{}]", address):
        reason = note("Give an address such as https://crm.example.com/api, with no password, braces, ? or #.")
        raise Refused(reason, field=field)


def _check_networks(written: str) -> None:
    try:
        networks = outbound.parse_networks(written)
    except ValueError:
        reason = note("Give addresses or ranges, such as 10.20.0.5 or 10.20.0.0/16, between commas.")
        raise Refused(reason, field="networks") from None
    for network in networks:
        if not outbound.allowable(network):
            reason = note(
                "%(network)s is not within HNS_ALLOWED_NETWORKS. Whoever runs the server can add it there.",
                network=network,
            )
            raise Refused(reason, field="networks")


def _secrets(connection: Connection, new: dict[str, Any], given: dict[str, str]) -> Secrets:
    for name, secret in given.items():
        check_secret(secret, field=name)
    kept = Secrets({**connection.secrets, **given})
    if new["auth"] == Auth.NONE:
        if "secret" in given:
            raise Refused(note("Choose the credentials that this secret belongs to."), field="auth")
        kept.pop("secret", None)
    elif "secret" not in kept:
        raise Refused(note("These credentials need this field."), field="secret")
    elif "secret" not in given and any(
        outbound.origin(new[name]) != outbound.origin(getattr(connection, name)) for name in ("url", "token_url")
    ):
        raise Refused(note("The address is another server’s, so enter the secret again."), field="secret")
    elif new["auth"] in (Auth.HEADER, Auth.BEARER) and not re.fullmatch(r"[!-~]([ -~]*[!-~])?", kept["secret"]):
        raise Refused(note("A key or a token holds no accent or line break. Copy it again."), field="secret")
    try:
        signing_key(kept.setdefault("signing_secret", secrets.token_hex(32)))
    except ValueError:
        raise Refused(note("After whsec_, a signing secret must be base64."), field="signing_secret") from None
    return kept


def ask_for_connection(
    *, actor: Actor, pipeline: Pipeline, kind: str, connector: Connector | None = None, message: str = ""
) -> None:
    """Tell the administrators, with a link to a form that is already filled in."""
    pipeline.require_editor(actor)
    query = {"kind": Kind.CONNECTOR if connector else kind, "pipelines": pipeline.pk}
    if connector:
        query |= {"connector": connector.pk}
    request = note(
        "%(who)s asks for a connection for the pipeline %(pipeline)s: %(what)s.",
        who=actor.name,
        pipeline=pipeline,
        what=connector or Kind(kind).label,
    )
    words = Note.join([request, Note.verbatim(message) if message else None])
    with revision.locked():
        audit.record("connection.requested", actor=actor, subject=pipeline, description=words)
        notify_administrators(
            "connection.requested",
            subject=note("%(pipeline)s needs a connection", pipeline=pipeline),
            message=words,
            path=reverse("admin:connectors_connection_add", query=query),
        )
