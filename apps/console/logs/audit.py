from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.accounts.models import User
from apps.console.admin_base import LogAdmin
from apps.console.logs.exporting import ExportedLogAdmin, PeriodFilter
from apps.core import notifications
from apps.core.actors import actor_of
from apps.core.models import AuditEntry, Notification


class WhoFilter(admin.SimpleListFilter):
    title = _("who")
    parameter_name = "who"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in User.objects.values_list("username", flat=True)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        return queryset.filter(user__username=self.value()) if self.value() else queryset


class KindFilter(admin.SimpleListFilter):
    title = _("subject")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        logged = set(AuditEntry.objects.order_by().values_list("subject_type", flat=True).distinct())
        names = {model._meta.label_lower: str(capfirst(model._meta.verbose_name)) for model in apps.get_models()}
        return sorted(((kind, names.get(kind, kind)) for kind in logged), key=lambda choice: choice[1])

    def queryset(self, request: HttpRequest, queryset: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        return queryset.filter(subject_type=self.value()) if self.value() else queryset


@admin.register(AuditEntry)
class AuditEntryAdmin(ExportedLogAdmin):
    position = 90
    introduction = _("Every decision and change: who made it, and when.")
    fields = ["at", "actor", "subject", "what", "event"]
    list_display = ["at", "actor", "subject", "what", "event"]
    list_display_links = None
    list_filter = [WhoFilter, KindFilter, PeriodFilter]
    search_fields = ["actor", "subject", "event"]

    @admin.display(description=_("what"))
    def what(self, entry: AuditEntry) -> str:
        return str(entry.description)


@admin.register(Notification)
class NotificationAdmin(LogAdmin):
    open_to_editors = True
    section = None
    change_list_template = "console/notifications.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        return Notification.objects.filter(user__in=actor_of(request).user_ids)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("read/", require_POST(self.read_view), "read"), *super().get_urls()]

    def read_view(self, request: HttpRequest) -> HttpResponse:
        notifications.mark_read(actor=actor_of(request))
        return redirect("admin:core_notification_changelist")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.find(request, object_id).path)
