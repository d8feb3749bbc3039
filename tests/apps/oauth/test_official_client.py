import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from http.server import ThreadingHTTPServer

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from oauth2_provider.models import AccessToken
from playwright.sync_api import expect

from apps.core import revision
from apps.core.actors import SYSTEM
from apps.pipelines.services import create_pipeline
from tests.support.bearers import call_at, http, later, mcp, rest
from tests.support.browser import screenshot, sign_in
from tests.support.oauth import query_of
from tests.support.openid import JsonHandler, serving
from tests.support.pages import form_of


class Callback(JsonHandler):
    def do_GET(self):  # noqa: N802
        if "code" in self.path:
            self.server.answer.set_result(AuthorizationCodeResult(**query_of(self.path)))
        self.answer({})


class Agent:
    """The official client, given nothing but the address. It is its own token storage."""

    tokens = information = None

    def __init__(self, url, listener):
        self.url, self.listener = url, listener
        self.opens, listener.answer = Future(), Future()

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.information

    async def set_client_info(self, information):
        self.information = information

    async def price(self, tool="price"):
        async def open_browser(address):
            self.opens.set_result(address)

        async def wait_for_code():
            return await asyncio.wait_for(asyncio.wrap_future(self.listener.answer), 60)

        callback = f"http://127.0.0.1:{self.listener.server_port}/callback"
        metadata = OAuthClientMetadata(client_name="Official client", redirect_uris=[callback])
        auth = OAuthClientProvider(self.url, metadata, self, open_browser, wait_for_code)
        async with (
            httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as client_http,
            Client(streamable_http_client(self.url, http_client=client_http)) as client,
        ):
            return (await client.call_tool(tool, {"sku": "A1"})).structured_content["result"]["total"]


def test_the_official_client_connects_through_sign_in_and_consent_until_i_disconnect_it(
    server, node, admin, member, sales, visit
):
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Callback)) as listener, ThreadPoolExecutor(1) as thread:
        agent = Agent(f"{server}/mcp/ventes", listener)
        call = thread.submit(asyncio.run, agent.price())

        page = visit(agent.opens.result(60))
        sign_in(page, "member")
        expect(page.get_by_role("heading", level=1)).to_have_text("Let “Official client” use Ventes?")
        screenshot(page, "consent")
        page.get_by_role("button", name="Allow").click()
        assert call.result(60) == member.price()

        first = agent.tokens.access_token
        with later(hours=2):
            assert thread.submit(asyncio.run, agent.price()).result(60) == member.price()

    token = agent.tokens.access_token
    assert token != first
    assert (mcp(server, token).status_code, mcp(server, token, "achats").status_code) == (200, 401)
    assert rest(token).get("/api/pipelines/ventes/").status_code == 401

    admin.patch("users/member/", teams=[])
    assert mcp(server, token).status_code == 404
    admin.patch("users/member/", teams=["Ventes"])
    assert mcp(server, token).status_code == 200

    # No such token can be asked for, so it is made from this one.
    for resource, status in (([], 401), ([agent.url], 200)):
        with revision.changing():
            AccessToken.objects.update(resource=resource)
        assert mcp(server, token).status_code == status

    page.goto("/keys/")
    page.get_by_role("button", name="Disconnect Official client").click()
    expect(page.get_by_text("Official client is disconnected.")).to_be_visible()
    assert mcp(server, token).status_code == 401


def test_with_one_consent_the_official_client_calls_two_pipelines(server, purchases, admin, member):
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Callback)) as listener, ThreadPoolExecutor(1) as thread:
        agent = Agent(f"{server}/mcp", listener)
        call = thread.submit(asyncio.run, agent.price("ventes__price"))

        http().get(form_of(member.pages.get(agent.opens.result(60)), "allow").send(allow="").url)

        assert call.result(60) == "10.00"
        assert thread.submit(asyncio.run, agent.price("achats__price")).result(60) == "6.00"

    admin.patch("users/member/", teams=["Ventes"])
    assert call_at(agent.url, agent.tokens.access_token, "achats__price", {"sku": "A1"})["code"] == -32602
    assert not call_at(agent.url, agent.tokens.access_token, "ventes__price", {"sku": "A1"})["isError"]
