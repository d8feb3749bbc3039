"""Reading HNS_* variables. A bad one gives a plain sentence, which never quotes an address: it may hold a password."""

import ipaddress
import logging
import os
import re
import zoneinfo
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import environ

from apps.sandbox.config import BadSetting, Config

STORAGE_EXAMPLE = "s3://ACCESS_KEY:SECRET_KEY@bucket/prefix?endpoint=https://s3.example.com&region=eu-west-3"


def number(name: str, default: int, *, minimum: int = 1) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or not minimum <= int(text) < 10**9:
        raise BadSetting(f"{name} must be a whole number, {minimum} or more, not {text!r}.")
    return int(text)


def address(name: str, schemes: tuple[str, ...], example: str) -> str:
    """Empty if the variable is not set."""
    url = os.environ.get(name, "")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in schemes and parts.port != 0 and not parts.fragment and "@" not in parts.path
    except ValueError:
        is_sound = False
    if url and not is_sound:
        raise BadSetting(f"{name} must look like {example}. In a password, write / as %2F, # as %23 and ? as %3F.")
    return url


def networks(name: str, default: str) -> list[str]:
    entries = [entry.strip() for entry in (os.environ.get(name) or default).split(",")]
    try:
        for entry in entries:
            ipaddress.ip_network(entry)
    except ValueError as error:
        raise BadSetting(f"{name} must list addresses or networks, such as 10.0.0.5,172.16.0.0/12: {error}.") from None
    return entries


def origins(name: str) -> list[str]:
    entries = [entry.removesuffix("/") for entry in os.environ.get(name, "").lower().replace(",", " ").split()]
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", entry) for entry in entries):
        raise BadSetting(f"{name} must list whole origins with no path, such as https://chat.example.com.")
    return entries


def log_level() -> str:
    level = os.environ.get("HNS_LOG_LEVEL") or "WARNING"
    if level.upper() not in logging.getLevelNamesMapping():
        raise BadSetting(f"HNS_LOG_LEVEL must be debug, info, warning or error, not {level!r}.")
    return level.upper()


def postgresql() -> dict[str, Any] | None:
    url = address("HNS_DATABASE_URL", ("postgres", "postgresql"), "postgresql://USER:PASSWORD@host:5432/hns")
    if not url:
        return None
    database: dict[str, Any] = environ.Env.db_url_config(url)
    if not database["NAME"]:
        raise BadSetting("HNS_DATABASE_URL must end with the name of a database, as in postgresql://host/hns.")
    return database


def bucket() -> dict[str, Any] | None:
    """The options of django-storages."""
    if not (url := address("HNS_STORAGE_URL", ("s3",), STORAGE_EXAMPLE)):
        return None
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if (
        not parts.hostname
        or parts.port
        or set(query) - {"endpoint", "region"}
        or not query.get("endpoint", "https://").startswith(("http://", "https://"))
        or bool(parts.username) != bool(parts.password)
    ):
        raise BadSetting(f"HNS_STORAGE_URL must look like {STORAGE_EXAMPLE}. Only the bucket is required.")
    keys = {"access_key": unquote(parts.username or ""), "secret_key": unquote(parts.password or "")}
    return {
        "bucket_name": parts.hostname,
        "location": unquote(parts.path).strip("/"),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
        **(keys if parts.username else {}),
    }


def require_sound_basics() -> None:
    """Refuse, before Django starts, the values that it would otherwise stumble on."""
    for name in [name for name, value in os.environ.items() if name.startswith("HNS_") and not value]:
        del os.environ[name]  # a compose file hands on what was left unset as an empty value
    config = Config.from_environment()
    number("HNS_PORT", 8000)
    number("HNS_CHECK_SECONDS", 300)
    address("HNS_PUBLIC_URL", ("http", "https"), "https://hns.example.com")
    address("HNS_EMAIL_URL", tuple(environ.Env.EMAIL_SCHEMES), "smtp+tls://USER:PASSWORD@mail.example.com:587")
    if config.language not in ("en", "fr"):
        raise BadSetting(f"HNS_LANGUAGE must be en or fr, not {config.language!r}.")
    try:
        zoneinfo.ZoneInfo(config.time_zone)
    except (KeyError, ValueError, OSError):
        raise BadSetting(f"HNS_TIME_ZONE must be a name such as Europe/Paris, not {config.time_zone!r}.") from None
    try:
        config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadSetting(f"HNS_HOME must be a folder that this user can write in: {error}.") from None
    if not os.access(config.home, os.W_OK):
        raise BadSetting(f"HNS_HOME must be a folder that this user can write in, and {config.home} is not.")
