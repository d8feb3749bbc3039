import io
import json

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.connectors.arguments import declare_argument
from apps.connectors.definitions import record_definitions
from apps.connectors.models import Activity
from apps.connectors.services.catalogue import import_connector
from apps.connectors.services.connections import declare_connection
from apps.connectors.services.tools import add_tool
from apps.connectors.services.upstream import pin_tool
from apps.core.actors import SYSTEM
from tests.roles.table import ADMINS, EDITORS, MEMBERS, SIGNED_IN, STAFF, Route

DOCUMENT = json.dumps({"openapi": "3.1.0", "info": {"title": "Stock"}, "paths": {"/items": {"get": {}}}}).encode()

CONNECTIONS = "/admin/connectors/connection"
SERVER = CONNECTIONS + "/{mcp_server.pk}"
UPSTREAM = SERVER + "/tools/{upstream_tool.pk}"
CONNECTORS = "/admin/connectors/connector"
CONNECTOR = CONNECTORS + "/{connector.pk}"
TOOLS = "/admin/connectors/outsidetool"
TOOL = TOOLS + "/{outside_tool.pk}"
OF_PIPELINE = TOOLS + "/pipelines/{pipeline.pk}"
ARGUMENTS = "/admin/connectors/argument"
ARGUMENT = ARGUMENTS + "/{launch_argument.pk}"
PIPELINE = "/api/pipelines/ventes"


def arrange(world):
    # The address is the test's own server, and no network is allowed: the guard stops each request before it leaves.
    shared = {"actor": SYSTEM, "url": world.server, "pipelines": [world.pipeline]}
    api = declare_connection(name="stock", **shared)
    world.mcp_server = declare_connection(name="desk", kind="mcp", **shared)
    record_definitions(world.mcp_server, {"lookup": {"name": "lookup", "inputSchema": {"type": "object"}}})
    world.upstream_tool = world.mcp_server.upstream_tools.get()
    pin_tool(actor=SYSTEM, tool=world.upstream_tool, sha256=world.upstream_tool.sha256)
    world.connector = import_connector(actor=SYSTEM, file=io.BytesIO(DOCUMENT))
    world.activity = Activity.objects.get(connector=world.connector)
    world.launch_argument = declare_argument(actor=SYSTEM, pipeline=world.pipeline, name="region")
    world.outside_tool = add_tool(
        actor=SYSTEM, pipeline=world.pipeline, kind="api", name="stock_level", description="Stock.", connection=api
    )


def a_document(world):
    return {"file": SimpleUploadedFile("stock.json", DOCUMENT)}


def the_definition(world):
    return {"sha256": world.upstream_tool.sha256}


def an_argument(world):
    return {"pipeline": world.pipeline.pk, "name": "shop", "type": "string"}


