from django.conf import settings

from apps.core.tasks import periodic
from apps.datasets import checking, schedule


@periodic("hns.schedule_checks", min(15, settings.HNS_CHECK_SECONDS))
def schedule_checks() -> None:
    checking.request_scheduled_checks()


@periodic("hns.bring_due_versions", 15)
def bring_due_versions() -> None:
    schedule.bring_due()
