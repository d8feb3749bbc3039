from copy import deepcopy
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from apps.console.testable import TestableAdmin
from apps.core.actors import Actor, actor_of
from apps.folders import services
from apps.folders.backends import FORMS, Kind
from apps.folders.models import Folder
from apps.pipelines.models import Pipeline


class FolderForm(forms.ModelForm[Folder]):
    """Shows the settings of every kind, and checks those of the chosen one."""

    class Meta:
        model = Folder
        fields = ["name", "kind", "pipelines"]
        widgets = {"pipelines": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(self.instance.settings)
        for name in self.declared_fields.keys() & self.fields.keys():
            self.fields[name].required = False
        for settings in FORMS.values():
            for name in set(settings.secrets) & self.fields.keys():
                if name in self.instance.secrets:
                    self.fields[name].widget.attrs["placeholder"] = _("Stored. Leave this empty to keep it.")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if kind := values.get("kind"):
            given = {name: self[name].data for name in FORMS[kind].base_fields}
            # A field of another kind is hidden, so an error on it could be neither seen nor mended.
            for name in self.declared_fields:
                self.errors.pop(name, None)
                values.pop(name, None)
            if self.instance.pk and kind == self.instance.kind and not given.keys() & set(self.changed_data):
                return values
            for name, errors in services.settings_form(self.instance, kind, given).errors.items():
                self.add_error(name, errors.as_data())
            values["settings"] = given
        return values


FolderForm.declared_fields.update(
    {name: deepcopy(field) for settings in FORMS.values() for name, field in settings.base_fields.items()}
)


@admin.register(Folder)
class FolderAdmin(TestableAdmin):
    introduction = _("Where nodes find their files by themselves: SharePoint, S3, or a folder of the server.")
    add_label = _("Declare a folder")
    open_to_editors = True
    form = FolderForm
    list_display = ["name", "kind", "granted_to"]
    search_fields = ["name"]
    radio_fields = {"kind": admin.HORIZONTAL}

    class Media:
        css = {"all": ["folders/form.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Folder]:
        actor = actor_of(request)
        pipelines = Prefetch("pipelines", Pipeline.objects.editable_by(actor))
        return Folder.objects.visible_to(actor).prefetch_related(pipelines)

    def get_fieldsets(self, request: HttpRequest, obj: Folder | None = None) -> Any:
        if not actor_of(request).is_administrator:
            return [(None, {"fields": ["name", "kind", "granted_to"]})]
        settings = [
            (kind.label, {"fields": list(FORMS[kind].base_fields), "classes": ["folder-settings", f"kind-{kind}"]})
            for kind in Kind
        ]
        return [(None, {"fields": ["name", "kind"]}), *settings, (_("Access"), {"fields": ["pipelines"]})]

    @admin.display(description=_("pipelines"))
    def granted_to(self, folder: Folder) -> str | None:
        return ", ".join(pipeline.name for pipeline in folder.pipelines.all()) or None

    def create(self, actor: Actor, values: dict[str, Any]) -> Folder:
        return services.declare_folder(actor=actor, **values)

    def change(self, actor: Actor, instance: Folder, values: dict[str, Any]) -> Folder:
        return services.change_folder(actor=actor, folder=instance, **values)

    def delete(self, actor: Actor, instance: Folder) -> None:
        services.delete_folder(actor=actor, folder=instance)

    def test(self, request: HttpRequest, instance: Folder, response: HttpResponse) -> None:
        test = services.test_connection(actor=actor_of(request), folder=instance)
        if test.ok:
            messages.success(request, _("The folder is saved. %(outcome)s") % {"outcome": test.message})
        else:
            failure = _("The folder is saved, but cannot be read. %(outcome)s")
            messages.error(request, failure % {"outcome": test.message})
