"""A real folder of each kind, with `kind`, `settings` (secrets included), `put(name, content)` and `delete(name)`.

Import the fixtures into a conftest.py. `remote` runs a test once on each kind.
"""

import os
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from tests.support.graph import Graph
from tests.support.s3 import KEYS, S3Server

FOLDER = "Grilles d'été #1"


class LocalFolder:
    kind = "local"

    def __init__(self, root):
        self.root, self.path = root, root / FOLDER
        self.path.mkdir(parents=True)
        self.settings = {"path": str(self.path)}

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)
        finished = time.time() - 2  # or each reading would wait to see whether more is coming
        os.utime(self.path / name, (finished, finished))

    def delete(self, name):
        (self.path / name).unlink()


class S3Folder:
    kind = "s3"

    def __init__(self, server):
        self.client, self.bucket = server.client, server.new_bucket()
        self.settings = {"bucket": self.bucket, "prefix": FOLDER, "endpoint_url": server.url, **KEYS}

    def put(self, name, content):
        self.client.put_object(Bucket=self.bucket, Key=f"{FOLDER}/{name}", Body=content)

    def delete(self, name):
        self.client.delete_object(Bucket=self.bucket, Key=f"{FOLDER}/{name}")


class SharePointFolder:
    kind = "sharepoint"

    def __init__(self, graph):
        self.graph = graph
        graph.folders.add(FOLDER)
        self.settings = {
            "url": graph.url(graph.library, FOLDER),
            "tenant_id": graph.tenant_id,
            "client_id": graph.client_id,
            "client_secret": graph.client_secret,
        }

    def put(self, name, content):
        self.graph.put(f"{FOLDER}/{name}", content)

    def delete(self, name):
        del self.graph.files[f"{FOLDER}/{name}"]


class Listener:
    """Accepts connections and sends `opening`, then `drip` again and again. With neither, it never answers."""

    def __init__(self, opening=b"", drip=b""):
        self.opening, self.drip = opening, drip
        self.connections = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._closed = threading.Event()
        self.port = self._socket.getsockname()[1]
        # As a folder, it is an S3 server.
        self.kind, self.settings = "s3", {"bucket": "prices", "endpoint_url": f"http://127.0.0.1:{self.port}", **KEYS}

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closed.set()
        for connection in [self._socket, *self.connections]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                self.connections.append(connection)
                threading.Thread(target=self._answer, args=(connection,), daemon=True).start()

    def _answer(self, connection):
        with suppress(OSError):
            connection.recv(65536)
            connection.sendall(self.opening)
            while self.drip and not self._closed.wait(0.02):
                connection.sendall(self.drip)


def backend_of(folder, **changes):
    from apps.folders.backends import get_backend

    return get_backend(folder.kind, {**folder.settings, **changes})


def names_in(folder, **changes):
    return [file.path for file in backend_of(folder, **changes).list_files()]


def read(folder, name, *, tag="", max_bytes=10_000_000):
    into = BytesIO()
    backend_of(folder).fetch(name, into, tag=tag, max_bytes=max_bytes)
    return into.getvalue()


def certificate_pair():
    """A self-signed certificate, and the two settings that hold it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key, name, now = rsa.generate_private_key(65537, 2048), x509.Name.from_rfc4514_string("CN=HNS"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    certificate, pem = builder.sign(key, hashes.SHA256()), serialization.Encoding.PEM
    private_key = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate, {"certificate": certificate.public_bytes(pem).decode(), "private_key": private_key.decode()}


@pytest.fixture
def local_folder(tmp_path, settings):
    settings.HNS_LOCAL_FOLDERS = [tmp_path / "shares"]
    return LocalFolder(tmp_path / "shares")


@pytest.fixture(scope="session")
def s3_server():
    with S3Server() as server:
        yield server


@pytest.fixture
def s3_folder(s3_server):
    return S3Folder(s3_server)


@pytest.fixture
def sharepoint_folder():
    with Graph() as graph:
        yield SharePointFolder(graph)


@pytest.fixture(params=["local", "s3", "sharepoint"])
def remote(request):
    return request.getfixturevalue(f"{request.param}_folder")


@pytest.fixture
def silent_folder():
    with Listener() as listener:
        yield listener
