from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from apps.console.admin_base import ReadOnlyAdmin
from apps.console.drafts import overview, samples, tables
from apps.console.drafts.calculators import choose_cells
from apps.console.drafts.pages import of_draft
from apps.console.tools.routes import ROUTES as TOOL_ROUTES
from apps.drafts.models import Draft


@admin.register(Draft)
class DraftAdmin(ReadOnlyAdmin):
    open_to_editors = True
    section = None

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            self.route("<int:pk>/", of_draft(overview.show), "change"),
            self.route("<int:pk>/discard/", require_POST(of_draft(overview.discard)), "discard"),
            self.route("<int:pk>/calculator/", of_draft(choose_cells), "calculator"),
            *(self.route(f"<int:pk>/{route}", of_draft(view), name) for route, view, name in TOOL_ROUTES),
            self.route("<int:pk>/files/", of_draft(samples.show), "files"),
            self.route("<int:pk>/files/add/", require_POST(of_draft(samples.add)), "add_files"),
            self.route("<int:pk>/files/replace/", require_POST(of_draft(samples.replace)), "replace_file"),
            self.route("<int:pk>/files/remove/", require_POST(of_draft(samples.remove)), "remove_file"),
            self.route("<int:pk>/union/", of_draft(tables.show), "union_add"),
            self.route("<int:pk>/tables/<slug:name>/", of_draft(tables.show), "table"),
            self.route("<int:pk>/tables/<slug:name>/leave/", require_POST(of_draft(tables.leave_out)), "leave_out"),
            self.route("<int:pk>/tables/<slug:name>/empty/", require_POST(of_draft(tables.treat_as_empty)), "empty"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """A user's drafts stand above the packages."""
        return redirect("admin:packages_package_changelist")
