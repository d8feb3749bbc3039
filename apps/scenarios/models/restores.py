from django.db import models

from apps.scenarios.models.runs import Run


class Restore(models.Model):
    """The run was unfinished in a restored backup. The original may since have carried out any of its steps."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="restore")
    restored_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.run)
