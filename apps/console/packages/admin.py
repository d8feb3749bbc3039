from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import ManyToManyField, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import Checklist, Section, ServiceAdmin
from apps.console.drafts import samples
from apps.console.drafts.fields import SpreadsheetsField
from apps.console.forms.refusals import show_refusal
from apps.console.packages import approval, placing  # noqa: F401 (approval registers the versions' pages)
from apps.core import files
from apps.core.actors import Actor, actor_of
from apps.core.errors import Forbidden, Refused
from apps.datasets.models import Node
from apps.drafts.models import Draft
from apps.drafts.samples import is_editable
from apps.packages import rights, services
from apps.packages.models import Package, PackageVersion, Status
from apps.packages.samples import Sample
from apps.packages.uploads import upload_package
from apps.sandbox.errors import SandboxUnavailable


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("The package’s zip"),
        help_text=_("The command hns pack makes it from a package’s folder."),
        widget=forms.FileInput({"accept": ".zip"}),
    )
    samples = SpreadsheetsField(
        label=_("Samples"),
        required=False,
        help_text=_("Optional: real files to try it on, which become its first node’s data. Only owners see them."),
    )


@admin.register(Package)
class PackageAdmin(ServiceAdmin):
    open_to_editors = True
    section, position = Section.BUILD, 25
    introduction = _("A package reads one kind of file and gives agents tools on it. Each version needs an approval.")
    change_list_template = "console/packages/list.html"
    change_form_template = "console/packages/package.html"
    list_display = ["name", "title", "versions_in_play", "usable_by", "owner_names"]
    search_fields = ["name"]
    fieldsets = [(_("Owners and sharing"), {"fields": ["is_shared", "owners"]})]
    formfield_overrides = {ManyToManyField: {"widget": Checklist}}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Package]:
        versions = PackageVersion.objects.visible_to(actor_of(request)).only("package", "version", "status", "title")
        return Package.objects.visible_to(actor_of(request)).prefetch_related("owners", Prefetch("versions", versions))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # a package comes from an upload: see `add_view`

    @admin.display(description=_("title"))
    def title(self, package: Package) -> str | None:
        return next((version.title for version in package.versions.all() if version.title), None)

    @admin.display(description=_("versions"))
    def versions_in_play(self, package: Package) -> str:
        """The latest version, and the one that nodes run if it is another."""
        versions = list(package.versions.all())
        shown = dict.fromkeys(versions[:1] + [version for version in versions if version.status == Status.APPROVED][:1])
        rows = ((each.get_absolute_url(), each.version, each.status, each.get_status_display()) for each in shown)
        return format_html_join("", '<div><a href="{}">{}</a> <span class="badge {}">{}</span></div>', rows)

    @admin.display(description=_("who may use it"), ordering="is_shared")
    def usable_by(self, package: Package) -> str:
        return str(_("Every editor") if package.is_shared else _("Its owners"))

    @admin.display(description=_("owners"))
    def owner_names(self, package: Package) -> str | None:
        return ", ".join(owner.username for owner in package.owners.all()) or None

    def change(self, actor: Actor, instance: Package, values: dict[str, Any]) -> Package:
        return services.change_package(actor=actor, package=instance, **values)

    def delete(self, actor: Actor, instance: Package) -> None:
        services.delete_package(actor=actor, package=instance)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        package = context["original"]
        nodes = Node.objects.editable_by(actor_of(request)).filter(package=package)
        latest = (
            package.versions.filter(status__in=[Status.PENDING, Status.APPROVED]).first() or package.versions.first()
        )
        context.update(
            editable=latest if latest and is_editable(latest) and rights.is_owner(actor_of(request), package) else None,
            title=package.name,
            subtitle=None,
            versions=PackageVersion.objects.visible_to(actor_of(request))
            .filter(package=package)
            .select_related("uploaded_by"),
            nodes=[(node, None) for node in nodes.with_state()],
        )
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        drafts = Draft.objects.visible_to(actor_of(request)).select_related("base__package")
        return super().changelist_view(request, {"drafts": drafts})

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("spreadsheet/", samples.start, "spreadsheet"),
            self.route("placed/<int:pk>/", placing.first_answer, "start"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Not Django's form, which would keep a transaction open during the inspection."""
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            given = [Sample(files.store(file), file.name) for file in form.cleaned_data["samples"]]
            try:
                version, is_new = upload_package(
                    actor=actor_of(request), content=form.cleaned_data["file"], samples=given
                )
            except Refused as refusal:
                show_refusal(form, refusal)
            except (Forbidden, SandboxUnavailable) as refusal:
                form.add_error("file", str(refusal))
            else:
                if is_new:
                    messages.success(
                        request, _("%(version)s passed its inspection, and awaits approval.") % {"version": version}
                    )
                else:
                    messages.info(request, _("This zip was already uploaded, as %(version)s.") % {"version": version})
                return redirect(version)
        return self.page(request, "console/packages/upload.html", title=_("Upload a package"), form=form)
