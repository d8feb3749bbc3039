"""An assistant that is a web page of another origin, and signs people in within a popup."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.browser import screenshot, sign_in
from tests.support.oauth import VERIFIER, Assistant, register
from tests.support.openid import Provider, serving

PAGE = b"""<!doctype html><script>
const code = new URLSearchParams(location.search).get("code");
if (code) opener.postMessage(code);
window.received = new Promise((resolve) => addEventListener("message", (event) => resolve(event.data)));
</script>"""
LIST_TOOLS = """async ([server, form]) => {
    const body = new URLSearchParams({...form, code: await received});
    const tokens = await (await fetch(`${server}/oauth/token`, {method: "POST", body})).json();
    const answer = await fetch(`${server}/mcp`, {
        method: "POST",
        headers: {Authorization: `Bearer ${tokens.access_token}`, "Content-Type": "application/json"},
        body: JSON.stringify({jsonrpc: "2.0", id: 1, method: "tools/list"}),
    });
    return (await answer.json()).result.tools.map((tool) => tool.name);
}"""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *arguments):
        pass


def with_a_password(popup):
    popup.get_by_text("I have an HNS password").click()
    sign_in(popup, "member", "a slip of the finger")
    sign_in(popup, "member")


def with_the_company_account(popup):
    popup.get_by_role("button", name="Sign in with your company account").click()


@pytest.mark.parametrize("signing_in", [with_a_password, with_the_company_account])
def test_the_popup_keeps_its_opener_all_the_way(server, pipeline, member, visit, settings, signing_in):
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Page)) as site, serving(Provider()) as provider:
        provider.configure(settings)
        provider.claims = {"sub": "42", "preferred_username": "lea", "groups": ["Ventes"]}
        origin = f"http://127.0.0.1:{site.server_port}"
        settings.HNS_MCP_ORIGINS = [origin]
        client_id = register(redirect_uris=[f"{origin}/"]).json()["client_id"]
        address = server + Assistant(client_id).address(redirect_uri=f"{origin}/", resource=f"{server}/mcp")
        page = visit(origin)

        with page.expect_popup() as opening:
            page.evaluate("(address) => { window.popup = open(address, '', 'width=480,height=700') }", address)
        popup = opening.value
        signing_in(popup)
        popup.get_by_role("button", name="Allow").wait_for()
        popup.get_by_role("button", name="Français").click()
        popup.get_by_role("button", name="Autoriser").wait_for()
        screenshot(popup, "consent-popup")
        assert not page.evaluate("popup.closed")
        popup.get_by_role("button", name="Autoriser").click()

        form = {"grant_type": "authorization_code", "client_id": client_id, "code_verifier": VERIFIER}
        assert page.evaluate(LIST_TOOLS, [server, form | {"redirect_uri": f"{origin}/"}]) == ["ventes__data_status"]


def test_every_other_page_stays_apart_from_whatever_opened_it(admin):
    assert {admin.pages.get(path)["Cross-Origin-Opener-Policy"] for path in ("/keys/", "/admin/")} == {"same-origin"}
