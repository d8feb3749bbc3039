from typing import Any

from rest_framework import serializers

from hns.report import shown


class ReportField(serializers.DictField):
    def to_representation(self, value: dict[str, Any]) -> dict[str, Any]:
        return shown(value)
