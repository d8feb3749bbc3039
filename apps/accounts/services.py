import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.sessions.models import Session
from django.db.models import Model, QuerySet
from django.utils import timezone

from apps.accounts.credentials import longest_key_days, may_make_keys, require_unrestricted
from apps.accounts.models import ApiKey, Team, User
from apps.accounts.signals import access_ended, memberships_changed
from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Forbidden, Refused
from apps.core.notes import note


def create_team(*, actor: Actor, name: str, **values: Any) -> Team:
    actor.require_administrator()
    return _save_team(Team(), actor=actor, name=name, **values)


def change_team(*, actor: Actor, team: Team, **values: Any) -> Team:
    actor.require_administrator()
    return _save_team(team, actor=actor, **values)


def _save_team(team: Team, *, actor: Actor, members: Iterable[User] | None = None, **values: Any) -> Team:
    """`members` leaves alone the people whose teams come from company sign-in."""
    with revision.changing():  # outside tools send teams' names
        if team.pk:
            team.refresh_from_db()
        is_renamed = "name" in editing.save(team, values, actor=actor)
        if is_renamed and (twin := _same_but_for_case(team.name, Team.objects.exclude(pk=team.pk), "name")):
            raise Refused(note("There is already a team named %(name)s.", name=twin), field="name")
        if members is not None:
            for user in set(members) ^ set(team.members.all()):
                if not user.has_teams_from_company:
                    change_user(actor=actor, user=user, teams=set(user.teams.all()) ^ {team})
    return team


def delete_team(*, actor: Actor, team: Team) -> None:
    actor.require_administrator()
    with revision.changing():
        editing.delete(team, actor=actor)
        memberships_changed.send(Team, actor=actor)


def create_user(*, actor: Actor, password: str | None = None, **values: Any) -> User:
    """Without a password the user can use keys, but not sign in."""
    actor.require_administrator()
    if password or values.get("is_superuser"):
        require_unrestricted(actor)
    user = User(password=make_password(password or None))
    with revision.changing():
        editing.save(user, values, actor=actor)
        _require_own_names(user, {"username", "email"})
    return user


def change_user(*, actor: Actor, user: User, password: str | None = None, **values: Any) -> User:
    actor.require_administrator()
    if password:
        require_local(user)
        values["password"] = make_password(password)
    with revision.changing():
        user.refresh_from_db()
        was_administrator = user.is_active and user.is_superuser
        changed = editing.save(user, values, actor=actor)
        if changed & {"password", "email", "is_superuser"}:  # each is a way back in
            require_unrestricted(actor)
        if was_administrator and not User.objects.filter(is_active=True, is_superuser=True):
            raise Refused(note("This is the last administrator. Name another one first."))
        _require_own_names(user, changed)
        # On the way back too: nothing that was issued before, or meanwhile, may start to work.
        if "is_active" in changed:
            _end_access(user, actor)
        if "teams" in changed:
            if user.has_teams_from_company:
                raise Refused(note("The teams of %(user)s come from company sign-in.", user=user), field="teams")
            memberships_changed.send(User, actor=actor)
    return user


def set_membership(*, actor: Actor, users: Iterable[User], team: Team, is_member: bool) -> int:
    """For all of them or for none. Gives the number of those who were not so already."""
    actor.require_administrator()
    with revision.locked():
        members = set(team.members.all())
        changing = [user for user in users if (user in members) != is_member]
        for user in changing:
            change_user(actor=actor, user=user, teams=set(Team.objects.filter(members=user)) ^ {team})
    return len(changing)


def set_active(*, actor: Actor, users: Iterable[User], is_active: bool) -> int:
    """For all of them or for none. Gives the number of those who were not so already."""
    actor.require_administrator()
    with revision.locked():
        changing = list(User.objects.filter(pk__in=[user.pk for user in users]).exclude(is_active=is_active))
        if any(user.pk == actor.user_id for user in changing):
            raise Refused(note("You are among them, and would be locked out. Leave yourself out."))
        for user in changing:
            change_user(actor=actor, user=user, is_active=is_active)
    return len(changing)