ROUTES = [
    Route("GET", f"{CONNECTIONS}/", STAFF),
    Route("GET", f"{CONNECTIONS}/add/", ADMINS),
    Route("POST", f"{CONNECTIONS}/add/", ADMINS),
    Route("GET", f"{SERVER}/", STAFF),  # only redirects
    Route("GET", f"{SERVER}/change/", EDITORS),
    Route("POST", f"{SERVER}/change/", ADMINS),
    Route("GET", f"{SERVER}/history/", EDITORS),
    Route("POST", f"{SERVER}/delete/", ADMINS, {"post": "yes"}),
    Route("GET", f"{SERVER}/tools/", ADMINS),
    Route("POST", f"{SERVER}/tools/", ADMINS),
    Route("POST", f"{SERVER}/tools/refresh/", ADMINS),
    Route("POST", f"{UPSTREAM}/accept/", ADMINS, the_definition),
    Route("POST", f"{UPSTREAM}/try/", ADMINS),
    Route("GET", f"{CONNECTORS}/", STAFF),
    Route("POST", f"{CONNECTORS}/add/", ADMINS, a_document),
    Route("GET", f"{CONNECTOR}/", STAFF),
    Route("GET", f"{CONNECTOR}/change/", STAFF),
    Route("GET", f"{CONNECTOR}/history/", STAFF),
    Route("POST", f"{CONNECTOR}/delete/", ADMINS, {"post": "yes"}),
    Route("GET", f"{TOOLS}/", STAFF),
    Route("GET", f"{TOOLS}/add/", STAFF),
    Route("GET", f"{TOOL}/", STAFF),  # only redirects
    Route("GET", f"{TOOL}/change/", EDITORS),
    Route("POST", f"{TOOL}/change/", EDITORS),
    Route("GET", f"{TOOL}/history/", EDITORS),
    Route("POST", f"{TOOL}/delete/", EDITORS, {"post": "yes"}),
    Route("GET", f"{OF_PIPELINE}/", EDITORS),
    Route("GET", f"{OF_PIPELINE}/add/", EDITORS),
    Route("POST", f"{OF_PIPELINE}/add/webhook/", EDITORS),
    Route("GET", OF_PIPELINE + "/add/activity/?activity={activity.pk}", EDITORS),
    Route("GET", OF_PIPELINE + "/add/mcp/?upstream={upstream_tool.pk}", EDITORS),
    Route("GET", f"{OF_PIPELINE}/activities/", EDITORS),
    Route("POST", f"{OF_PIPELINE}/ask/", EDITORS, {"kind": "api"}),
    Route("GET", f"{ARGUMENTS}/", STAFF),
    Route("POST", f"{ARGUMENTS}/add/", STAFF, an_argument),  # another pipeline's editor is not offered this one
    Route("GET", f"{ARGUMENT}/", STAFF),  # only redirects
    Route("POST", f"{ARGUMENT}/change/", EDITORS, an_argument),
    Route("GET", f"{ARGUMENT}/history/", EDITORS),
    Route("POST", f"{ARGUMENT}/delete/", EDITORS, {"post": "yes"}),
    Route("GET", "/api/connections/", SIGNED_IN),
    Route("POST", "/api/connections/", ADMINS, {"name": "reader", "kind": "reader"}),
    Route("GET", "/api/connections/desk/", EDITORS),
    Route("PATCH", "/api/connections/desk/", ADMINS),
    Route("DELETE", "/api/connections/desk/", ADMINS),
    Route("POST", "/api/connections/desk/test/", ADMINS),
    Route("GET", "/api/connections/desk/tools/", EDITORS),
    Route("POST", "/api/connections/desk/tools/lookup/tick/", ADMINS, the_definition),
    Route("POST", "/api/connections/desk/tools/lookup/untick/", ADMINS),
    Route("POST", "/api/connections/desk/tools/lookup/test/", ADMINS),
    Route("GET", "/api/connectors/", STAFF),
    Route("POST", "/api/connectors/", ADMINS, a_document),
    Route("GET", "/api/connectors/Stock/", STAFF),
    Route("DELETE", "/api/connectors/Stock/", ADMINS),
    Route("GET", "/api/activities/", STAFF),
    Route("GET", f"{PIPELINE}/arguments/", MEMBERS),
    Route("POST", f"{PIPELINE}/arguments/", EDITORS, {"name": "shop"}),
    Route("PATCH", f"{PIPELINE}/arguments/region/", EDITORS),
    Route("DELETE", f"{PIPELINE}/arguments/region/", EDITORS),
    Route("POST", f"{PIPELINE}/connection-requests/", EDITORS),
    Route("GET", f"{PIPELINE}/outside-tools/", EDITORS),
    Route("POST", f"{PIPELINE}/outside-tools/", EDITORS, {"kind": "api"}),
    Route("GET", f"{PIPELINE}/outside-tools/stock_level/", EDITORS),
    Route("PATCH", f"{PIPELINE}/outside-tools/stock_level/", EDITORS),
    Route("DELETE", f"{PIPELINE}/outside-tools/stock_level/", EDITORS),
    Route("POST", f"{PIPELINE}/outside-tools/stock_level/fetch-fields/", EDITORS),
]
