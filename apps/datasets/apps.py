from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DatasetsConfig(AppConfig):
    name = "apps.datasets"
    verbose_name = _("Data")

    def ready(self) -> None:
        from apps.accounts.signals import memberships_changed
        from apps.core import leases
        from apps.datasets import changes_tool, checking, importing, nodes, outcomes, schedule, updates, watching
        from apps.datasets.models import Check, Import
        from apps.datasets.signals import moved
        from apps.folders.signals import folder_changed
        from apps.packages.signals import access_changed, decided
        from apps.pipelines import sources

        sources.register(changes_tool.load_with_nodes, changes_tool.names_with_nodes)
        leases.register(Import, perform=importing.perform, give_up=outcomes.give_up)
        leases.register(Check, perform=checking.perform, give_up=checking.give_up)
        decided.connect(updates.on_decision)
        decided.connect(schedule.on_decision)
        moved.connect(schedule.refresh)
        memberships_changed.connect(nodes.end_stale_write_rights)
        memberships_changed.connect(updates.on_access_change)
        access_changed.connect(updates.on_access_change)
        folder_changed.connect(watching.on_folder_change)
