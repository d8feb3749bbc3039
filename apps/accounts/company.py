"""Company sign-in: what the claims of an OpenID Connect provider mean here."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from apps.accounts.models import Team, User
from apps.accounts.signals import memberships_changed
from apps.core import editing, revision
from apps.core.actors import SYSTEM
from apps.core.errors import Refused
from apps.core.notes import note

Claims = Mapping[str, Any]


def admit(claims: Claims) -> User:
    """The user behind a verified ID token, created or updated. Never a local account, whatever its e-mail."""
    # By `hd`, which Google sets for a company's own accounts: anyone can open a personal one with any address.
    if settings.HNS_OIDC_GOOGLE_DOMAINS and str(claims.get("hd")).lower() not in settings.HNS_OIDC_GOOGLE_DOMAINS:
        raise Refused(note("This Google account is not one of your company's. Sign in with your work account."))
    identity = f"{claims['iss']} {claims['sub']}"
    # Every sign-in moves the revision number, since it puts off the day when the user's keys and tokens lapse.
    with revision.changing(revision.CREDENTIALS):
        user = User.objects.filter(company_identity=identity).first()
        values = _profile(claims)
        if user is None:
            user = User(company_identity=identity, password=make_password(None))
            values["username"] = _free_username(claims)
        elif not user.is_active:
            raise Refused(note("Your account has been deactivated. Ask an administrator."))
        if settings.HNS_OIDC_GROUPS_CLAIM:
            values["teams"] = _teams(claims)
        user.company_signed_in_at = timezone.now()
        if "teams" in editing.save(user, values, actor=SYSTEM):
            memberships_changed.send(User, actor=SYSTEM)
            revision.move()  # she may have lost her right to write to a node
    return user


def _profile(claims: Claims) -> dict[str, Any]:
    # Entra ID sends only the whole name, unless it is asked for its parts.
    first, _, last = str(claims.get("name") or "").partition(" ")
    return {
        "first_name": str(claims.get("given_name") or first)[:150],
        "last_name": str(claims.get("family_name") or last)[:150],
        "email": _email(claims),
    }


def _email(claims: Claims) -> str:
    email = str(claims.get("email") or "")
    try:
        validate_email(email)
    except ValidationError:
        return ""
    # Service keys name people by their address, so one that the provider doubts is not kept.
    return "" if claims.get("email_verified") in (False, "false") else email


def _free_username(claims: Claims) -> str:
    wanted = User.normalize_username(str(claims.get("preferred_username") or _email(claims) or claims["sub"]))
    stem = re.sub(r"[^\w.@+-]+", "-", wanted)[:140]
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in candidates if not User.objects.filter(username__iexact=name).exists())


def _teams(claims: Claims) -> list[Team]:
    name = settings.HNS_OIDC_GROUPS_CLAIM
    if name in claims.get("_claim_names", ()):
        raise Refused(
            note(
                "Your account is in too many groups for your company's sign-in to list them. "
                "An administrator must have it send only the groups that are assigned to HNS."
            )
        )
    # Providers leave the claim out for someone who is in no group.
    listed = claims.get(name) or []
    groups = {_comparable(group) for group in (listed if isinstance(listed, list) else [listed])}
    return [team for team in Team.objects.all() if _comparable(team.company_group or team.name) in groups]


def _comparable(group: object) -> str:
    return str(group).removeprefix("/").casefold()  # Keycloak writes a group as a path
