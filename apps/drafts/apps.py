from django.apps import AppConfig


class DraftsConfig(AppConfig):
    name = "apps.drafts"

    def ready(self) -> None:
        from apps.core import retention
        from apps.drafts.models import Draft

        retention.register("HNS_KEEP_DRAFTS_DAYS", lambda before: Draft.objects.filter(changed_at__lt=before))
