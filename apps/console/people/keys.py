from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.html import format_html_join
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.accounts import services
from apps.accounts.models import ApiKey, pipelines_visible_to
from apps.console.admin_base import Checklist, Section, ServiceAdmin
from apps.core.actors import SYSTEM, Actor, actor_of


class KeyForm(forms.ModelForm[ApiKey]):
    arguments = forms.JSONField(
        label=_("Launch arguments"),
        required=False,
        help_text=ApiKey._meta.get_field("arguments").help_text,
        initial=dict,
        widget=forms.Textarea({"rows": 3}),
    )

    def clean_arguments(self) -> Any:
        arguments = self.cleaned_data["arguments"]
        if not isinstance(arguments, dict | None):
            raise forms.ValidationError(_('Write a JSON object, such as {"region": "north"}.'))
        return arguments or {}


class NewKeyForm(KeyForm):
    pipelines = forms.ModelMultipleChoiceField(
        pipelines_visible_to(SYSTEM),
        label=_("Pipelines"),
        required=False,
        widget=Checklist,
        help_text=_("With none chosen, the key opens every pipeline that its user can see."),
    )
    expires_at = forms.DateTimeField(
        label=capfirst(ApiKey._meta.get_field("expires_at").verbose_name),
        required=False,
        help_text=ApiKey._meta.get_field("expires_at").help_text,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )


@admin.register(ApiKey)
class KeyAdmin(ServiceAdmin):
    section, position = Section.PEOPLE, 30
    add_label = _("Create a key")
    introduction = _("Keys let scripts and agents call HNS with a user’s rights.")
    list_display = ["__str__", "user", "opens", "state_badge", "last_used_at", "expires_at"]
    search_fields = ["name", "hint", "user__username"]
    change_form_template = "accounts/admin/key.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        return ApiKey.objects.visible_to(actor_of(request)).select_related("user").prefetch_related("pipelines")

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs, form=KeyForm if obj else NewKeyForm)

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> Any:
        if obj is None:
            return ["user", "name", "pipelines", "expires_at", "is_service", "arguments"]
        return ["name", *self.get_readonly_fields(request, obj), "arguments"]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return ["user", "state_badge", "opens", "created_at", "expires_at", "last_used_at"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description=_("pipelines"))
    def opens(self, key: ApiKey) -> str:
        return key.describe_pipelines()

    @admin.display(description=_("state"))
    def state_badge(self, key: ApiKey) -> str:
        badges = [("ok" if key.is_active else key.state, key.state.label)]
        if key.is_service:
            badges.append(("info", _("Service key")))
        return format_html_join(" ", '<span class="badge {}">{}</span>', badges)

    def submit(self, request: HttpRequest, form: forms.ModelForm[Any], change: bool) -> Any:
        if change:
            return super().submit(request, form, change)
        values: dict[str, Any] = form.cleaned_data | {"pipelines": form.cleaned_data["pipelines"] or None}
        key, vars(request)["secret"] = services.create_key(actor=actor_of(request), **values)
        return key

    def change(self, actor: Actor, instance: ApiKey, values: dict[str, Any]) -> ApiKey:
        return services.change_key(actor=actor, key=instance, **values)

    def response_add(self, request: HttpRequest, obj: ApiKey, post_url_continue: str | None = None) -> HttpResponse:
        # No redirect: to survive one, the secret would have to be kept in a cookie or a session.
        return self.page(
            request,
            "accounts/admin/new_key.html",
            title=_("New key"),
            original=obj,
            secret=vars(request)["secret"],
        )

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/revoke/", self.revoke, "revoke"), *super().get_urls()]

    @method_decorator(require_POST)
    def revoke(self, request: HttpRequest, pk: int) -> HttpResponse:
        key = self.find(request, pk)
        services.revoke_key(actor=actor_of(request), key=key)
        messages.success(request, _("The key %(key)s no longer works.") % {"key": key})
        return redirect("admin:accounts_apikey_changelist")
