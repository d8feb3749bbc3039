"""The buttons of the node page. Each calls a service, then says what happened or shows the import to follow."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from apps.console.forms.seals import node_seal
from apps.console.forms.stamps import locked_when_posted, require_seal
from apps.console.nodes.pages import follow, node_view
from apps.console.upload.forms import DateForm, hand_in
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import checking, schedule, updates, uploads, versions
from apps.datasets.models import Node
from apps.folders.backends.base import FolderError


@require_POST
@node_view
def import_file(request: HttpRequest, node: Node) -> HttpResponse:
    return follow(hand_in(request, node))


@require_POST
@node_view
def retry_import(request: HttpRequest, node: Node, import_id: int) -> HttpResponse:
    run = uploads.retry_import(actor=actor_of(request), failed=get_object_or_404(node.imports, pk=import_id))
    return follow(run) if run else redirect(node)


@require_POST
@node_view
def retry_update(request: HttpRequest, node: Node) -> HttpResponse:
    if run := updates.retry_update(actor=actor_of(request), node=node):
        return follow(run)
    messages.info(request, _("The update was tried again."))
    return redirect(node)


@require_POST
@node_view
def allow_package(request: HttpRequest, node: Node) -> HttpResponse:
    actor_of(request).require_administrator()
    updates.choose_package(actor=actor_of(request), node=node, package=node.package)
    return redirect(node)


@require_POST
@locked_when_posted
@node_view
def make_current(request: HttpRequest, node: Node, number: int) -> HttpResponse:
    version = get_object_or_404(node.versions, number=number)
    require_seal(request, node_seal(node))
    if rebuild := versions.make_current(actor=actor_of(request), version=version):
        return follow(rebuild)
    current = _("Version %(number)s is current: the tools now answer from it.") % {"number": number}
    version.refresh_from_db()
    messages.success(request, str(version.when_in_force()) if version.is_scheduled else current)
    return redirect(node)


@require_POST
@locked_when_posted
@node_view
def move(request: HttpRequest, node: Node, number: int) -> HttpResponse:
    version = get_object_or_404(node.versions, number=number)
    require_seal(request, node_seal(node))
    if (effective_at := DateForm(request.POST).effective_at()) is None:
        raise Refused(note("Choose a day, and a time if it is not midnight."))
    schedule.move_version(actor=actor_of(request), version=version, effective_at=effective_at)
    messages.success(request, str(version.when_in_force()))
    return redirect(node)


@require_POST
@locked_when_posted
@node_view
def withdraw(request: HttpRequest, node: Node, number: int) -> HttpResponse:
    require_seal(request, node_seal(node))
    schedule.withdraw_version(actor=actor_of(request), version=get_object_or_404(node.versions, number=number))
    messages.success(request, _("Version %(number)s is withdrawn. It stays in the history.") % {"number": number})
    return redirect(node)


@require_POST
@locked_when_posted
@node_view
def decline(request: HttpRequest, node: Node, number: int) -> HttpResponse:
    require_seal(request, node_seal(node))
    versions.decline_version(actor=actor_of(request), version=get_object_or_404(node.versions, number=number))
    messages.success(request, _("Version %(number)s is declined. It stays in the history.") % {"number": number})
    return redirect(node)


@require_safe
@node_view
def download(request: HttpRequest, node: Node, number: int, kind: str = "") -> FileResponse:
    version = get_object_or_404(node.versions, number=number)
    if kind:
        get_object_or_404(version.files, kind=kind)
    return versions.download_file(actor=actor_of(request), version=version, kind=kind)


@require_POST
@locked_when_posted
@node_view
def use_file_again(request: HttpRequest, node: Node, number: int, kind: str) -> HttpResponse:
    file = get_object_or_404(node.files, version__number=number, kind=kind)
    require_seal(request, node_seal(node))
    return follow(versions.use_file_again(actor=actor_of(request), file=file))


@require_POST
@node_view
def check_now(request: HttpRequest, node: Node) -> HttpResponse:
    checking.check_now(actor=actor_of(request), node=node)
    return redirect(node)


@require_safe
@node_view
def folder_files(request: HttpRequest, node: Node, folder_id: int, kind: str = "") -> JsonResponse:
    """For the picker, which asks once the page is shown: a folder can take seconds to answer."""
    folder = get_object_or_404(node.pipeline.folders, pk=folder_id)
    feed = get_object_or_404(node.feeds, kind=kind)
    try:
        entries = checking.accepted_files(actor=actor_of(request), feed=feed, folder=folder)
    except FolderError as error:
        return JsonResponse({"files": [], "message": str(error)})
    choices = [
        {"path": entry.path, "label": f"{entry.path} ({date_format(localtime(entry.modified_at))})"}
        for entry in entries
    ]
    patterns = ", ".join(node.accepted_patterns([kind]))
    none = _("This folder has no file named like %(patterns)s.") % {"patterns": patterns}
    return JsonResponse({"files": choices, "message": "" if choices else none})
