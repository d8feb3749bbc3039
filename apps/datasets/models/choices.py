"""The words for what became of a file, of a version and of a node. Every door uses these, and no others."""

from typing import Literal

from django.db import models
from django.utils.translation import gettext_lazy as _


class Outcome(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    IMPORTED = "imported", _("Imported")
    REINSTATED = "reinstated", _("Reinstated")
    UNCHANGED = "unchanged", _("Unchanged")
    DUPLICATE = "duplicate", _("Duplicate")
    HELD = "held", _("Held")
    SCHEDULED = "scheduled", _("Scheduled")
    INCOMPLETE = "incomplete", _("Waiting for other files")
    REFUSED = "refused", _("Refused")
    FAILED = "failed", _("Failed")
    UNREADABLE = "unreadable", _("Folder unreadable")
    UNAVAILABLE = "unavailable", _("Sandbox unavailable")


class Review(models.TextChoices):
    """Why a version has not come into force."""

    NONE = "", ""
    WAITING = "waiting", _("Held for review")
    PASSED_OVER = "passed_over", _("Held, and never used")
    SCHEDULED = "scheduled", _("Scheduled for later")
    WITHDRAWN = "withdrawn", _("Scheduled, then withdrawn")
    REBUILT = "rebuilt", _("Built again as a later version")


class State(models.TextChoices):
    """How a node is doing, from the worst to the best."""

    NOT_SERVING = "not_serving", _("Not serving")
    SOURCE_FAILING = "source_failing", _("Source failing")
    HELD = "held", _("Newer file held")
    NO_DATA = "no_data", _("No data yet")
    OUTDATED = "outdated", _("May be outdated")
    UPDATE_FAILED = "update_failed", _("Update failed")
    SERVING = "serving", _("Serving")

    @property
    def tone(self) -> Literal["ok", "warn", "bad"]:
        if self in (State.NOT_SERVING, State.SOURCE_FAILING):
            return "bad"
        return "ok" if self == State.SERVING else "warn"

    @property
    def meaning(self) -> str:
        """For any member. The cause is for editors: see `Node.explain`."""
        meanings = {
            State.NOT_SERVING: _("Its tools do not answer for now. The pipeline’s editors can see why."),
            State.SOURCE_FAILING: _("The folder’s file has errors, so the tools do not answer until it is mended."),
            State.HELD: _("A newer file is waiting for an editor’s review."),
            State.NO_DATA: _("The tools will answer once a file has been imported."),
            State.OUTDATED: _("The folder’s file cannot be read or imported."),
            State.UPDATE_FAILED: _("The tools answer as they did before the package’s update."),
        }
        return str(meanings.get(self, ""))
