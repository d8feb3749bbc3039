import logging

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save
from django.utils.translation import gettext_lazy as _


class OAuthConfig(AppConfig):
    name = "apps.oauth"
    verbose_name = _("Applications")

    def ready(self) -> None:
        from oauth2_provider.models import AccessToken

        from apps.accounts.signals import access_ended
        from apps.oauth.services import disconnect_user
        from apps.oauth.tokens import announce

        access_ended.connect(disconnect_user)
        post_save.connect(announce, AccessToken)
        post_delete.connect(announce, AccessToken)
        # Whatever HNS_LOG_LEVEL says: oauthlib's debug lines hold whole tokens, and only the toolkit's info lines
        # tell why a client's metadata document was not used.
        logging.getLogger("oauthlib").setLevel(logging.WARNING)
        logging.getLogger("oauth2_provider.cimd").setLevel(logging.INFO)
