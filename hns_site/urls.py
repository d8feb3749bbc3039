"""Each app keeps its REST routes in `api`, and its pages outside the admin in `urls`."""

from django.apps import apps
from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.utils.module_loading import module_has_submodule

from hns_site.api import SchemaView


def _routes(module: str) -> list[URLResolver]:
    # Core's `api` is what the others share, and has no route.
    ours = [app for app in apps.get_app_configs() if app.name.startswith("apps.") and app.label != "core"]
    return [path("", include(f"{app.name}.{module}")) for app in ours if module_has_submodule(app.module, module)]


api: list[URLPattern | URLResolver] = [path("schema/", SchemaView.as_view(), name="schema"), *_routes("api")]

urlpatterns = [path("api/", include((api, "api"))), path("admin/", admin.site.urls), *_routes("urls")]

handler400 = "hns_site.api_errors.unreadable"
handler404 = "hns_site.api_errors.not_found"
