from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from apps.connectors.models import Connection, Connector
from apps.connectors.services import connections, probing
from apps.console.connectors import upstream
from apps.console.connectors.pages import named_in_query
from apps.console.testable import TestableAdmin
from apps.core.actors import Actor, actor_of
from apps.core.widgets import SecretInput
from apps.pipelines.models import Pipeline


class ConnectionForm(forms.ModelForm[Connection]):
    secret = forms.CharField(
        label=_("Key, token or password"),
        required=False,
        widget=SecretInput(),
        help_text=_("It is stored encrypted, never shown again, and sent to this server only."),
    )
    signing_secret = forms.CharField(
        label=_("Signing secret"),
        required=False,
        widget=SecretInput(),
        help_text=_("Signs webhooks. It is random until you enter one, which the receiver needs to check who calls."),
    )

    class Meta:
        model = Connection
        fields = ["name", *connections.SETTINGS, "pipelines"]
        widgets = {"pipelines": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in self.declared_fields.keys() & self.fields.keys():
            if name in self.instance.secrets:
                self.fields[name].widget.attrs["placeholder"] = _("Stored. Leave this empty to keep it.")

    def clean(self) -> dict[str, Any]:
        # The page hides these for a reader, but they may have been filled in before it was chosen.
        is_reader = self.cleaned_data.get("kind") == Connection.Kind.READER
        return self.cleaned_data | ({"networks": "", "secret": ""} if is_reader else {})


@method_decorator(sensitive_post_parameters(), "changeform_view")
class ConnectionAdmin(TestableAdmin):
    open_to_editors = True
    position = 60
    add_label = _("Declare a connection")
    introduction = _(
        "A connection is another system’s address and credentials. Editors make tools with those granted to their "
        "pipelines, and never see the credentials."
    )
    form = ConnectionForm
    list_display = ["name", "what", "granted_to"]
    search_fields = ["name"]
    radio_fields = {"kind": admin.VERTICAL, "auth": admin.VERTICAL}

    class Media:
        css = {"all": ["hns/connectors.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Connection]:
        actor = actor_of(request)
        pipelines = Prefetch("pipelines", Pipeline.objects.editable_by(actor))
        return Connection.objects.visible_to(actor).select_related("connector").prefetch_related(pipelines)

    def get_fieldsets(self, request: HttpRequest, obj: Connection | None = None) -> Any:
        if not actor_of(request).is_administrator:
            return [(None, {"fields": ["name", "what", "granted_to"]})]
        credentials = ["auth", "header", "username", "secret", "token_url", "scope", "signing_secret"]
        return [
            (None, {"fields": ["name", "kind", "connector"]}),
            (_("Server"), {"fields": ["url", "test_path", "networks"], "classes": ["server"]}),
            (_("Signing in"), {"fields": credentials, "classes": ["server"]}),
            (_("Access"), {"fields": ["pipelines"]}),
        ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.is_relation:  # without the stock links to related objects
            return db_field.formfield(**kwargs)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial = super().get_changeform_initial_data(request)
        if connector := named_in_query(request, "connector", Connector.objects.all()):
            return {"name": connector.name, "kind": Connection.Kind.CONNECTOR, "url": connector.url, **initial}
        return initial

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/tools/", upstream.tools, "tools"),
            self.route("<int:pk>/tools/refresh/", upstream.refresh, "refresh"),
            self.route("<int:pk>/tools/<int:tool_id>/accept/", upstream.accept, "accept"),
            self.route("<int:pk>/tools/<int:tool_id>/try/", upstream.try_tool, "try"),
            *super().get_urls(),
        ]

    @admin.display(description=_("kind"), ordering="kind")
    def what(self, connection: Connection) -> str:
        return str(connection.connector or connection.get_kind_display())

    @admin.display(description=_("pipelines"))
    def granted_to(self, connection: Connection) -> str | None:
        return ", ".join(pipeline.name for pipeline in connection.pipelines.all()) or None

    def create(self, actor: Actor, values: dict[str, Any]) -> Connection:
        return connections.declare_connection(actor=actor, **values)

    def change(self, actor: Actor, instance: Connection, values: dict[str, Any]) -> Connection:
        return connections.change_connection(actor=actor, connection=instance, **values)

    def delete(self, actor: Actor, instance: Connection) -> None:
        connections.delete_connection(actor=actor, connection=instance)

    def test(self, request: HttpRequest, instance: Connection, response: HttpResponse) -> None:
        test = probing.test_connection(actor=actor_of(request), connection=instance)
        if not test.ok:
            failure = _("The connection is saved, but does not work. %(outcome)s")
            messages.error(request, failure % {"outcome": test.message})
            return
        messages.success(request, _("Saved. %(outcome)s") % {"outcome": test.message})
        if instance.kind == Connection.Kind.MCP:
            response["Location"] = upstream.tools_url(instance)
