"""A log that can be narrowed to a period, and taken away as it is filtered."""

from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import LogAdmin
from apps.core import logs
from apps.core.errors import Refused

# By parameter, the look-up and the moment of that day. Not `at__date`, which would keep the database from its index.
BOUNDS = {"from": ("at__gte", time.min), "to": ("at__lte", time.max)}


class PeriodFilter(admin.ListFilter):
    title = _("period")
    template = "console/period_filter.html"

    def __init__(self, request: HttpRequest, params: dict[str, Any], *args: Any) -> None:
        super().__init__(request, params, *args)
        given = {name: params.pop(name)[-1] for name in BOUNDS if name in params}
        try:
            self.days = {name: date.fromisoformat(text) for name, text in given.items() if text}
        except ValueError as error:
            raise IncorrectLookupParameters(error) from None

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[str | None]:
        return list(BOUNDS)

    def choices(self, changelist: ChangeList) -> Iterator[Any]:
        """What its form must carry on."""
        yield from ((name, value) for name, value in changelist.params.items() if name not in BOUNDS)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        for name, day in self.days.items():
            lookup, moment = BOUNDS[name]
            # A year being typed may be 0002, or the last one, which leave no room for a time zone.
            day = min(max(day, date(1970, 1, 1)), date(9000, 1, 1))
            queryset = queryset.filter(**{lookup: timezone.make_aware(datetime.combine(day, moment))})
        return queryset


class ExportedLogAdmin(LogAdmin):
    change_list_template = "console/exported_log.html"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("export/", self.export_view, "export"), *super().get_urls()]

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            return logs.export(self.get_changelist_instance(request).queryset)
        except Refused as refusal:
            messages.error(request, str(refusal))
        except IncorrectLookupParameters:
            pass  # the list knows what to do with them
        return redirect(reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist", query=request.GET))
