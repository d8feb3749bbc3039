from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.translation import gettext_lazy as _


class JobsConfig(AppConfig):
    name = "apps.jobs"
    verbose_name = _("Jobs")

    def ready(self) -> None:
        from apps.core import leases, retention
        from apps.datasets import pins
        from apps.datasets.models import Import
        from apps.jobs import deliveries, erasing, launching, running, tool_source
        from apps.jobs.models import Conversation, Delivery, Job
        from apps.pipelines import sources
        from apps.pipelines.signals import calls_logged

        leases.register(Job, perform=running.perform, give_up=running.give_up)
        leases.register(Delivery, perform=deliveries.perform, give_up=deliveries.give_up)
        post_save.connect(deliveries.on_import_saved, Import)
        pins.register_holder(launching.pins_in_use)
        sources.register(tool_source.load_sub_pipelines)
        calls_logged.connect(erasing.erase_late_calls)
        retention.register("HNS_KEEP_JOBS_DAYS", lambda before: Conversation.objects.filter(active_at__lt=before))
