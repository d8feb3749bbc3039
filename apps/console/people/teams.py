from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.accounts import services
from apps.accounts.models import Team, User
from apps.console import consequences
from apps.console.admin_base import Checklist, Section, ServiceAdmin
from apps.core.actors import Actor


class TeamForm(forms.ModelForm[Team]):
    members = forms.ModelMultipleChoiceField(
        User.objects.all(),
        label=_("Members"),
        required=False,
        widget=Checklist,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        members: Any = self.fields["members"]
        if settings.HNS_OIDC_ISSUER and settings.HNS_OIDC_GROUPS_CLAIM:
            members.queryset = User.objects.filter(company_identity="")
            members.help_text = _("Those who use company sign-in are not listed: their groups decide.")
        if self.instance.pk:
            self.initial["members"] = list(self.instance.members.all())


@admin.register(Team)
class TeamAdmin(ServiceAdmin):
    section, position = Section.PEOPLE, 20
    add_label = _("Add a team")
    introduction = _("A pipeline is opened to teams, whose members can then call its tools.")
    form = TeamForm
    list_display = ["name", "member_count", "pipeline_names", "edited_names"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        teams: QuerySet[Team] = super().get_queryset(request).prefetch_related("pipelines", "edited_pipelines")
        return teams.annotate(member_count=Count("members")).order_by("name")

    def get_fields(self, request: HttpRequest, obj: Team | None = None) -> Any:
        return ["name", "company_group", "members"] if settings.HNS_OIDC_ISSUER else ["name", "members"]

    @admin.display(description=_("members"), ordering="member_count")
    def member_count(self, team: Any) -> str:
        people = reverse("admin:accounts_user_changelist", query={"teams__id__exact": team.pk})
        return format_html('<a href="{}">{}</a>', people, team.member_count)

    @admin.display(description=_("pipelines"))
    def pipeline_names(self, team: Team) -> str:
        return ", ".join(map(str, team.pipelines.all()))

    @admin.display(description=_("edits"))
    def edited_names(self, team: Team) -> str:
        return ", ".join(map(str, team.edited_pipelines.all()))

    def create(self, actor: Actor, values: dict[str, Any]) -> Team:
        return services.create_team(actor=actor, **values)

    def change(self, actor: Actor, instance: Team, values: dict[str, Any]) -> Team:
        return services.change_team(actor=actor, team=instance, **values)

    def delete(self, actor: Actor, instance: Team) -> None:
        services.delete_team(actor=actor, team=instance)

    def consequences(self, request: HttpRequest, instance: Team) -> Iterable[str]:
        return consequences.without_team(instance)
