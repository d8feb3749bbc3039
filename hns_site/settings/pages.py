"""The admin and the other pages."""

from hns_site.home import ASSETS
from hns_site.settings.base import INSTALLED_APPS, MIDDLEWARE

INSTALLED_APPS += ["apps.console.apps.AdminConfig"]
MIDDLEWARE += ["apps.console.middleware.ContentSecurityPolicyMiddleware", "apps.console.forms.sending.FormsMiddleware"]

# The form of a draft's table has fourteen fields for each of up to 500 columns.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

FORMAT_MODULE_PATH = "apps.console.formats"

# Served from where they are installed, so that there is no collectstatic step to forget.
STATIC_URL = "/static/"
MANUAL_ROOT = ASSETS / "docs"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
