"""Where the installation lives, how it is reached, and what it is made of."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.http.request import split_domain_port

from apps.sandbox.config import MB, BadSetting, Config
from hns_site.home import ASSETS, secret_key

django_stubs_ext.monkeypatch()
env = environ.Env()

HNS_SANDBOX = Config.from_environment()
HNS_HOME = HNS_SANDBOX.home
HNS_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
HNS_LOCAL_FOLDERS = [Path(path) for path in env.str("HNS_LOCAL_FOLDERS", "").split(os.pathsep) if path]
HNS_CHECK_SECONDS = env.int("HNS_CHECK_SECONDS", 300)

SECRET_KEY = env.str("HNS_SECRET_KEY", "") or secret_key(HNS_HOME)
DEBUG = env.bool("HNS_DEBUG", False)

# Addresses

HNS_HOST = env.str("HNS_HOST", "127.0.0.1")
HNS_PORT = env.int("HNS_PORT", 8000)
_own_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(HNS_HOST, f"[{HNS_HOST}]" if ":" in HNS_HOST else HNS_HOST)
_public = urlsplit(env.str("HNS_PUBLIC_URL", "") or f"http://{_own_host}:{HNS_PORT}")
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path.strip("/"):
    raise BadSetting("HNS_PUBLIC_URL must be an address without a path, such as https://hns.example.com.")
HNS_PUBLIC_URL = f"{_public.scheme}://{_public.netloc.lower()}"
if not HNS_SANDBOX.confined and (HNS_HOST not in ("127.0.0.1", "::1", "localhost") or env.str("HNS_PUBLIC_URL", "")):
    raise BadSetting(
        "HNS_SANDBOX=off is for trying your own packages: it needs a loopback address and no HNS_PUBLIC_URL."
    )

ALLOWED_HOSTS = [split_domain_port(_public.netloc)[0], "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [HNS_PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_NAME = "hns_session"
CSRF_COOKIE_NAME = "hns_csrf"

ROOT_URLCONF = "hns_site.urls"

# Applications

INSTALLED_APPS = [
    "apps.core",
    "apps.accounts",
    "apps.packages",
    "apps.pipelines",
    "apps.folders",
    "apps.datasets",
    "apps.jobs",
    "apps.drafts",
    "apps.console",
    "hns_site",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

DATA_UPLOAD_MAX_MEMORY_SIZE = (HNS_SANDBOX.limits.max_arguments_mb + 3) * MB

LANGUAGES = [("en", "English"), ("fr", "Français")]
LANGUAGE_CODE = HNS_SANDBOX.language
LOCALE_PATHS = [ASSETS / "locale"]
TIME_ZONE = HNS_SANDBOX.time_zone

HNS_EMAIL_URL = env.str("HNS_EMAIL_URL", "")
if HNS_EMAIL_URL:
    vars().update(env.email_url("HNS_EMAIL_URL"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("HNS_EMAIL_FROM", f"hns@{_public.hostname}")

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.accounts.bearer.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "apps.core.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "hns_site.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "hns_site.api_errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "HNS",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # what Pydantic's schemas are written in
    "SCHEMA_PATH_PREFIX": "/api/",
    "COMPONENT_SPLIT_REQUEST": True,
    # Without the default hook, choices stay inline: several objects have a `kind` or a `status` of their own.
    "POSTPROCESSING_HOOKS": ["hns_site.openapi.declare_failures"],
    "GET_LIB_DOC_EXCLUDES": "hns_site.openapi.base_classes",
    "SERVERS": [{"url": HNS_PUBLIC_URL}],
}
