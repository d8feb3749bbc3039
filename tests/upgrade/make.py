"""Make the archives of a release, by using it as a small company would:

    .venv/bin/python -m tests.upgrade.make PATH/TO/THE/RELEASE/.venv/bin/hns

It writes tests/upgrade/<release>/, which the test then opens with every later code:

    installation.zip    HNS_HOME, once stopped
    backup.zip          what `hns backup` wrote
    record.json         people's keys, tokens and cookies, and what the release answered

Add to this script what a new release can store. Never make an earlier release's archives again.
"""

import json
import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()  # the stand-ins' modules need it

from tests.support import models, oauth, scenarios, tarifs  # noqa: E402
from tests.support.installation import PASSWORD  # noqa: E402
from tests.support.services import SIGNING_SECRET  # noqa: E402
from tests.support.waiting import eventually  # noqa: E402
from tests.upgrade import company  # noqa: E402
from tests.upgrade.company import PUBLIC_URL, PURCHASES, SALES, Visitor  # noqa: E402

# Run by the release. Sessions, tokens and links last for days, and these must serve for as long as the test does.
FOR_A_CENTURY = """
import re
from datetime import datetime, timedelta

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.contrib.sessions.models import Session
from django.utils import timezone
from oauth2_provider.models import AccessToken

from apps.accounts.models import User
from apps.accounts.passwords import invite
from apps.core.actors import SYSTEM

century = timedelta(days=36_500)
Session.objects.update(expire_date=timezone.now() + century)
AccessToken.objects.update(expires=timezone.now() + century)
PasswordResetTokenGenerator._now = lambda self: datetime.now() + century
for username in ("marc", "paul"):
    invitation = invite(actor=SYSTEM, user=User.objects.get(username=username))
    print(re.search("/password/[^/]+/[^/]+/", str(invitation))[0])
"""


