from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import Section, ServiceAdmin, edits_a_pipeline
from apps.console.llm.base import ModelInput
from apps.core.actors import Actor
from apps.core.notes import Note
from apps.llm import bounds, services
from apps.llm.cautions import cautions
from apps.llm.models import Choice, Mode, Profile
from apps.llm.resolution import Resolver


class ProfileForm(forms.ModelForm[Profile]):
    class Meta:
        model = Profile
        fields = ["name", "provider", "model", "temperature", "min_context", "max_input_price", "max_output_price"]
        widgets = {"model": ModelInput, "min_context": forms.NumberInput}


@admin.register(Profile)
class ProfileAdmin(ServiceAdmin):
    section, position = Section.MODELS, 20
    introduction = _("Agents that name a profile use its model, so that one edit here moves them all.")
    add_label = _("Add a profile")
    form = ProfileForm
    list_display = ["name", "model", "provider", "temperature"]
    list_select_related = ["provider"]
    change_list_template = "console/llm/profiles.html"
    fieldsets = [
        (None, {"fields": ["name", "provider", "model", "temperature"]}),
        (
            _("Floor and ceilings"),
            {
                "fields": ["min_context", "max_input_price", "max_output_price"],
                "description": _(
                    "A model outside them is reported, and still called. They also guide its replacement."
                ),
            },
        ),
    ]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return edits_a_pipeline(request)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        resolver = Resolver()
        problems = ((each, problem) for each in Profile.objects.all() for problem in _problems(each, resolver))
        return super().changelist_view(request, {"problems": problems})

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if request.method == "GET" and (profile := context["original"]):
            for problem in _problems(profile, Resolver()):
                messages.warning(request, str(problem))
        return super().render_change_form(request, context, *args, **kwargs)

    def create(self, actor: Actor, values: dict[str, Any]) -> Profile:
        return services.create_profile(actor=actor, **values)

    def change(self, actor: Actor, instance: Profile, values: dict[str, Any]) -> Profile:
        return services.change_profile(actor=actor, profile=instance, **values)

    def delete(self, actor: Actor, instance: Profile) -> None:
        services.delete_profile(actor=actor, profile=instance)


def _problems(profile: Profile, resolver: Resolver) -> list[Note]:
    problems = [*cautions(Choice(Mode.PROFILE, profile_id=profile.pk), resolver), bounds.problem_of(profile, resolver)]
    return [problem for problem in problems if problem]
