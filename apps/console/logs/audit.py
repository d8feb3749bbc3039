from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.console.admin_base import LogAdmin
from apps.core import notifications
from apps.core.actors import actor_of
from apps.core.models import AuditEntry, Notification


@admin.register(AuditEntry)
class AuditEntryAdmin(LogAdmin):
    position = 90
    introduction = _("Every decision and change: who made it, and when.")
    fields = ["at", "actor", "subject", "what", "event"]
    list_display = ["at", "actor", "subject", "what", "event"]
    list_display_links = None
    list_filter = ["at"]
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
