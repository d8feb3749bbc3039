"""An OpenID Connect provider on loopback, which signs in whoever `claims` describes without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID, CLIENT_SECRET = "hns", "the provider's secret"


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def s256(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


class JsonHandler(BaseHTTPRequestHandler):
    def answer(self, body, status=200, **headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Provider(ThreadingHTTPServer):
    """With `claims` set to None it denies the sign-in, and with `is_down` it answers 503."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.claims, self.is_down, self.requests = None, False, {}

    def configure(self, settings):
        settings.HNS_OIDC_ISSUER = self.issuer
        settings.HNS_OIDC_CLIENT_ID, settings.HNS_OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET


class Handler(JsonHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if provider.is_down:
            return self.answer({}, 503)
        if address.path == "/.well-known/openid-configuration":
            paths = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
                "issuer": "",
            }
            return self.answer({name: provider.issuer + path for name, path in paths.items()})
        if address.path == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            return self.answer({"keys": [{**key, "kid": "1", "alg": "ES256"}]})
        asked, code = dict(parse_qsl(address.query)), secrets.token_urlsafe()
        provider.requests[code] = asked
        outcome = {"code": code} if provider.claims else {"error": "access_denied"}
        return self.answer(
            {}, 302, Location=f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
        )

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.requests.pop(form["code"])
        proofs = (form["client_id"], form["client_secret"], form["redirect_uri"], s256(form["code_verifier"]))
        if proofs != (CLIENT_ID, CLIENT_SECRET, asked["redirect_uri"], asked["code_challenge"]):
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "exp": int(time.time()) + 60, "nonce": asked["nonce"]}
        claims |= provider.claims
        id_token = jwt.encode(claims, provider.key, "ES256", headers={"kid": "1"})
        return self.answer({"access_token": secrets.token_urlsafe(), "token_type": "Bearer", "id_token": id_token})
