"""The commands that need Django: those that run an installation, and those that administer it."""

import argparse
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from apps.sandbox.errors import SandboxUnavailable
from hns_site.cli.loading import for_good

OPEN_FILES = 10_240  # the most that macOS grants


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("serve", help="run everything on this machine: web, workers and scheduler")
    parser.add_argument("--demo", action="store_true", help="install the example packages, and print how to call them")
    _add_address(parser)
    parser.set_defaults(run=serve)

    parser = commands.add_parser("web", help="run the web server alone, as one of several machines")
    _add_address(parser)
    parser.set_defaults(run=web)

    parser = commands.add_parser("worker", help="run background work alone, as one of several machines")
    parser.add_argument("queues", metavar="QUEUE", nargs="*", help="jobs, checks, imports or upkeep (default: all)")
    parser.set_defaults(run=worker)

    parser = commands.add_parser("beat", help="run the scheduler alone; an installation needs one")
    parser.set_defaults(run=beat)

    parser = commands.add_parser("backup", help="save the whole installation in one file, even while it runs")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.set_defaults(run=backup)

    parser = commands.add_parser("restore", help="restore a backup into an empty installation")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.set_defaults(run=restore)

    parser = commands.add_parser("key", help="print a new API key for a user")
    parser.add_argument("user", metavar="USER")
    parser.add_argument("--name", default="", help="where the key is used")
    parser.set_defaults(run=key)

    # With no prefix character of its own, the parser leaves every option to Django.
    parser = commands.add_parser("manage", help="run a Django management command", prefix_chars="\0", add_help=False)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    parser.set_defaults(run=manage)


def serve(options: argparse.Namespace) -> None:
    set_up_django(options)
    from django.conf import settings

    from hns_site import demo, first_start, processes

    _listen().close()  # a port in use is found out before the password is shown
    first_start.prepare()
    first_start.welcome()
    try:
        details = demo.install_demo() if options.demo else ""
    except SandboxUnavailable as error:
        sys.exit(str(error))
    with processes.supervised({**processes.workers(settings.HNS_QUEUE_SLOTS), "beat": processes.run_beat}):
        _run_web(details)


def web(options: argparse.Namespace) -> None:
    set_up_django(options)
    from hns_site import first_start

    _listen().close()
    first_start.prepare()
    first_start.welcome()
    _run_web()


def worker(options: argparse.Namespace) -> None:
    set_up_django(options)
    from django.conf import settings

    from hns_site import first_start, processes

    known = list(settings.HNS_QUEUE_SLOTS)
    if unknown := [queue for queue in options.queues if queue not in known]:
        sys.exit(f"There is no queue named {unknown[0]}. Choose among {', '.join(known)}.")
    first_start.prepare()
    roles = processes.workers(options.queues or known)
    print(f"Working on: {', '.join(roles)}", flush=True)
    processes.supervise(roles)


def beat(options: argparse.Namespace) -> None:
    set_up_django(options)
    from hns_site import processes

    print("The scheduler is running.", flush=True)
    processes.supervise({"beat": processes.run_beat})


def backup(options: argparse.Namespace) -> None:
    set_up_django(options)
    from apps.operations.backup.saving import save_backup

    manifest = save_backup(options.file)
    print(f"Saved {manifest.summary} in {options.file}.")
    if manifest.secret_key:
        print("It holds the secret key, and so opens every stored password: keep it private.")
    else:
        print("It does not hold HNS_SECRET_KEY, which a restore needs: keep that too.")


def restore(options: argparse.Namespace) -> None:
    set_up_django(options)
    from apps.operations.backup.restoring import restore_backup

    manifest = restore_backup(options.file)
    print(f"Restored {manifest.summary}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC. You can start HNS.")


def key(options: argparse.Namespace) -> None:
    set_up_django(options)
    from apps.accounts.models import User
    from apps.accounts.services import create_key
    from apps.core.actors import SYSTEM
    from apps.operations import database

    database.require_reachable()
    if not database.is_migrated():
        sys.exit("This installation is not set up yet. Start `hns serve` first, with the same HNS_HOME.")
    if (user := User.objects.filter(username=options.user, is_active=True).first()) is None:
        sys.exit(f"There is no active user named {options.user}.")
    print(create_key(actor=SYSTEM, user=user, name=options.name)[1])


def manage(options: argparse.Namespace) -> None:
    set_up_django(options)
    from django.core.management import execute_from_command_line

    execute_from_command_line(["hns manage", *options.arguments])


def set_up_django(options: argparse.Namespace) -> None:
    for name in ("host", "port"):
        if value := getattr(options, name, None):
            os.environ[f"HNS_{name.upper()}"] = str(value)
    os.environ["DJANGO_SETTINGS_MODULE"] = "hns_site.settings"
    import django

    from hns_site.environment import require_sound_basics

    require_sound_basics()
    with for_good():
        django.setup()
    _allow_open_files()


def _allow_open_files() -> None:
    """Each warm worker takes four, and most systems allow a process 1,024 until it asks for more."""
    import resource  # not on Windows, where the author's commands import this module too

    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(ceiling, OPEN_FILES)), ceiling))


def _add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", metavar="P", type=int, help="the port to listen on (default: 8000)")


def _listen() -> socket.socket:
    from django.conf import settings

    host, port = settings.HNS_HOST, settings.HNS_PORT
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on {host}:{port}: {error}. Choose another address with --host or --port.")


def _run_web(details: str = "") -> None:
    import uvicorn
    from django.conf import settings

    from hns_site.deadline import DeadlineProtocol

    listener = _listen()
    print(f"Admin: {settings.HNS_PUBLIC_URL}/admin/\n{details}", flush=True)
    config = uvicorn.Config(
        "hns_site.asgi:application",
        http=DeadlineProtocol,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.HNS_TRUSTED_PROXIES,
        timeout_graceful_shutdown=15,
    )
    # uvicorn raises the signal again once it has stopped: it must unwind this process, so that the workers stop too.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit())
    uvicorn.Server(config).run([listener])
