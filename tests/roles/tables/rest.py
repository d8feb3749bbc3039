from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core.actors import SYSTEM
from apps.datasets.checking import check_now
from apps.datasets.nodes import create_node
from apps.folders.models import Folder
from apps.jobs.models import Job
from tests.roles.table import ADMINS, EDITORS, EVERYONE, MEMBERS, SIGNED_IN, STAFF, Route

PACKAGE = "/api/packages/tarifs"
PIPELINE = "/api/pipelines/ventes"
NODE = f"{PIPELINE}/nodes/tarifs"


def arrange(world):
    world.folder = Folder.objects.create(name="partage", kind="local", settings={"path": "partage"})
    world.folder.pipelines.add(world.pipeline)
    values = {"slug": "suivi", "prefix": "suivi", "folder": world.folder, "source_file": "tarifs.csv"}
    world.watched_node = create_node(actor=SYSTEM, pipeline=world.pipeline, package=world.package, **values)
    [world.check] = check_now(actor=SYSTEM, node=world.watched_node)
    world.job = Job.objects.get(pk=world.member.launch()["id"])


def a_file(world):
    return {"file": SimpleUploadedFile("stock.csv", b"not a package, nor a file that the node accepts")}


ROUTES = [
    Route("GET", "/api/schema/", EVERYONE),
    Route("POST", "/mcp/", SIGNED_IN, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    Route("POST", "/mcp/ventes", MEMBERS, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    Route(
        "POST",
        "/mcp/ventes",
        MEMBERS,
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "references"}},
    ),
    # Packages
    Route("GET", "/api/packages/", STAFF),
    Route("POST", "/api/packages/", STAFF, a_file),
    Route("GET", f"{PACKAGE}/", STAFF),
    Route("PATCH", f"{PACKAGE}/", ADMINS, {"is_shared": False}),
    Route("DELETE", f"{PACKAGE}/", ADMINS),
    Route("GET", f"{PACKAGE}/versions/", STAFF),
    Route("GET", f"{PACKAGE}/versions/1.0.0/", STAFF),
    *(
        Route(
            "POST",
            f"{PACKAGE}/versions/1.0.0/{decision}/",
            ADMINS,
            lambda world: {"sha256": world.package_version.sha256},
        )
        for decision in ("approve", "reject", "revoke")
    ),
    # Folders
    Route("GET", "/api/folders/", EVERYONE - {"anonymous"}),  # the list is empty unless they edit a pipeline
    Route("POST", "/api/folders/", ADMINS, {"name": "autre", "kind": "local", "settings": {"path": "autre"}}),
    Route("GET", "/api/folders/partage/", EDITORS),
    Route("PATCH", "/api/folders/partage/", ADMINS, {"pipelines": []}),
    Route("DELETE", "/api/folders/partage/", ADMINS),
    Route("POST", "/api/folders/partage/test/", ADMINS),
    # Pipelines
    Route("GET", "/api/pipelines/", EVERYONE - {"anonymous"}),
    Route("POST", "/api/pipelines/", ADMINS, {"slug": "autre", "name": "Autre"}),
    Route("GET", f"{PIPELINE}/", MEMBERS),
    Route("PATCH", f"{PIPELINE}/", EDITORS, {"name": "Autre"}),
    Route("DELETE", f"{PIPELINE}/", ADMINS),
    Route("GET", f"{PIPELINE}/tools/", MEMBERS),
    Route("POST", f"{PIPELINE}/tools/references/", MEMBERS),
    Route("GET", f"{PIPELINE}/calls/", EDITORS),
    Route("GET", f"{PIPELINE}/jobs/", MEMBERS),
    Route("POST", f"{PIPELINE}/jobs/", MEMBERS, {"message": "Bonjour"}),
    Route("GET", PIPELINE + "/jobs/{job.pk}/", EDITORS | {"member"}),
    # Nodes
    Route("GET", f"{PIPELINE}/nodes/", EDITORS),
    Route("POST", f"{PIPELINE}/nodes/", EDITORS, {"slug": "autre", "package": "tarifs", "prefix": "autre"}),
    Route("GET", f"{NODE}/", EDITORS),
    Route("PATCH", f"{NODE}/", EDITORS, {"hold": "always"}),
    Route("DELETE", f"{NODE}/", EDITORS),
    Route("POST", f"{NODE}/check/", EDITORS),
    Route("GET", PIPELINE + "/nodes/suivi/checks/{check.pk}/", EDITORS),
    Route("POST", f"{NODE}/retry-update/", EDITORS),
    Route("GET", f"{NODE}/imports/", MEMBERS),
    Route("POST", f"{NODE}/imports/", MEMBERS, a_file),  # a member's file is logged as refused
    Route("GET", NODE + "/imports/{failed_import.pk}/", EDITORS),
    Route("GET", NODE + "/imports/{failed_import.pk}/errors/", EDITORS),
    Route("POST", NODE + "/imports/{failed_import.pk}/retry/", EDITORS),
    Route("GET", f"{NODE}/versions/", EDITORS),
    Route("GET", f"{NODE}/versions/1/", EDITORS),
    Route("GET", f"{NODE}/versions/0/file/", ADMINS),
    Route("GET", f"{NODE}/versions/1/file/", EDITORS),
    Route("GET", f"{NODE}/versions/1/changes/", EDITORS, {"since": 0}),
    Route("POST", f"{NODE}/versions/0/make-current/", EDITORS),
    Route("POST", f"{NODE}/versions/1/decline/", EDITORS),
    Route("POST", f"{NODE}/versions/1/schedule/", EDITORS, {"effective_at": "2999-01-01"}),
    Route("POST", f"{NODE}/versions/1/withdraw/", EDITORS),
    Route("POST", f"{NODE}/versions/1/use-file/", EDITORS),
    Route("GET", f"{PIPELINE}/nodes/grossiste/files/", EDITORS),
    Route("GET", f"{PIPELINE}/nodes/grossiste/files/remises/", EDITORS),
    Route("PATCH", f"{PIPELINE}/nodes/grossiste/files/remises/", EDITORS, {"writer_users": ["member"]}),
]
