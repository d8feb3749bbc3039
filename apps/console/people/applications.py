from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.console import consequences
from apps.console.admin_base import ReadOnlyAdmin, Section, ServiceAdmin
from apps.console.logs.calls import PipelineFilter
from apps.core.actors import Actor, actor_of
from apps.oauth import services
from apps.oauth.models import Connection, RegisteredApplication
from apps.oauth.validator import SCOPE
from apps.pipelines.models import Pipeline


class OpensFilter(PipelineFilter):
    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.opening(Pipeline.objects.filter(slug=self.value())) if self.value() else queryset


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    section, position = Section.PEOPLE, 40
    introduction = _("The assistants that people have allowed to use pipelines in their name.")
    list_display = ["application", "user", "opens", "created_at", "last_used_at"]
    list_filter = [OpensFilter]
    search_fields = ["application__name", "user__username"]
    fields = ["application", "user", "opens", "created_at", "last_used_at"]
    change_form_template = "oauth/admin/connection.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Connection]:
        return Connection.objects.live().visible_to(actor_of(request)).described()

    @admin.display(description=_("pipelines"))
    def opens(self, connection: Connection) -> str | None:
        return ", ".join(map(str, connection.pipelines)) or None

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/disconnect/", self.disconnect, "disconnect"), *super().get_urls()]

    @method_decorator(require_POST)
    def disconnect(self, request: HttpRequest, pk: int) -> HttpResponse:
        connection = self.find(request, pk)
        services.disconnect(actor=actor_of(request), connection=connection)
        messages.success(request, _("%(application)s is disconnected.") % {"application": connection.application})
        return redirect("admin:oauth_connection_changelist")


class ApplicationForm(forms.ModelForm[RegisteredApplication]):
    name = forms.CharField(label=_("Name"), max_length=255, help_text=_("People see it when they give their consent."))
    redirect_uris = forms.CharField(
        label=_("Callback addresses"),
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One a line. If the application has not told you its own yet, come back to add it."),
    )


@admin.register(RegisteredApplication)
class RegisteredApplicationAdmin(ServiceAdmin):
    section, position = Section.PEOPLE, 50
    add_label = _("Register an application")
    introduction = _("For the few assistants that need a client ID and a secret, such as Copilot Studio.")
    form = ApplicationForm
    list_display = ["name", "pipeline", "client_id"]
    list_select_related = ["pipeline"]
    fields = ["name", "pipeline", "redirect_uris"]
    change_form_template = "oauth/admin/application.html"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["pipeline"] if obj else []

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().render_change_form(request, context | _endpoints(), *args, **kwargs)

    def submit(self, request: HttpRequest, form: forms.ModelForm[Any], change: bool) -> Any:
        if change:
            return super().submit(request, form, change)
        application, vars(request)["secret"] = services.register_application(
            actor=actor_of(request), **form.cleaned_data
        )
        return application

    def change(self, actor: Actor, instance: RegisteredApplication, values: dict[str, Any]) -> RegisteredApplication:
        return services.change_application(actor=actor, application=instance, **values)

    def delete(self, actor: Actor, instance: RegisteredApplication) -> None:
        services.delete_application(actor=actor, application=instance)

    def consequences(self, request: HttpRequest, instance: RegisteredApplication) -> Iterable[str]:
        return consequences.without_connections(instance.connections.live())

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        context = {"title": obj.name, "original": obj, "secret": vars(request)["secret"], **_endpoints()}
        # No redirect: to survive one, the secret would have to be kept in a cookie or a session.
        return self.page(request, "oauth/admin/new_application.html", **context)


def _endpoints() -> dict[str, str]:
    return {
        "authorization_url": settings.HNS_PUBLIC_URL + reverse("oauth2_provider:authorize"),
        "token_url": settings.HNS_PUBLIC_URL + reverse("oauth2_provider:token"),
        "scope": SCOPE,
    }