class Company:
    """Emma edits `ventes` and Hugo `achats`. Marc is a writer of `ventes`; so was Paul, until he was deactivated."""

    def __init__(self, installation):
        self.installation = installation
        self.people = {"admin": {"key": installation.run("key", "admin").strip()}}
        self.admin = self.program_of("admin")

    def program_of(self, username):
        return Visitor(self.installation, self.people[username]["key"])

    def add_people(self):
        self.admin.post("teams/", name="Ventes")
        for username, teams in {"emma": [], "hugo": [], "marc": ["Ventes"], "paul": ["Ventes"]}.items():
            self.admin.post(
                "users/", username=username, email=f"{username}@example.com", teams=teams, password=PASSWORD
            )
            self.people[username] = {"key": self.admin.post("keys/", user=username, name="Portable")["key"]}
        for username in ("lea", "Lea"):
            self.admin.post("users/", username=username, email="lea@example.com", teams=["Ventes"], password=PASSWORD)
            self.people[username] = {"key": self.admin.post("keys/", user=username)["key"]}
        self.admin.post("pipelines/", slug="ventes", name="Ventes", teams=["Ventes"], editors=["emma"])
        self.admin.post("pipelines/", slug="achats", name="Achats", editors=["hugo"])
        self.emma, self.hugo, self.marc = map(self.program_of, ("emma", "hugo", "marc"))

        revoked = self.admin.post("keys/", user="marc", name="Perdue")
        self.admin.rest("DELETE", f"keys/{revoked['id']}/")
        bound = self.admin.post("keys/", user="marc", pipelines=["ventes"], arguments={"customer": "C-1"})
        self.people |= {"revoked": {"key": revoked["key"]}, "portal": {"key": bound["key"]}}

    def approve(self, name, version):
        path = f"packages/{name}/versions/{version}/"
        self.admin.post(f"{path}approve/", sha256=self.admin.get(path)["sha256"])

    def add_python_package(self):
        """An administrator's, which editors put on their own pipelines. Versions 1 and 2 are those of older code."""
        node = f"{SALES}/nodes/tarifs/"
        self.admin.upload("packages/", "tarifs.zip", tarifs.package("1.0.0"))
        self.approve("tarifs", "1.0.0")
        self.emma.post(f"{SALES}/nodes/", slug="tarifs", package="tarifs", writer_teams=["Ventes"], hold="never")
        files = [tarifs.csv(11), tarifs.csv(12.5), tarifs.BROKEN]
        outcomes = [self.marc.upload(f"{node}imports/", "tarifs.csv", file)["outcome"] for file in files]
        assert outcomes == ["imported", "imported", "failed"]
        self.admin.upload("packages/", "tarifs.zip", tarifs.package("1.1.0"))
        self.approve("tarifs", "1.1.0")
        eventually(lambda: self.emma.get(node)["package_version"] == "1.1.0")
        assert self.marc.upload(f"{node}imports/", "tarifs.xlsx", tarifs.xlsx(13))["version"] == 4
        self.admin.upload("packages/", "tarifs.zip", tarifs.package("1.2.0"))  # left to await approval

        self.hugo.post(f"{PURCHASES}/nodes/", slug="tarifs", package="tarifs", hold="always")
        held = self.hugo.upload(f"{PURCHASES}/nodes/tarifs/imports/", "tarifs.csv", tarifs.csv(9))
        assert held["outcome"] == "held"

    def add_generated_package(self):
        """Emma's own, shared just long enough for an administrator to put it on Hugo's pipeline. No file follows."""
        browser = Visitor(self.installation).sign_in("emma")
        file = ("catalogue.xlsx", company.catalogue(49.9))
        draft = browser.submit("/admin/packages/package/spreadsheet/", files={"file": file}).headers["Location"]
        assert browser.submit(f"{draft}tables/meubles/", **{"column-cout-who": "nobody"}).is_redirect
        assert browser.submit(draft, name="catalogue", version="").is_redirect
        self.approve("catalogue", "1.0.0")
        self.emma.post(f"{SALES}/nodes/", slug="catalogue", package="catalogue")
        self.admin.patch("packages/catalogue/", is_shared=True)
        self.admin.post(f"{PURCHASES}/nodes/", slug="catalogue", package="catalogue")
        self.admin.patch("packages/catalogue/", is_shared=False)

    def follow_a_folder(self):
        company.put_in_folder(self.installation, tarifs.csv(20))
        self.admin.post("folders/", name="Dépôt", kind="local", settings={"path": "depot"}, pipelines=["ventes"])
        source = {"folder": "Dépôt", "source_file": "tarifs.csv"}
        self.emma.post(f"{SALES}/nodes/", slug="depot", package="tarifs", prefix="depot", **source)
        self.emma.post(f"{SALES}/nodes/depot/check/")
        assert self.marc.call("depot_price", sku="A1")["result"] == {"total": "20.00"}

    def add_webhooks(self, hotel):
        secrets = {"auth": "bearer", "secret": company.CRM_TOKEN, "signing_secret": SIGNING_SECRET}
        self.admin.post(
            "connections/", name="crm", kind="api", url=hotel.url, networks="127.0.0.1", pipelines=["ventes"], **secrets
        )
        self.emma.post(f"{SALES}/arguments/", name="customer", type="string", required=False)
        tools = {name: [{"name": each, "place": "body"} for each in names] for name, names in scenarios.TOOLS.items()}
        tools["notify"] = [
            {"name": "text", "place": "body"},
            {"name": "tenant", "place": "body", "source": "fixed", "value": company.TENANT, "secret": True},
            {"name": "customer", "place": "body", "source": "argument", "argument": "customer", "required": False},
        ]
        for name, parameters in tools.items():
            tool = {"name": name, "description": f"The hotel's {name}.", "path": f"/{name}", "parameters": parameters}
            self.emma.post(
                f"{SALES}/outside-tools/", kind="webhook", connection="crm", is_public=name == "notify", **tool
            )

    def add_agent(self, model):
        self.admin.post("providers/", name="local", kind="openai", base_url=model.url, api_key=models.KEY)
        agent = {"name": "Vendeur", "instructions": "Vends.", "mode": "model", "provider": "local", "model": "any"}
        self.emma.post(f"{SALES}/agents/", **agent)

    def converse(self):
        """Jobs 1 to 3: a conversation that is kept, one deleted over REST, and one written and deleted in the chat."""
        for message in ("Le prix de B2 ?", "Entre nous, le prix de C3 ?"):
            conversation = self.marc.post(f"{SALES}/conversations/")["id"]
            job = self.marc.post(f"{SALES}/jobs/", message=message, conversation=conversation)
            assert job["status"] == "succeeded", job
        self.marc.rest("DELETE", f"{SALES}/conversations/{conversation}/")

        browser = Visitor(self.installation).sign_in("marc")
        page = browser.submit("/pipelines/ventes/chat/", message="En secret, le prix de A1 ?").headers["Location"]
        eventually(lambda: self.emma.get(f"{SALES}/jobs/3/")["status"] == "succeeded")
        assert browser.http.post(
            f"{page}delete/", headers={"X-CSRFToken": browser.http.cookies["hns_csrf"]}
        ).is_redirect

    def ask_a_sub_pipeline(self, model):
        """Job 4 holds the answer of job 5, which is of a pipeline that Emma has no right to."""
        self.admin.post(f"{SALES}/sub-pipelines/", name="achats", target="achats", description="Purchase prices.")
        model.script(models.calls("achats", message="Bonjour"), models.says("Purchasing has answered."))
        job = self.admin.post(f"{SALES}/jobs/", message="Demande aux achats.")
        assert [step["outcome"] for step in job["trace"] if step["kind"] == "tool"] == ["succeeded"], job

    def start_a_scenario(self):
        """It has quoted a price, and waits for an approval to book at that price."""
        book = scenarios.book(manual_review=True, inputs={"guest": "input.guest", "total": "steps.quote.total"})
        job = scenarios.job("main", scenarios.quote(), book, scenarios.mail(), compensations=[scenarios.cancel()])
        draft = self.emma.post(f"{SALES}/scenario-drafts/", source=json.dumps(scenarios.document(job)))
        self.emma.post(f"{SALES}/scenario-drafts/{draft['id']}/release/", sha256=draft["dry_run"]["sha256"])
        assert self.marc.post(f"{SALES}/scenarios/stay/runs/", input={"guest": "Ada"})["status"] == "waiting"

    def let_in(self, username):
        """Give the person a session, and an assistant that is connected through OAuth."""
        browser = Visitor(self.installation).sign_in(username)
        metadata = {"client_name": "Assistant", "redirect_uris": [oauth.CALLBACK], "token_endpoint_auth_method": "none"}
        client_id = browser.http.post("/oauth/register", json=metadata).json()["client_id"]
        client = {"client_id": client_id, "redirect_uri": oauth.CALLBACK}
        challenge = {"code_challenge": oauth.s256(oauth.VERIFIER), "code_challenge_method": "S256"}
        query = urlencode({"response_type": "code", "resource": f"{PUBLIC_URL}/mcp/ventes"} | client | challenge)
        code = oauth.query_of(browser.submit(f"/oauth/authorize?{query}", allow="").headers["Location"])["code"]
        tokens = browser.token(grant_type="authorization_code", code=code, code_verifier=oauth.VERIFIER, **client)
        self.people[username] |= {
            "session": browser.http.cookies["hns_session"],
            "client_id": client_id,
            "access_token": tokens["access_token"],
            "refresh_token": tokens["refresh_token"],
        }

    def hand_out_ways_in(self):
        for username in ("marc", "paul"):
            self.let_in(username)
        links = self.installation.run("manage", "shell", "--no-imports", "-c", FOR_A_CENTURY).split()
        for username, link in zip(("marc", "paul"), links, strict=True):
            self.people[username]["password_link"] = link
        self.admin.patch("users/paul/", is_active=False)

    def answers(self):
        asked = [{"as": who, "request": request, "body": body} for who, request, body in questions()]
        return [question | {"answer": self.program_of(question["as"]).ask(question)} for question in asked]


