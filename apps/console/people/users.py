from typing import Any

from django.contrib import admin, messages
from django.db.models import ManyToManyField, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from apps.accounts import passwords, services
from apps.accounts.models import User
from apps.console.admin_base import Checklist, Section, ServiceAdmin
from apps.console.people import bulk
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused


@admin.register(User)
class UserAdmin(ServiceAdmin):
    section, position = Section.PEOPLE, 10
    add_label = _("Add a user")
    introduction = _("People see the pipelines of their teams. When someone leaves, deactivate them.")
    list_display = ["username", "full_name", "email", "team_names", "is_superuser", "is_active", "last_login"]
    list_filter = ["teams", "is_superuser", "is_active"]
    search_fields = ["username", "first_name", "last_name", "email"]
    actions = bulk.ACTIONS
    formfield_overrides = {ManyToManyField: {"widget": Checklist}}
    change_form_template = "accounts/admin/user.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("teams")

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        fields = ["username", "first_name", "last_name", "email", "teams", "is_superuser"]
        return [*fields, "is_active", "last_login"] if obj else fields

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        profile = ["first_name", "last_name", "email"] if obj and obj.is_from_company else []
        return ["last_login", *profile, *(["teams"] if obj and obj.has_teams_from_company else [])]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        help_texts = {
            "is_active": _("Untick it when someone leaves: their sessions, keys and applications end for good.")
        }
        return super().get_form(request, obj, change, **kwargs, help_texts=help_texts)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """People are deactivated, so that what they did keeps its author."""
        return False

    @admin.display(description=_("name"), ordering="last_name")
    def full_name(self, user: User) -> str:
        return user.get_full_name()

    @admin.display(description=_("teams"))
    def team_names(self, user: User) -> str:
        return ", ".join(team.name for team in user.teams.all())

    def create(self, actor: Actor, values: dict[str, Any]) -> User:
        return services.create_user(actor=actor, **values)

    def change(self, actor: Actor, instance: User, values: dict[str, Any]) -> User:
        return services.change_user(actor=actor, user=instance, **values)

    def response_change(self, request: HttpRequest, obj: User) -> HttpResponse:
        if "_invite" not in request.POST:
            return super().response_change(request, obj)
        try:
            link = passwords.invite(actor=actor_of(request), user=obj)
        except Refused as refusal:
            messages.warning(request, str(refusal))
            return super().response_change(request, obj)
        # No redirect: to survive one, the secret would have to be kept in a cookie or a session.
        title = _("A link for %(user)s") % {"user": obj}
        return self.page(request, "accounts/admin/invitation.html", title=title, original=obj, link=link)
