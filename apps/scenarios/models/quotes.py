from django.db import models

from apps.accounts.models import User
from apps.core.fields import JsonTextField
from apps.jobs.models import Conversation
from apps.scenarios.models.scenarios import Scenario


class Quote(models.Model):
    """What a phase's check last answered to someone, such as a price."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="quotes")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="+")
    phase = models.CharField(max_length=40)
    arguments_sha256 = models.CharField(max_length=64)
    result = JsonTextField(null=True)
    # Whether members could have called the check's tool themselves.
    is_public = models.BooleanField(default=False)
    told_at = models.DateTimeField(auto_now=True)
    # What the same arguments gave before, if that differs.
    previous = JsonTextField(null=True)
    # The session in which the result last became another, for whatever reason.
    changed_in = models.CharField(max_length=255, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.phase
