from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that has been sent, so that a double click or a reload does not act again."""

    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    led_to = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.digest