def questions():
    """Who asks what, with which body. None of them may change the answer to another."""
    for path in ("users", "teams", "keys", "pipelines", "packages", "folders", "connections", "providers"):
        yield "admin", f"GET {path}/", None
    for package in ("tarifs", "catalogue"):
        yield "admin", f"GET packages/{package}/versions/", None
    for path in ("agents", "outside-tools", "arguments", "scenarios", "scenarios/stay/versions/1", "runs/1", "reviews"):
        yield "emma", f"GET {SALES}/{path}/", None
    for editor, pipeline, nodes in [("emma", SALES, "tarifs catalogue depot"), ("hugo", PURCHASES, "tarifs catalogue")]:
        for node in nodes.split():
            for path in ("", "versions/", "imports/"):
                yield editor, f"GET {pipeline}/nodes/{node}/{path}", None
    for path in ("versions/1/file/", "versions/4/changes/?since=1"):
        yield "emma", f"GET {SALES}/nodes/tarifs/{path}", None
    for path in ("conversations", "jobs/1", "tools"):
        yield "marc", f"GET {SALES}/{path}/", None
    for who, job in [("emma", 2), ("emma", 3), ("emma", 4), ("admin", 4)]:
        yield who, f"GET {SALES}/jobs/{job}/", None
    price = {"arguments": {"sku": "A1", "quantity": 3}}
    for who, pipeline in [("marc", SALES), ("hugo", PURCHASES)]:
        yield who, f"POST {pipeline}/tools/price/", price
    yield "marc", f"POST {SALES}/tools/depot_price/", price
    yield "marc", f"POST {SALES}/tools/search_meubles/", {"arguments": {}}
    yield "marc", f"POST {SALES}/tools/get_meubles/", {"arguments": {"reference": "M1"}}
    yield "marc", "MCP tools/call", {"name": "price", **price}
    for who in ("lea", "Lea", "portal", "revoked", "paul", "hugo"):
        yield who, f"POST {SALES}/tools/references/", {"arguments": {}}


