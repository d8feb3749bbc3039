"""The admin: who may enter it, and how its pages are grouped."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.views import LogoutView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, reverse
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import ReadOnlyAdmin, Section
from apps.console.home.page import home_context
from apps.core.actors import actor_of
from apps.packages.rights import is_author

# Passwords are changed outside the admin, and no page links through content types.
UNUSED_ROUTES = {"password_change", "password_change_done", "view_on_site"}


class Site(admin.AdminSite):
    site_header = site_title = "HNS"
    index_title = _("Home")
    site_url = None
    enable_nav_sidebar = False
    empty_value_display = "—"

    def has_permission(self, request: HttpRequest) -> bool:
        if "is_author" not in vars(request):
            vars(request)["is_author"] = request.user.is_active and is_author(actor_of(request))
        return bool(vars(request)["is_author"])

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        # The pages that libraries bring, such as Django's groups, would change things without a service or an audit.
        if admin_class and issubclass(admin_class, ReadOnlyAdmin):
            super().register(model_or_iterable, admin_class, **options)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [route for route in super().get_urls() if getattr(route, "name", None) not in UNUSED_ROUTES]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.user.is_authenticated:
            return redirect("admin:index" if self.has_permission(request) else "members:home")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return LogoutView.as_view()(request)

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return TemplateResponse(
            request, "console/home.html", {"title": self.index_title, **home_context(actor_of(request))}
        )

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        """Django's apps mean nothing to users."""
        return redirect("admin:index")

    def navigation(self, request: HttpRequest) -> list[tuple[Section, list[dict[str, Any]]]]:
        """The lists that this user may open, by section."""
        links: dict[Section, list[dict[str, Any]]] = {section: [] for section in Section}
        pages = (page for page in self._registry.values() if isinstance(page, ReadOnlyAdmin))
        for page in sorted(pages, key=lambda page: page.position):
            if page.section and page.has_module_permission(request):
                url = reverse(f"admin:{page.opts.app_label}_{page.opts.model_name}_changelist")
                label = page.opts.verbose_name_plural
                links[page.section].append({"label": label, "url": url, "is_current": request.path.startswith(url)})
        return [(section, found) for section, found in links.items() if found]
