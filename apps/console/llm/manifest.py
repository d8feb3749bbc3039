from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.agents.manifest import document, services
from apps.agents.manifest.models import Entry, Manifest, Scan
from apps.console.admin_base import Section
from apps.console.forms.stamps import StampedForm, locked_when_posted, posted
from apps.console.llm.base import OwnPagesAdmin
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.folders.models import Folder

PAGE = "admin:manifest_manifest_changelist"
TONES = {Entry.State.READY: "ok", Entry.State.SHELL: "", Entry.State.STALE: "warn", Entry.State.BROKEN: "bad"}


class FolderForm(StampedForm, forms.ModelForm[Manifest]):
    class Meta:
        model = Manifest
        fields = ["folder"]


@admin.register(Manifest)
class ManifestAdmin(OwnPagesAdmin):
    section, position = Section.MODELS, 40

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("scan/", self.scan_view, "scan"),
            self.route("webhook-key/", self.webhook_key_view, "webhook_key"),
        ]

    @method_decorator(locked_when_posted)
    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        actor_of(request).require_administrator()
        form = FolderForm(posted(request), instance=Manifest.get())
        if form.is_valid():
            services.choose_folder(actor=actor_of(request), folder=form.cleaned_data["folder"])
            return redirect(PAGE)
        is_scanning = Scan.objects.filter(ended_at=None).exists()  # before its results, or the page could miss both
        manifest, scan = Manifest.get(), Scan.objects.exclude(ended_at=None).first()
        rows = [(entry, model, TONES[entry.state]) for entry, model in document.entries_with_models()]
        paths = {entry.path for entry, *_rest in rows}
        return self.page(
            request,
            "console/llm/manifest.html",
            title=_("Agent folder"),
            form=form,
            manifest=manifest,
            has_folders=Folder.objects.exists(),
            is_granted=manifest.folder is not None and manifest.folder.pipelines.exists(),
            rows=rows,
            scan=scan,
            # An agent's own line has what is wrong with it now, which may be newer than the scan.
            problems=[finding for finding in scan.problems if finding.path not in paths] if scan else [],
            is_scanning=is_scanning,
            webhook_url=_webhook_url(),
        )

    @method_decorator(require_POST)
    def scan_view(self, request: HttpRequest) -> HttpResponse:
        try:
            services.request_scan(actor=actor_of(request))
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect(PAGE)

    @method_decorator(require_POST)
    def webhook_key_view(self, request: HttpRequest) -> HttpResponse:
        if "revoke" in request.POST:
            services.revoke_webhook_key(actor=actor_of(request))
            messages.success(request, _("The webhook's key is revoked."))
            return redirect(PAGE)
        secret = services.replace_webhook_key(actor=actor_of(request))
        return self.page(
            request, "console/llm/webhook_key.html", title=_("Webhook key"), secret=secret, webhook_url=_webhook_url()
        )


def _webhook_url() -> str:
    return f"{settings.HNS_PUBLIC_URL}{reverse('api:manifest-webhook')}"