def _require_own_names(user: User, changed: set[str]) -> None:
    """People mistake "Lea" for "lea", and a service key or a forgotten password finds someone by their address."""
    others = User.objects.exclude(pk=user.pk)
    if "username" in changed and (twin := _same_but_for_case(user.username, others, "username")):
        raise Refused(note("There is already a user named %(name)s.", name=twin), field="username")
    may_clash = user.is_active and user.email and changed & {"email", "is_active"}
    if may_clash and (twin := others.filter(is_active=True, email__iexact=user.email).first()):
        raise Refused(note("%(user)s already has this e-mail address.", user=twin), field="email")


def _same_but_for_case(name: str, rows: QuerySet[Any], field: str) -> Any:
    # Not with `iexact`: to SQLite, É and é are different letters.
    return next((other for other in rows.values_list(field, flat=True) if other.casefold() == name.casefold()), None)


def _end_access(user: User, actor: Actor) -> None:
    """Sessions, keys, password links and applications end for good."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
    for key in user.keys.filter(revoked_at=None):
        _revoke(key, actor)
    user.link_salt, user.is_invited = secrets.token_hex(16), False
    user.save(update_fields=["link_salt", "is_invited"])
    access_ended.send(User, actor=actor, user=user)


def require_local(user: User) -> None:
    # A password would outlive the company account.
    if user.is_from_company:
        raise Refused(note("%(user)s uses company sign-in, and cannot have a password.", user=user), field="password")


def create_key(
    *,
    actor: Actor,
    user: User,
    name: str = "",
    pipelines: Iterable[Model] | None = None,
    token: str = "",
    **values: Any,
) -> tuple[ApiKey, str]:
    """The key and its secret, which is not stored and can never be shown again. `pipelines=None` sets no limit.

    `token` takes the place of the secret's random part. It must be as hard to guess, and never come from a request.
    """
    require_unrestricted(actor)
    _require_own_or_administrator(actor, user.pk)
    if not may_make_keys(actor):
        raise Forbidden(note("Only an administrator can create a key on this server (HNS_MEMBER_KEYS)."))
    if values.get("is_service") or values.get("arguments"):
        actor.require_administrator()
    if not user.is_active:
        raise Refused(note("%(user)s is deactivated.", user=user), field="user")
    values["expires_at"] = _end_of_key(values.get("expires_at"), longest_key_days(actor))
    secret = ApiKey.PREFIX + (token or secrets.token_urlsafe(32))
    key = ApiKey(hint=secret[:10], digest=ApiKey.hash(secret), is_limited=pipelines is not None)
    with revision.changing(revision.CREDENTIALS):
        editing.save(key, {"user": user, "name": name, "pipelines": list(pipelines or ()), **values}, actor=actor)
    return key, secret


def _end_of_key(asked: datetime | None, longest_days: int | None) -> datetime | None:
    if asked and asked <= timezone.now():
        raise Refused(note("Choose a date in the future."), field="expires_at")
    if longest_days is None:
        return asked
    latest = timezone.now() + timedelta(days=longest_days)
    if asked and asked > latest:
        reason = note("A key may last %(days)s days at most (HNS_MEMBER_KEY_DAYS).", days=longest_days)
        raise Refused(reason, field="expires_at")
    return asked or latest


def change_key(*, actor: Actor, key: ApiKey, **values: Any) -> ApiKey:
    """What a key opens, and until when, is settled when it is made."""
    actor.require_administrator()
    require_unrestricted(actor)
    if settled := sorted(values.keys() - {"name", "arguments"}):
        raise Refused(note("Only a key's name and launch arguments can change. Create another key."), field=settled[0])
    with revision.changing(revision.CREDENTIALS):
        key.refresh_from_db()
        editing.save(key, values, actor=actor)
    return key


def revoke_key(*, actor: Actor, key: ApiKey) -> None:
    require_unrestricted(actor)
    _require_own_or_administrator(actor, key.user_id)
    with revision.changing(revision.CREDENTIALS):
        _revoke(key, actor)
    key.refresh_from_db()


def _revoke(key: ApiKey, actor: Actor) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        description = note("Revoked a key of %(user)s.", user=key.user)
        audit.record("apikey.revoked", actor=actor, subject=key, description=description)


def _require_own_or_administrator(actor: Actor, user_id: int) -> None:
    if not actor.is_administrator and actor.user_id != user_id:
        raise Forbidden(note("Only an administrator can manage another person's keys."))
