"""Testing a connection."""

import httpx2

from apps.connectors import replies, requests
from apps.connectors.errors import CallFailed
from apps.connectors.models import Connection
from apps.connectors.remote import SECONDS, Remote
from apps.connectors.services.upstream import refresh_tools
from apps.connectors.sources import web
from apps.connectors.threads import off_loop
from apps.core import audit, loop
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, Verdict, note
from apps.sandbox.config import MB

Kind = Connection.Kind


def test_connection(*, actor: Actor, connection: Connection) -> Verdict:
    """Make one request that changes nothing. For an MCP server, that is listing its tools."""
    actor.require_administrator()
    try:
        if connection.kind == Kind.READER:
            message = note("The web reader has no server of its own to test. Try its tool on a page.")
        elif connection.kind == Kind.MCP:
            count = refresh_tools(actor=actor, connection=connection)
            message = note("The connection works. Tools on the server: %(count)s.", count=count)
        elif connection.kind in (Kind.SEARXNG, Kind.BRAVE):
            message = loop.run(_test_search(Remote(connection)))
        else:
            path = connection.test_path or (connection.connector.test_path if connection.connector else "")
            message = loop.run(_test_page(Remote(connection), path))
        test = Verdict(True, message)
    except (CallFailed, Refused, replies.Unusable) as failure:
        test = Verdict(False, failure.reason)
    description = note("Connection tested: %(outcome)s", outcome=test.message)
    audit.record("connection.tested", actor=actor, subject=connection, description=description)
    return test


async def _test_page(remote: Remote, path: str) -> Note:
    request = httpx2.Request("GET", requests.join(remote.connection.url, path))
    try:
        await remote.send(request, seconds=SECONDS, max_bytes=MB, read_only=True)
    except CallFailed as failure:
        if path or failure.status not in (400, 404, 405):  # most APIs have no page at their base address
            raise
    if path:
        return note("The connection works.")
    return note("The server answers. To check the credentials as well, give a path to test.")


async def _test_search(remote: Remote) -> Note:
    request = web.search_request(remote.connection, "weather")
    try:
        reply = await remote.send(request, seconds=SECONDS, max_bytes=MB, read_only=True)
    except CallFailed as failure:
        if failure.status == 403 and remote.connection.kind == Kind.SEARXNG:
            hint = note("In SearXNG’s settings.yml, json must be among the formats under search.")
            raise CallFailed(Note.join([failure.reason, hint])) from None
        raise
    found = await off_loop(web.digest, reply, remote.new_redactor())
    return note("The connection works. Results of a trial search: %(count)s.", count=len(found["results"]))
