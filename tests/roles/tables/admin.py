"""The admin's own routes, and the pages of packages, pipelines, folders and the logs."""

from apps.core import notifications
from apps.core.models import AuditEntry, Notification
from apps.core.notes import note
from apps.folders.models import Folder
from apps.jobs.models import Job
from apps.pipelines.models import Call
from tests.roles.table import ADMINS, EDITORS, EVERYONE, SIGNED_IN, STAFF, Route

NOBODY = frozenset()
VERSION = "/admin/packages/packageversion/{package_version.pk}"
PIPELINE = "/admin/pipelines/pipeline/{pipeline.pk}"


def arrange(world):
    pipeline, editor = world.pipeline, world.editor.user
    world.logged_call = Call.objects.create(
        pipeline=pipeline, caller="member", door="mcp", tool="price", milliseconds=1
    )
    world.members_job = Job.objects.create(pipeline=pipeline, user=world.member.user, ended_at=world.logged_call.at)
    world.audit_entry = AuditEntry.objects.first()
    notifications.notify("test", users=[editor], subject=note("Deleted."), message=note("Deleted."), path="/admin/")
    world.notification = Notification.objects.first()
    world.granted_folder = Folder.objects.create(name="accordé", kind="local", settings={"path": "accordé"})
    world.granted_folder.pipelines.add(pipeline)


def model_routes(model, name, *, listing, view, add=NOBODY, change=None, delete=NOBODY):
    """What Django gives every model. `name` is that of an object of the world."""
    root = f"/admin/{model}"
    one = f"{root}/{{{name}.pk}}"
    return [
        Route("GET", f"{root}/", listing),
        Route("GET", f"{root}/add/", add),
        Route("GET", f"{one}/change/", view),
        Route("GET", f"{one}/history/", view),
        Route("GET", f"{one}/delete/", delete),
        Route("GET", f"{root}/x/", STAFF),  # only a redirect to its /change/
        *([Route("POST", f"{root}/add/", add), Route("POST", f"{one}/change/", change)] if change else []),
    ]


def decision(world):
    return {"decision": "approve", "sha256": world.package_version.sha256}


ROUTES = [
    Route("GET", "/admin/", STAFF),
    Route("GET", "/admin/login/", SIGNED_IN),  # sends each to their home, and others to the sign-in page
    Route("POST", "/admin/logout/", EVERYONE),
    Route("GET", "/admin/jsi18n/", STAFF),
    Route("GET", "/admin/autocomplete/?app_label=datasets&model_name=node&field_name=pipeline", STAFF),
    Route("GET", "/admin/packages/", STAFF),
    Route("GET", "/admin/nowhere/", NOBODY),
    Route("POST", "/language/", EVERYONE, {"language": "fr"}),
    # Packages
    *model_routes("packages/package", "package", listing=STAFF, view=STAFF, add=STAFF, change=ADMINS, delete=ADMINS),
    Route("GET", "/admin/packages/package/spreadsheet/", STAFF),
    Route("GET", "/admin/packages/package/placed/{node.pk}/", EDITORS),
    *model_routes("packages/packageversion", "package_version", listing=STAFF, view=STAFF),
    Route("GET", f"{VERSION}/download/", ADMINS),
    Route("GET", f"{VERSION}/revoke/", ADMINS),
    Route("POST", f"{VERSION}/decide/", ADMINS, decision),
    Route("POST", f"{VERSION}/place/", ADMINS, decision),
    Route("POST", f"{VERSION}/edit/", ADMINS),
    Route("POST", f"{VERSION}/replay/{{node.pk}}/", ADMINS),
    # Pipelines and folders
    *model_routes(
        "pipelines/pipeline", "pipeline", listing=STAFF, view=EDITORS, add=ADMINS, change=EDITORS, delete=ADMINS
    ),
    Route("GET", f"{PIPELINE}/", EDITORS),
    *model_routes(
        "folders/folder", "granted_folder", listing=STAFF, view=EDITORS, add=ADMINS, change=ADMINS, delete=ADMINS
    ),
    # Logs
    *model_routes("pipelines/call", "logged_call", listing=STAFF, view=EDITORS),
    *model_routes("jobs/job", "members_job", listing=STAFF, view=EDITORS),
    *model_routes("core/auditentry", "audit_entry", listing=ADMINS, view=ADMINS),
    *model_routes("core/notification", "notification", listing=STAFF, view=frozenset({"editor"})),
    Route("POST", "/admin/core/notification/read/", STAFF),
]