def pack(home, target):
    with closing(sqlite3.connect(home / "hns.sqlite3")) as database:
        database.execute("vacuum")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(home.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(home))


def require_no_path(target, paths):
    contents = {"record.json": (target / "record.json").read_bytes()}
    for path in target.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            contents |= {f"{path.name}/{name}": archive.read(name) for name in archive.namelist()}
    found = [(name, path) for name, content in contents.items() for path in paths if f"{path}/".encode() in content]
    assert not found, f"Paths of this machine: {found}"


def make(program, scratch):
    installation = company.installation_in(scratch, program=str(program))
    target = Path(__file__).with_name(installation.run("--version").strip())
    if target.exists():
        sys.exit(f"{target} exists already.")
    with models.ModelServer() as model, scenarios.Hotel() as hotel, installation:
        made = Company(installation.start())
        made.add_people()
        made.add_python_package()
        made.add_generated_package()
        made.follow_a_folder()
        made.add_webhooks(hotel)
        made.add_agent(model)
        made.converse()
        made.ask_a_sub_pipeline(model)
        made.start_a_scenario()
        made.hand_out_ways_in()
        record = {"model_url": model.url, "hotel_url": hotel.url, "people": made.people, "questions": made.answers()}
    target.mkdir()
    (target / "record.json").write_text(json.dumps(record, ensure_ascii=False, indent=1) + "\n")
    installation.run("backup", target / "backup.zip")
    pack(installation.home, target / "installation.zip")
    require_no_path(target, [scratch.parent, program.parents[2], Path(sys.base_prefix, "lib")])
    print(f"Wrote {target}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(sys.argv[1]).absolute(), Path(folder))
