"""A package version's page, where an administrator reads it and decides."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from apps.console import consequences
from apps.console.admin_base import ReadOnlyAdmin
from apps.console.drafts import samples
from apps.console.forms.seals import version_seal
from apps.console.forms.stamps import locked_when_posted, require_seal
from apps.console.packages import placing
from apps.console.packages.review import review
from apps.core import files
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.datasets import forecasts
from apps.datasets.models import Node
from apps.datasets.replays import replay_update
from apps.packages import rights, services
from apps.packages.models import PackageFile, PackageVersion
from apps.packages.samples import download_sample
from apps.sandbox.errors import SandboxUnavailable

DECISIONS = {
    "approve": (services.approve_version, _("%(version)s is approved.")),
    "reject": (services.reject_version, _("%(version)s is rejected.")),
    "revoke": (services.revoke_version, _("%(version)s is revoked, and serves no more calls.")),
}


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(name, name) for name in DECISIONS])
    sha256 = forms.CharField()
    comment = forms.CharField(required=False)


@admin.register(PackageVersion)
class PackageVersionAdmin(ReadOnlyAdmin):
    open_to_editors = True
    section = None
    list_display = ["package", "version", "status", "uploaded_by", "uploaded_at"]
    list_filter = ["status"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PackageVersion]:
        return PackageVersion.objects.visible_to(actor_of(request)).select_related("package", "uploaded_by")

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/decide/", require_POST(self.decide_view), "decide"),
            self.route("<int:pk>/place/", require_POST(placing.place), "place"),
            self.route("<int:pk>/edit/", require_POST(samples.edit), "edit"),
            self.route("<int:pk>/revoke/", require_safe(self.revoke_view), "revoke"),
            self.route("<int:pk>/replay/<int:node_pk>/", require_POST(self.replay_view), "replay"),
            self.route("<int:pk>/download/", self.download_view, "download"),
            self.route("<int:pk>/sample/", self.sample_view, "sample"),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        version = self.find(request, object_id)
        return self.page(
            request, "console/packages/version.html", title=str(version), **review(actor_of(request), version)
        )

    @method_decorator(locked_when_posted)
    def decide_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        actor, version, form = actor_of(request), self.find(request, pk), DecisionForm(request.POST)
        if not form.is_valid():
            raise BadRequest
        decide, done = DECISIONS[form.cleaned_data.pop("decision")]
        try:
            require_seal(request, version_seal(version))
            decide(actor=actor, version=version, **form.cleaned_data)
        except Refused as refusal:
            messages.error(request, str(refusal))
        else:
            messages.success(request, done % {"version": version})
        return redirect(version)

    def revoke_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Says what would stop, and asks. The answer goes to `decide_view`."""
        actor_of(request).require_administrator()
        version = self.find(request, pk)
        if not version.is_approved:
            return redirect(version)
        nodes = Node.objects.filter(package_version=version).with_state()
        return self.page(
            request,
            "console/packages/revoke.html",
            title=_("Revoke %(version)s?") % {"version": version},
            version=version,
            nodes=[
                (
                    node,
                    forecasts.on_revocation(node, version),
                    list(consequences.without_source(node.pipeline, node.source_key)),
                )
                for node in nodes
            ],
        )

    def replay_view(self, request: HttpRequest, pk: int, node_pk: int) -> HttpResponse:
        actor, version = actor_of(request), self.find(request, pk)
        node = get_object_or_404(version.package.nodes.editable_by(actor), pk=node_pk)
        try:
            replay = replay_update(actor=actor, node=node, package_version=version)
        except (Refused, SandboxUnavailable) as refusal:
            messages.error(request, str(refusal))
            return redirect(version)
        title = _("Answers that change")
        return self.page(
            request, "console/packages/replay.html", title=title, version=version, node=node, replay=replay
        )

    def download_view(self, request: HttpRequest, pk: int) -> FileResponse:
        version = self.find(request, pk)
        rights.require_access_to_files(actor_of(request), version.package)
        return files.download(version.sha256, f"{version.package}-{version.version}.zip")

    def sample_view(self, request: HttpRequest, pk: int) -> FileResponse:
        version, kind = self.find(request, pk), request.GET.get("kind", "")
        try:
            return download_sample(actor=actor_of(request), version=version, kind=kind)
        except PackageFile.DoesNotExist:
            raise Http404 from None
