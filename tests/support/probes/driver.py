"""Sets up targets as the current user, runs the probes on them, and prints what came of each.

Usage: driver.py FOLDER off|ABI
"""

import json
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

from apps.sandbox import worker
from apps.sandbox.caller import Caller
from apps.sandbox.config import Config
from apps.sandbox.operations import Source, run_import

home, mode = Path(sys.argv[1]), sys.argv[2]
site = Path(__file__).parent
config = Config(home=home, confined=mode != "off")
if config.confined:
    worker.NEWEST_ABI = int(mode)

for name in ("secret", "other-data", "written", "deleted", "renamed", "truncated"):
    (home / name).write_text("intact")
(home / "data").touch()
(home / "source").write_text(str(home / "new-data"))
with zipfile.ZipFile(home / "package", "w") as archive:
    archive.writestr("hns.toml", 'name = "probes"\nversion = "1"\naccepts = ["*"]')
    archive.write(site / "package.py", "package.py")
    archive.writestr("own.txt", "intact")

tcp = socket.create_server(("127.0.0.1", 0))
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
unix = [socket.create_server(address, family=socket.AF_UNIX) for address in (f"{home}/s", f"\0{home}/s")]
with subprocess.Popen([sys.executable, "-I", "-S", "-c", "open(0).read()"], stdin=subprocess.PIPE) as bystander:
    targets = {
        "home": str(home),
        "site": str(site),
        "data": str(home / "data"),
        "pid": bystander.pid,
        "tcp": tcp.getsockname()[1],
        "udp": udp.getsockname()[1],
        "unix": f"{home}/s",
    }
    with Caller(config, home / "package", home / "data") as caller:
        outcomes = caller.call("probe", {"targets": targets}).result
outcomes |= run_import(
    config, home / "package", sources={"": Source(home / "source", "source")}, data=home / "new-data"
).info
print(json.dumps(outcomes))
