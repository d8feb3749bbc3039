"""Signing in, users, teams and keys, OAuth, the logs' exports, and the members' own pages."""

from urllib.parse import urlsplit

from apps.accounts import passwords
from apps.core.actors import SYSTEM
from apps.oauth.services import connect, register_application
from tests.roles.table import ADMINS, EDITORS, EVERYONE, MEMBERS, SIGNED_IN, STAFF, Route
from tests.roles.tables.admin import NOBODY, model_routes
from tests.support.oauth import CALLBACK, Assistant

OWNER = frozenset({"member"})


def arrange(world):
    member, values = world.member, {"name": "Copilot Studio", "pipeline": world.pipeline, "redirect_uris": CALLBACK}
    world.members_user, world.members_key = member.user, member.user.keys.get()
    world.application = register_application(actor=SYSTEM, **values)[0]
    world.members_connection = connect(actor=member.actor, application=world.application, pipeline=world.pipeline)
    world.consent_page = Assistant(world.application.client_id).address()
    world.common_connection = connect(actor=member.actor, application=world.application, pipeline=None)
    world.password_link = urlsplit(passwords.invite(actor=SYSTEM, user=world.outsider.user).address).path


def managed(model, name, *, delete=NOBODY):
    return model_routes(model, name, listing=ADMINS, view=ADMINS, add=ADMINS, change=ADMINS, delete=delete)


ROUTES = [
    # Signing in
    Route("GET", "/sign-in/", EVERYONE),
    Route("POST", "/sign-in/", EVERYONE, {"username": "nobody", "password": "wrong"}),
    Route("POST", "/sign-in/company/", NOBODY),  # until it is configured
    Route("GET", "/sign-in/company/callback/", NOBODY),
    Route("POST", "/sign-out/", EVERYONE),
    Route("GET", "/password/", SIGNED_IN),
    Route("POST", "/password/", SIGNED_IN),
    Route("GET", "/password/forgotten/", EVERYONE),
    Route("GET", "{password_link}", EVERYONE),
    # OAuth: only consent needs a person, since an application and a code open nothing without it
    Route("GET", "/.well-known/oauth-authorization-server", EVERYONE),
    Route("GET", "/.well-known/oauth-protected-resource/mcp/ventes", EVERYONE),
    Route("GET", "/.well-known/oauth-protected-resource/mcp", EVERYONE),
    Route("POST", "/oauth/register", EVERYONE),
    Route("POST", "/oauth/token", EVERYONE),
    Route("POST", "/oauth/revoke", EVERYONE),
    Route("GET", "{consent_page}", MEMBERS),
    Route("POST", "{consent_page}", MEMBERS, {"allow": ""}),
    # The members' pages
    Route("GET", "/", SIGNED_IN),
    Route("GET", "/start/", SIGNED_IN),
    Route("GET", "/connect/", SIGNED_IN),
    Route("POST", "/connect/?client=n8n", SIGNED_IN),
    Route("GET", "/pipelines/ventes/connect/", MEMBERS),
    Route("POST", "/pipelines/ventes/connect/?client=n8n", MEMBERS),
    Route("GET", "/keys/", SIGNED_IN),
    Route("POST", "/keys/", SIGNED_IN, {"name": "Script", "days": 30}),
    Route("POST", "/keys/{members_key.pk}/revoke/", OWNER),
    Route("GET", "/applications/{common_connection.pk}/", OWNER),
    Route("POST", "/applications/{common_connection.pk}/", OWNER, lambda world: {"pipelines": world.pipeline.pk}),
    Route("POST", "/applications/{members_connection.pk}/disconnect/", OWNER),
    # The admin
    *managed("accounts/user", "members_user"),
    Route(
        "POST",
        "/admin/accounts/user/",
        ADMINS,
        lambda world: {"action": "deactivate", "_selected_action": world.members_user.pk, "confirm": ""},
    ),
    *managed("accounts/team", "team", delete=ADMINS),
    *managed("accounts/apikey", "members_key"),
    Route("POST", "/admin/accounts/apikey/{members_key.pk}/revoke/", ADMINS),
    *managed("oauth/registeredapplication", "application", delete=ADMINS),
    *model_routes("oauth/connection", "members_connection", listing=ADMINS, view=ADMINS),
    Route("POST", "/admin/oauth/connection/{members_connection.pk}/disconnect/", ADMINS),
    # The logs
    Route("GET", "/admin/core/auditentry/export/", ADMINS),
    Route("GET", "/admin/pipelines/call/export/", STAFF),
    Route("GET", "/api/audit/", ADMINS),
    Route("GET", "/api/audit/export/", ADMINS),
    Route("GET", "/api/calls/", SIGNED_IN),  # of the pipelines that they edit, if any
    Route("GET", "/api/calls/export/", SIGNED_IN),
    Route("GET", "/api/pipelines/ventes/calls/export/", EDITORS),
    # REST
    Route("GET", "/api/teams/", ADMINS),
    Route("POST", "/api/teams/", ADMINS, {"name": "Autre"}),
    Route("GET", "/api/teams/Ventes/", ADMINS),
    Route("PATCH", "/api/teams/Ventes/", ADMINS, {"name": "Autre"}),
    Route("DELETE", "/api/teams/Ventes/", ADMINS),
    Route("GET", "/api/users/", ADMINS),
    Route("POST", "/api/users/", ADMINS, {"username": "autre"}),
    Route("GET", "/api/users/member/", ADMINS),
    Route("PATCH", "/api/users/member/", ADMINS, {"is_administrator": True}),
    Route("GET", "/api/keys/", SIGNED_IN, takes_service_key=False),
    Route("POST", "/api/keys/", SIGNED_IN, takes_service_key=False),
    Route("POST", "/api/keys/", ADMINS, {"is_service": True}),
    Route("POST", "/api/keys/", ADMINS | OWNER, {"user": "member"}, takes_service_key=False),
    Route("PATCH", "/api/keys/{members_key.pk}/", ADMINS, {"name": "Autre"}),
    Route("DELETE", "/api/keys/{members_key.pk}/", ADMINS | OWNER, takes_service_key=False),
]
