"""How a scenario's run, or one of its steps, stands."""

from django.utils.translation import gettext as _

from apps.console.boxes import Tone, badge
from apps.scenarios.models import Run

TONES: dict[str, Tone] = {
    **dict.fromkeys(["queued", "running"], "info"),
    **dict.fromkeys(["waiting", "compensating", "review", "unsure", "refused"], "warn"),
    **dict.fromkeys(["failed", "rejected"], "bad"),
    "succeeded": "ok",
}


def run_badge(run: Run) -> str:
    if run.needs_repair:
        return badge("bad", _("Not undone"))
    return badge(TONES.get(run.status, ""), run.get_status_display())
