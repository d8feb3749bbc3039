from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _

from apps.console import consequences
from apps.console.admin_base import Section
from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import StampedForm, locked_when_posted, posted
from apps.console.llm.base import ModelInput, show
from apps.console.testable import TestableAdmin
from apps.core.actors import Actor, actor_of
from apps.core.widgets import SecretInput
from apps.llm import catalogue, services, testing
from apps.llm.cautions import cautions
from apps.llm.endpoints import Endpoint
from apps.llm.models import MODEL_LENGTH, Catalogue, Choice, DefaultModel, Provider, model_name


class ProviderForm(forms.ModelForm[Provider]):
    api_key = forms.CharField(
        label=_("Key"),
        required=False,
        widget=SecretInput({"class": "vTextField"}),
        help_text=_("It is stored encrypted, and never shown again. A server of your own may need none."),
    )
    forget_key = forms.BooleanField(label=_("Remove the stored key"), required=False)
    model_to_test = forms.CharField(
        label=_("Model to test"),
        required=False,
        max_length=MODEL_LENGTH,
        validators=[model_name],
        widget=ModelInput,
        help_text=_("The test has it call a tool, which costs a few hundred tokens. Left empty, one that is in use."),
    )

    class Meta:
        model = Provider
        fields = ["name", "kind", "base_url"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.has_key:
            self.fields["api_key"].widget.attrs["placeholder"] = _("Stored. Leave this empty to keep it.")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values.pop("model_to_test", None)
        if values.pop("forget_key", False) and not values.get("api_key"):
            values["api_key"] = None
        return values


class DefaultModelForm(StampedForm, forms.ModelForm[DefaultModel]):
    class Meta:
        model = DefaultModel
        fields = ["provider", "model", "temperature"]
        widgets = {"model": ModelInput}


@admin.register(Provider)
class ProviderAdmin(TestableAdmin):
    section, position = Section.MODELS, 10
    introduction = _("The services that agents send their messages to, with the tools' results.")
    add_label = _("Add a provider")
    form = ProviderForm
    list_display = ["name", "kind", "address", "key"]
    radio_fields = {"kind": admin.VERTICAL}
    change_list_template = "console/llm/providers.html"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("default-model/", self.default_model_view, "default_model"), *super().get_urls()]

    def get_fields(self, request: HttpRequest, obj: Provider | None = None) -> Any:
        return [
            "name",
            "kind",
            "base_url",
            "api_key",
            *(["forget_key"] if obj and obj.has_key else []),
            "model_to_test",
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"default_model": DefaultModel.get(), "cautions": cautions(Choice())})

    @method_decorator(locked_when_posted)
    def default_model_view(self, request: HttpRequest) -> HttpResponse:
        actor_of(request).require_administrator()
        form = DefaultModelForm(posted(request), instance=DefaultModel.get())
        if form.is_valid():
            with refusal_on(form):
                default = services.change_default_model(actor=actor_of(request), **form.cleaned_data)
                messages.success(request, _("The default model is now %(model)s.") % {"model": default.model})
                return redirect("admin:llm_provider_changelist")
        known = [] if form.is_bound else cautions(Choice())
        return self.page(request, "console/llm/default_model.html", title=_("Default model"), form=form, cautions=known)

    @admin.display(description=_("address"))
    def address(self, provider: Provider) -> str:
        return Endpoint.of(provider).url

    @admin.display(description=_("key"))
    def key(self, provider: Provider) -> str | None:
        return str(_("Stored")) if provider.has_key else None

    def create(self, actor: Actor, values: dict[str, Any]) -> Provider:
        return services.declare_provider(actor=actor, **values)

    def change(self, actor: Actor, instance: Provider, values: dict[str, Any]) -> Provider:
        return services.change_provider(actor=actor, provider=instance, **values)

    def delete(self, actor: Actor, instance: Provider) -> None:
        services.delete_provider(actor=actor, provider=instance)

    def consequences(self, request: HttpRequest, instance: Provider) -> Iterable[str]:
        return consequences.without_provider(instance)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names, counts, rights, users = super().get_deleted_objects(objs, request)
        if any(map(services.is_needed_by_default, objs)):
            users.insert(0, str(_("Default model")))
        return names, counts, rights, users

    def test(self, request: HttpRequest, instance: Provider, response: HttpResponse) -> None:
        actor, model = actor_of(request), request.POST.get("model_to_test", "").strip()
        messages.success(request, _("The provider is saved."))
        show(request, lambda: testing.try_provider(actor=actor, provider=instance, model=model))
        if instance.has_catalogue and Catalogue.get().refreshed_at is None:
            show(request, lambda: catalogue.refresh_catalogue(actor=actor))
