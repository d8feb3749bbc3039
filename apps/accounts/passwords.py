"""Links that let someone choose a password: an invitation and a reset are the same thing."""

import logging
import secrets
from dataclasses import dataclass
from typing import Any

from axes.utils import reset as forget_failed_sign_ins
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import send_mail
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from apps.accounts.credentials import require_unrestricted
from apps.accounts.models import User
from apps.accounts.services import require_local
from apps.core import audit, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note

logger = logging.getLogger(__name__)


class LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return super()._make_hash_value(user, timestamp) + str(user.link_salt)


tokens = LinkTokens()


@dataclass
class Link:
    address: str
    # Known once the transaction has ended.
    is_sent: bool = False


def invite(*, actor: Actor, user: User) -> Link:
    actor.require_administrator()
    require_unrestricted(actor)
    with revision.locked():
        user.refresh_from_db()
        require_local(user)
        if not user.is_active:
            raise Refused(note("%(user)s is deactivated.", user=user))
        audit.record("user.invited", actor=actor, subject=user, description=note("Made a link to choose a password."))
        return _replace_link(user)


def send_reset_links(email: str) -> None:
    """Anyone may ask, and learns nothing. An account that only has keys gets a password by invitation alone."""
    if not settings.HNS_EMAIL_URL:  # nothing could take the place of a link that was handed over
        return
    with revision.locked():
        for user in User.objects.filter(email__iexact=email, is_active=True, company_identity=""):
            if user.has_usable_password() or user.is_invited:
                _replace_link(user)


def choose_password(*, user: User, password: str) -> None:
    """For the user themselves, once they have given the old password or followed a link."""
    require_local(user)
    user.set_password(password)
    with revision.locked():
        user.save(update_fields=["password"])
        audit.record("user.password_chosen", actor=Actor.of(user), subject=user, description=note("Chose a password."))
        forget_failed_sign_ins(username=user.username)


def _replace_link(user: User) -> Link:
    """The earlier ones stop working. It is e-mailed after the commit, so that a slow mail server holds no lock."""
    user.link_salt, user.is_invited = secrets.token_hex(16), not user.has_usable_password()
    user.save(update_fields=["link_salt", "is_invited"])
    arguments = [urlsafe_base64_encode(str(user.pk).encode()), tokens.make_token(user)]
    link = Link(settings.HNS_PUBLIC_URL + reverse("password_reset_confirm", args=arguments))

    def send() -> None:
        link.is_sent = _send(user, link.address)

    transaction.on_commit(send)
    return link


def _send(user: User, link: str) -> bool:
    if not (settings.HNS_EMAIL_URL and user.email):
        return False
    body = render_to_string("accounts/password_link.txt", {"username": user.username, "link": link})
    try:
        send_mail(f"[HNS] {_('Choose your password')}", body, None, [user.email])
    except OSError as error:
        logger.warning("The link for %s to choose a password could not be sent: %s", user, error)
        return False
    return True
