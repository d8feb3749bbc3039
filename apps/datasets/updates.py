"""Keeping each node on its package's latest approved version."""

from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from django.db.models import Q, QuerySet

from apps.core import audit, leases, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets import feeds, pointer
from apps.datasets.models import Import, Node, Outcome, Watch
from apps.packages import rights
from apps.packages.models import Package, PackageVersion


def on_decision(*, version: PackageVersion, actor: Actor, **signal: Any) -> None:
    for node in Node.objects.filter(package=version.package_id):
        catch_up(node, actor)
        retry_folder_files(node)


def on_access_change(*, actor: Actor, package: Package | None = None, **signal: Any) -> None:
    """A node that may use its package again has updates to catch up on."""
    for node in Node.objects.filter(Q(package=package) | Q(package__is_shared=False)):
        catch_up(node, actor)


def retry_update(*, actor: Actor, node: Node) -> Import | None:
    """Try again to move to the latest approved version. Gives the rebuild to wait for, if one is needed."""
    with revision.changing():
        node.refresh_from_db()
        node.pipeline.require_editor(actor)
        node.failed_update = node.update_error = None
        node.save()
        audit.record("node.update_retried", actor=actor, subject=node, description=note("Asked to retry the update."))
        return catch_up(node, actor)


def choose_package(*, actor: Actor, node: Node, package: Package) -> Import | None:
    """Change the node's package. With data of its own this gives a rebuild, and nothing changes unless it succeeds."""
    with revision.changing():
        node.refresh_from_db()
        node.pipeline.require_editor(actor)
        overtake(node, node.imports.filter(package__isnull=False).exclude(package=package))
        if package == node.package:
            if actor.is_administrator and not node.may_use(package):
                _give_back_package(node, actor)
            return None
        admit_package(node, package, actor)
        latest = package.latest_approved()
        if latest and (clash := pointer.name_clash(node, latest)):
            raise Refused(clash, field="package")
        if latest is None and node.has_own_data:
            reason = note("The package %(name)s has no approved version to rebuild the data with.", name=package)
            raise Refused(reason, field="package")

        description = note("Chose the package %(name)s.", name=package)
        audit.record("node.package_chosen", actor=actor, subject=node, description=description)
        if node.has_own_data:
            return queue_import(node, Import.Kind.UPDATE, user_id=actor.user_id, package=package)
        node.package, node.failed_update, node.update_error = package, None, None
        node.files.filter(version=None).delete()
        pointer.point_to_initial_data(node, latest)
        feeds.align(node)
        retry_folder_files(node)
        return None


def overtake(node: Node, earlier_choices: QuerySet[Import]) -> None:
    """End the rebuilds that would otherwise undo a later choice. A worker that has begun one cannot publish it."""
    for run in earlier_choices.filter(ended_at=None):
        run.result, run.message = Outcome.REFUSED, note("An editor has made another choice since.")
        leases.end(run)
    send_next_import(node)


def send_next_import(node: Node) -> None:
    """Other nodes go first, or they would wait for the end of this one's backlog."""
    leases.pass_turn(Import.objects.exclude(node=node))
    if following := node.imports.pending().last():
        leases.send(following)


def admit_package(node: Node, package: Package, actor: Actor) -> None:
    """An administrator's choice lets the node use the package for good. An editor must have the right already."""
    if actor.is_administrator:
        node.granted_packages.add(package)
    # Editors choose each other, so adding an owner to one's pipeline must not be enough.
    may_choose = node.may_use(package) and Package.objects.visible_to(actor).filter(pk=package.pk).exists()
    if not may_choose and package not in node.granted_packages.all():
        raise Refused(package.why_not_usable(), field="package")
    unplaced = Package.objects.filter(pk=package.pk, has_had_node=False)
    if rights.is_owner(actor, package) and unplaced.update(has_had_node=True):
        node.first_of = package
        node.save()


def _give_back_package(node: Node, actor: Actor) -> None:
    admit_package(node, node.package, actor)
    description = note("Chose the package %(name)s.", name=node.package)
    audit.record("node.package_chosen", actor=actor, subject=node, description=description)
    node.refresh_from_db()
    catch_up(node, actor)
    retry_folder_files(node)


def catch_up(node: Node, actor: Actor) -> Import | None:
    if not node.may_use(node.package):
        return None
    feeds.align(node)
    latest = node.package.latest_approved()
    if node.failed_update not in (None, latest):
        node.failed_update = node.update_error = None
        node.save()
    if latest is None or latest in (node.package_version, node.failed_update):
        return None
    if node.current is not None or node.files.filter(version=None).exists():
        waiting: Import | None = node.imports.pending().filter(kind=Import.Kind.UPDATE, package=None).first()
        return waiting or queue_import(node, Import.Kind.UPDATE)
    if clash := pointer.name_clash(node, latest):
        record_failed_update(node, latest, clash)
    else:
        pointer.point_to_initial_data(node, latest)
        description = note("Now runs %(version)s.", version=latest)
        audit.record("node.updated", actor=actor, subject=node, description=description)
    return None


def record_failed_update(node: Node, version: PackageVersion, cause: Note, *, notifies: bool = True) -> None:
    is_news = node.failed_update != version
    node.failed_update = version
    node.update_error = note("The node could not move to %(version)s. %(cause)s", version=version, cause=cause)
    node.save()
    revision.move(node.pipeline.slug)
    if is_news and notifies:
        node.notify_editors("node.update_failed", note("%(node)s could not be updated", node=node), node.update_error)


def retry_folder_files(node: Node) -> None:
    """Other code may accept a folder's file that failed, or that no approved version could read."""
    if (latest := node.package.latest_approved()) is None:
        return
    watches = Watch.objects.filter(feed__node=node)
    watches.update(checked_at=None)
    for watch in watches.exclude(failure=None).exclude(failed_with=latest.sha256):
        _retry(watch)


def retry_other_kinds(node: Node, changed_kinds: Collection[str]) -> None:
    """A folder's file may have failed only beside a file of another kind, which has now changed."""
    for watch in Watch.objects.filter(feed__node=node).exclude(failure=None).exclude(feed__kind__in=changed_kinds):
        if not watch.is_importing:
            _retry(watch)


def _retry(watch: Watch) -> None:
    feed = watch.feed
    source = {"file": watch.seen_file, "file_name": PurePosixPath(feed.source_file).name, "file_kind": feed.kind}
    queue_import(feed.node, Import.Kind.FOLDER, watch=watch, is_retry=True, **source)


def queue_import(node: Node, kind: Import.Kind, **values: Any) -> Import:
    run: Import = node.imports.create(kind=kind, **values)
    leases.send(run)
    return run
