"""The database, the stored files and background work: embedded by default, or on servers."""

from typing import Any

from apps.sandbox.config import BadSetting
from hns_site import environment
from hns_site.environment import number
from hns_site.settings.base import HNS_HOME, HNS_PUBLIC_URL, INSTALLED_APPS, SPECTACULAR_SETTINGS, env

INSTALLED_APPS += ["apps.operations"]

# Database

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "apps.operations.sqlite3",
        "NAME": HNS_HOME / "hns.sqlite3",
        # SQLite ignores select_for_update: taking the write lock at BEGIN is what makes a transaction run alone.
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"},
    }
}
if _server := environment.postgresql():
    _pool = {"min_size": 1, "max_size": number("HNS_DATABASE_CONNECTIONS", 5), "timeout": 30, "reconnect_timeout": 10}
    # Without these, a connection to a server that has vanished would wait for hours.
    _patience = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "tcp_user_timeout": 60_000}
    DATABASES["default"] = {
        **_server,
        "ENGINE": "apps.operations.postgresql",
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {"application_name": "hns", **_patience, **_server.get("OPTIONS", {}), "pool": _pool},
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Files

HNS_BUCKET = environment.bucket()
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "apps.operations.s3.BucketStorage", "OPTIONS": HNS_BUCKET}
    if HNS_BUCKET
    else {
        "BACKEND": "apps.core.storage.DurableStorage",
        "OPTIONS": {"location": HNS_HOME / "files", "allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
HNS_CACHE_MB = number("HNS_CACHE_MB", 10_240)

HNS_HOME_IS_A_CACHE = bool(_server and HNS_BUCKET)
HNS_SECRET_KEY_IS_GIVEN = bool(env.str("HNS_SECRET_KEY", ""))
if HNS_HOME_IS_A_CACHE and not HNS_SECRET_KEY_IS_GIVEN:
    raise BadSetting(
        "With HNS_DATABASE_URL and HNS_STORAGE_URL, set HNS_SECRET_KEY too, the same on every machine: "
        "a key kept in HNS_HOME would be lost with this one. Make it with `openssl rand -hex 32`."
    )

# Background work

HNS_REDIS_URL = environment.address("HNS_REDIS_URL", ("redis", "rediss"), "redis://:PASSWORD@host:6379/0")
HNS_LEASE_SECONDS = number("HNS_LEASE_SECONDS", 30, minimum=2)
# Each queue has its own slots, and a task waits only on a later queue, so that none can starve what it waits for.
HNS_QUEUE_SLOTS = {
    "jobs": number("HNS_JOB_SLOTS", 16),
    "checks": number("HNS_CHECK_SLOTS", 64),
    "imports": number("HNS_IMPORT_SLOTS", 2),
    "upkeep": 4,
}
HNS_MAX_WAITING_IMPORTS = number("HNS_MAX_WAITING_IMPORTS", 300)

# Retention: 0 keeps for ever

HNS_KEEP_CALLS_DAYS = number("HNS_KEEP_CALLS_DAYS", 90, minimum=0)
HNS_KEEP_CHECKS_DAYS = number("HNS_KEEP_CHECKS_DAYS", 7, minimum=0)
HNS_KEEP_IMPORTS_DAYS = number("HNS_KEEP_IMPORTS_DAYS", 365, minimum=0)
HNS_KEEP_DRAFTS_DAYS = number("HNS_KEEP_DRAFTS_DAYS", 30, minimum=0)
HNS_KEEP_JOBS_DAYS = number("HNS_KEEP_JOBS_DAYS", 365, minimum=0)
HNS_KEEP_NOTIFICATIONS_DAYS = number("HNS_KEEP_NOTIFICATIONS_DAYS", 90, minimum=0)
HNS_KEEP_AUDIT_DAYS = number("HNS_KEEP_AUDIT_DAYS", 0, minimum=0)

# Behind a proxy that ends TLS

# Only these are believed about a visitor's address, by which failed sign-ins are counted.
HNS_TRUSTED_PROXIES = environment.networks("HNS_TRUSTED_PROXIES", "127.0.0.1,::1")
HNS_REQUEST_SECONDS = number("HNS_REQUEST_SECONDS", 30, minimum=10)
SECURE_HSTS_SECONDS = 365 * 86_400 if HNS_PUBLIC_URL.startswith("https:") else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # HSTS for subdomains, and
    "security.W021",  # its preload list, are for the domain's owner to decide
    "security.W008",  # only the proxy sees plain HTTP, so it does the redirecting
    "oauth2_provider.W008",  # http is for callbacks on the user's own computer: apps.oauth refuses any other
]

# Monitoring

# Remarks on the OpenAPI document are for developers: no operator can act on them.
SPECTACULAR_SETTINGS["ENABLE_DJANGO_DEPLOY_CHECK"] = False
HNS_METRICS_KEY = env.str("HNS_METRICS_KEY", "")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": environment.log_level()},
    "loggers": {"django": {"handlers": []}, "django.request": {"level": "ERROR"}},
}
