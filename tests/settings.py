"""The real settings, on a throwaway HNS_HOME.

With TEST_DATABASE=postgresql, the suite runs on a server that it starts; with HNS_DATABASE_URL, on that one.
"""

import atexit
import gc
import os
import shutil
import tempfile

from tests.support.servers import PostgreSQL

gc.set_threshold(100_000)  # from the start: imports make many objects and little garbage

for name in [name for name in os.environ if name.startswith("HNS_") and name != "HNS_DATABASE_URL"]:
    del os.environ[name]
os.environ["HNS_HOME"] = tempfile.mkdtemp(prefix="hns-tests-")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
atexit.register(shutil.rmtree, os.environ["HNS_HOME"], ignore_errors=True)

# The processes of pytest-xdist inherit the address, and each makes its own database there.
if os.environ.get("TEST_DATABASE") == "postgresql" and "HNS_DATABASE_URL" not in os.environ:
    _server = PostgreSQL().__enter__()
    atexit.register(_server.__exit__)
    os.environ["HNS_DATABASE_URL"] = _server.new_database()

from hns_site.settings import *  # noqa: E402, F403
from hns_site.settings import DATABASES, HNS_HOME  # noqa: E402

# Tables are made straight from the models, which is far quicker. Every real installation of the tests migrates.
DATABASES["default"]["TEST"] = {"MIGRATE": False}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because workers and the revision reader have their own connections.
    DATABASES["default"]["TEST"]["NAME"] = str(HNS_HOME / "test.sqlite3")
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would first list every static file
