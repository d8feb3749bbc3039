from django.core.files.uploadedfile import SimpleUploadedFile

from apps.datasets.models import Import
from apps.folders.models import Folder
from tests.roles.table import ADMINS, EDITORS, MEMBERS, STAFF, WRITERS, Route
from tests.support import comptoir, grossiste

NODES = "/admin/datasets/node"
NODE = NODES + "/{node.pk}"
SEVERAL = NODES + "/{node_of_several.pk}"
IMPORTS = "/admin/datasets/import"
IMPORT = IMPORTS + "/{failed_import.pk}"
UPLOAD = "/pipelines/ventes/nodes/tarifs/upload/"
NOBODY = frozenset()


def arrange(world):
    world.picked_folder = Folder.objects.create(name="grilles", kind="local", settings={"path": "grilles"})
    world.picked_folder.pipelines.add(world.pipeline)
    world.node_of_several = grossiste.place(world.pipeline, grossiste.release(samples=grossiste.FIRST))
    world.restricted_node = comptoir.place(world.pipeline, "comptoir")
    world.writers_import = Import.objects.get(pk=world.writer.hand_in(b"", "stock.csv")["id"])


def a_file(world):
    return {"file": SimpleUploadedFile("stock.csv", b"not a file that the node accepts")}


ROUTES = [
    Route("GET", f"{NODES}/", STAFF),
    Route("GET", f"{NODES}/add/", STAFF),
    Route("GET", f"{NODE}/", STAFF),  # only redirects
    Route("GET", f"{NODE}/change/", EDITORS),
    Route("POST", f"{NODE}/change/", EDITORS),
    Route("GET", f"{NODE}/history/", EDITORS),
    Route("GET", f"{NODE}/delete/", EDITORS),
    Route("POST", f"{NODE}/delete/", EDITORS, {"post": "yes"}),
    Route("POST", f"{NODE}/import/", EDITORS, a_file),
    Route("POST", NODE + "/imports/{failed_import.pk}/retry/", EDITORS),
    Route("POST", f"{NODE}/retry-update/", EDITORS),
    Route("POST", f"{NODE}/allow-package/", ADMINS),
    Route("POST", f"{NODE}/check/", EDITORS),
    Route("GET", NODE + "/folders/{picked_folder.pk}/", EDITORS),
    Route("POST", f"{NODE}/versions/0/make-current/", EDITORS),
    Route("POST", f"{NODE}/versions/1/decline/", EDITORS),
    Route("POST", f"{NODE}/versions/1/schedule/", EDITORS),
    Route("POST", f"{NODE}/versions/1/withdraw/", EDITORS),
    Route("GET", f"{NODE}/versions/0/file/", ADMINS),
    Route("GET", f"{NODE}/versions/1/file/", EDITORS),
    Route("GET", f"{SEVERAL}/versions/1/files/remises/", ADMINS),  # a sample
    Route("POST", f"{SEVERAL}/versions/1/files/remises/use/", EDITORS),
    Route("GET", f"{SEVERAL}/files/remises/", EDITORS),
    Route("POST", f"{SEVERAL}/files/remises/", EDITORS),
    Route("GET", SEVERAL + "/files/remises/folders/{picked_folder.pk}/", EDITORS),
    Route("GET", NODES + "/{restricted_node.pk}/audiences/", EDITORS),
    Route("POST", NODES + "/{restricted_node.pk}/audiences/", EDITORS),
    Route("GET", f"{NODE}/data/", EDITORS),
    Route("GET", f"{NODE}/changes/", EDITORS),
    Route("GET", f"{NODE}/answers/", EDITORS),
    Route("GET", f"{NODE}/try/", EDITORS),
    Route("GET", f"{NODES}/try/ventes/price/", EDITORS),
    Route("POST", f"{NODES}/try/ventes/price/", EDITORS),
    Route("GET", f"{IMPORTS}/", STAFF),
    Route("GET", f"{IMPORTS}/add/", NOBODY),
    Route("GET", f"{IMPORT}/", STAFF),  # only redirects
    Route("GET", f"{IMPORT}/change/", EDITORS),
    Route("GET", f"{IMPORT}/history/", EDITORS),
    Route("POST", f"{IMPORT}/delete/", NOBODY, {"post": "yes"}),
    # A member who may not write is told why, and their file is logged as refused.
    Route("GET", UPLOAD, MEMBERS),
    Route("POST", UPLOAD, MEMBERS, a_file),
    Route("GET", UPLOAD + "{writers_import.pk}/", WRITERS),
    Route("GET", UPLOAD + "{writers_import.pk}/errors/", WRITERS),
    Route("GET", UPLOAD + "{failed_import.pk}/", EDITORS),
    Route("GET", UPLOAD + "{failed_import.pk}/errors/", EDITORS),
]
