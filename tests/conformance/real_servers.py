"""SeaweedFS and Glewlwyd, on loopback: real servers of the protocols that other tests stand in for."""

import json
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import boto3
import httpx2
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.programs import free_port, require
from tests.support.s3 import KEYS
from tests.support.servers import Server


class RealServer(Server):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def stop(self):
        self.process.kill()
        self.process.wait(60)


class SeaweedFS(RealServer):
    """Unlike moto, it checks each request's signature."""

    def install(self):
        credentials = [{"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}]
        identity = {"name": "hns", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        keys = {f"aws_{name}": value for name, value in KEYS.items()}
        once = Config(retries={"total_max_attempts": 1})
        self.client = boto3.client("s3", endpoint_url=self.url, region_name="us-east-1", config=once, **keys)

    def start(self):
        ports = [
            f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        ports += [f"-s3.port={self.port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
        options = [
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-s3",
            "-s3.config=s3.json",
        ]
        sizes = ["-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=40"]
        self._start([require("weed"), "server", *options, *ports, *sizes])

    def answers(self):
        try:
            return bool(self.client.list_buckets())
        except (BotoCoreError, ClientError):
            return False

    def new_bucket(self):
        self.client.create_bucket(Bucket=(bucket := f"hns-{uuid.uuid4().hex}"))
        return bucket


class Glewlwyd(RealServer):
    """An OpenID Connect provider."""

    SCOPES = ["openid", "profile", "email"]

    def install(self):
        self._program = require("glewlwyd")
        root = Path(self._program).resolve().parents[1]
        with closing(sqlite3.connect(self.folder / "db")) as db:
            db.executescript((root / "share/dbconfig-common/data/glewlwyd/install/sqlite3").read_text())
        (self.folder / "none").mkdir()
        modules = {"user": "user", "client": "client", "user_auth_scheme": "scheme", "plugin": "plugin"}
        options = {
            "port": self.port,
            "bind_address": "127.0.0.1",
            "external_url": self.url,
            "login_url": "login.html",
            "api_prefix": "api",
            "log_mode": "console",
            "cookie_secure": 0,
            "admin_scope": "g_admin",
            "profile_scope": "g_profile",
            "hash_algorithm": "SHA512",
            "user_middleware_module_path": "none",
            **{f"{name}_module_path": str(root / "lib/glewlwyd" / folder) for name, folder in modules.items()},
        }
        lines = [f"{name}={json.dumps(value)}" for name, value in options.items()]
        (self.folder / "conf").write_text("\n".join([*lines, 'database={type="sqlite3"; path="db";}']))

    def start(self):
        self._start([self._program, "--config-file=conf"])

    def answers(self):
        try:
            return httpx2.get(f"{self.url}/config", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    def session_of(self, username, password):
        session = httpx2.Client(trust_env=False, timeout=60, verify=False)
        session.post(f"{self.url}/api/auth/", json={"username": username, "password": password}).raise_for_status()
        return session

    def set_up(self, *, client, user):
        """Gives the issuer. The user's `groups` go into the ID token."""
        key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
        plugin = {
            "iss": (issuer := f"{self.url}/api/oidc"),
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode(),
            "cert": key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo).decode(),
            **dict.fromkeys(["auth-type-code-enabled", "jwks-show", "pkce-allowed", "pkce-required"], True),
            **dict.fromkeys(["name-claim", "email-claim"], "mandatory"),
            "allowed-scope": self.SCOPES,
            "claims": [
                {"name": "groups", "user-property": "groups", "mandatory": True},
                {"name": "preferred_username", "user-property": "username", "mandatory": True},
            ],
        }
        # The account that its empty database comes with.
        with closing(self.session_of("admin", "password")) as admin:

            def send(method, path, body=None):
                answer = admin.request(method, f"{self.url}/api/{path}", json=body)
                assert answer.is_success, (path, answer.text, (self.folder / "log").read_text())
                return answer

            users = send("GET", "mod/user/database").json()
            users["parameters"]["data-format"]["groups"] = {"multiple": True, "read": True, "write": True}
            send("PUT", "mod/user/database", users)
            send("PUT", "mod/user/database/reset")
            for scope in self.SCOPES[1:]:
                send("POST", "scope/", {"name": scope, "password_required": True})
            send("POST", "mod/plugin/", {"module": "oidc", "name": "oidc", "parameters": plugin})
            methods = {
                "authorization_type": ["code"],
                "token_endpoint_auth_method": ["client_secret_basic", "client_secret_post"],
            }
            send("POST", "client/", {"confidential": True, "enabled": True, "scope": [], **methods, **client})
            send("POST", "user/", {"enabled": True, "scope": self.SCOPES, **user})
        return issuer
