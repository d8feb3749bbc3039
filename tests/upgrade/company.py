"""What the script that makes a release's archives shares with the test that opens them: the company, and its doors."""

import io

import httpx2
from bs4 import BeautifulSoup
from openpyxl import Workbook

from tests.support.installation import PASSWORD, PATIENCE_SECONDS, Installation

# OAuth tokens are bound to the public address. With one that is only ever a Host header, any port will do.
HOST = "hns.example"
PUBLIC_URL = f"http://{HOST}"

SALES, PURCHASES = "pipelines/ventes", "pipelines/achats"
CRM_TOKEN, TENANT = "crm-token-0123456789", "tenant-9876543210"
WAIT = {"wait": 200}


def installation_in(folder, **options):
    # The hourly clean-up would otherwise remove the logs once the archives are old enough.
    logs = ("CALLS", "CHECKS", "IMPORTS", "JOBS", "RUNS", "NOTIFICATIONS")
    return Installation(
        folder,
        HNS_PUBLIC_URL=PUBLIC_URL,
        HNS_LOCAL_FOLDERS=str(folder / "shares"),
        HNS_ALLOWED_NETWORKS="127.0.0.1",
        **{f"HNS_KEEP_{log}_DAYS": "0" for log in logs},
        **options,
    )


def put_in_folder(installation, content):
    """Save the file that the node `depot` follows."""
    path = installation.folder / "shares/depot/tarifs.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def catalogue(chair_price):
    """The workbook of the generated package, which leaves the costs out."""
    book, content = Workbook(), io.BytesIO()
    book.active.title = "Meubles"
    book.active.append(["Référence", "Désignation", "Prix HT", "Coût"])
    for row in [("M1", "Chaise", chair_price, 21.37), ("M2", "Table", 189.5, 96.11), ("M3", "Étagère", 74, 33.58)]:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


class Visitor:
    """A program with a key or a token, or a browser with its cookies. It follows no redirection by itself."""

    def __init__(self, installation, bearer=None):
        self.http = httpx2.Client(
            base_url=installation.url,
            headers={"Host": HOST} | ({"Authorization": f"Bearer {bearer}"} if bearer else {}),
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,
        )

    def rest(self, method, path, **options):
        response = self.http.request(method, f"/api/{path}", **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.rest("GET", path)

    def post(self, path, /, **body):
        return self.rest("POST", path, json=body, params=WAIT)

    def patch(self, path, /, **body):
        return self.rest("PATCH", path, json=body)

    def upload(self, path, name, content):
        return self.rest("POST", path, files={"file": (name, content)}, params=WAIT)

    def call(self, tool, pipeline=SALES, /, **arguments):
        return self.post(f"{pipeline}/tools/{tool}/", arguments=arguments)

    def mcp(self, method, parameters):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        return self.http.post("/mcp/ventes", json=message, headers=headers)

    def ask(self, question):
        """The status and body that answer "GET path", "POST path" or "MCP method", with its `body` if it has one."""
        method, target = question["request"].split()[:2]
        if method == "MCP":
            response = self.mcp(target, question["body"])
        else:
            response = self.http.request(method, f"/api/{target}", json=question["body"])
        is_json = response.headers["Content-Type"] == "application/json"
        return {"status": response.status_code, "body": response.json() if is_json else response.content.hex()}

    def submit(self, path, *, files=None, **changes):
        """Open a page, and send its form as it is filled in, but for `changes`. None unticks a box."""
        page = self.http.get(path)
        assert page.status_code == 200, page.text
        form = BeautifulSoup(page.text, "html.parser").select_one("main form")
        values = {
            field["name"]: field.get("value", "on" if field.has_attr("checked") else "")
            for field in form.select("input[name]:not([type=checkbox], [type=file]), input[checked]")
        }
        values |= {option.parent["name"]: option["value"] for option in form.select("option[selected]")}
        values |= {field["name"]: field.text for field in form.select("textarea")}
        values = {name: value for name, value in (values | changes).items() if value is not None}
        return self.http.post(path, data=values, files=files)

    def sign_in(self, username):
        self.submit("/sign-in/", username=username, password=PASSWORD)
        return self

    def with_session(self, cookie):
        self.http.cookies.set("hns_session", cookie)
        return self

    @property
    def is_signed_in(self):
        return self.http.get("/password/").status_code == 200

    def can_choose_a_password(self, link):
        page = self.http.get(link)
        if page.is_redirect:
            page = self.http.get(page.headers["Location"].removeprefix(PUBLIC_URL))
        return 'name="new_password1"' in page.text

    def token(self, **form):
        return self.http.post("/oauth/token", data=form).json()
