from datetime import datetime
from typing import Any

from django.forms.utils import from_current_timezone
from django.utils.timezone import is_naive
from rest_framework import serializers

from hns.report import shown


class ReportField(serializers.DictField):
    def to_representation(self, value: dict[str, Any]) -> dict[str, Any]:
        return shown(value)


class InstantField(serializers.DateTimeField):
    """Without an offset it is in HNS_TIME_ZONE, where an hour that summer time skips or repeats is refused."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return super().enforce_timezone(from_current_timezone(value) if is_naive(value) else value)
