"""A node's `audiences` and `aliases`, as REST gives and takes them."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts.api import teams_field
from apps.accounts.models import Team, User
from apps.core import api


class AudiencesField(serializers.DictField):
    def __init__(self) -> None:
        super().__init__(child=teams_field(), required=False, help_text="The teams of each audience of the package.")

    def get_attribute(self, node: Any) -> dict[str, Any]:
        return {audience.name: audience.teams.all() for audience in node.audiences.all()}


class HolderSerializer(api.Strict):
    user = serializers.SlugRelatedField(slug_field="username", queryset=User.objects.all(), required=False)
    team = serializers.SlugRelatedField(slug_field="name", queryset=Team.objects.all(), required=False)

    def validate(self, given: dict[str, Any]) -> Any:
        if len(given) != 1:
            raise serializers.ValidationError(_("Give either a user or a team."))
        return given.popitem()[1]

    def to_representation(self, holder: User | Team) -> dict[str, str]:
        return {"user": holder.username} if isinstance(holder, User) else {"team": holder.name}


class AliasesField(serializers.DictField):
    def __init__(self) -> None:
        help_text = "Values of a `rows_of` column, and whom each stands for."
        super().__init__(child=HolderSerializer(), required=False, help_text=help_text)

    def get_attribute(self, node: Any) -> dict[str, Any]:
        return {alias.value: alias.holder for alias in node.aliases.all()}
