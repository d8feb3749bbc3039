"""How people and their applications prove who they are: see docs/sign-in.md."""

from datetime import timedelta
from urllib.parse import urlsplit

from apps.sandbox.config import BadSetting
from hns_site.environment import number, origins
from hns_site.settings.base import HNS_PUBLIC_URL, INSTALLED_APPS, MIDDLEWARE, env

INSTALLED_APPS += ["apps.oauth", "oauth2_provider", "allauth", "allauth.account", "allauth.socialaccount"]
INSTALLED_APPS += ["allauth.socialaccount.providers.openid_connect", "axes"]
MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware", "axes.middleware.AxesMiddleware"]
MIDDLEWARE.insert(0, "apps.oauth.popups.KeepOpenerMiddleware")

# Passwords

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "members:start"
LOGOUT_REDIRECT_URL = "login"

# Not by address alone, which a whole office shares: axes would apply the same low limit to it.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = "apps.accounts.throttling.failure_limit"
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

HNS_OAUTH_REGISTRATIONS_PER_HOUR = number("HNS_OAUTH_REGISTRATIONS_PER_HOUR", 200)
ACCOUNT_RATE_LIMITS = {
    "reset_password": "60/h/ip,3/h/key",
    "register_application": f"{HNS_OAUTH_REGISTRATIONS_PER_HOUR}/h/ip",
}

# The keys that people other than administrators make

HNS_MEMBER_KEYS = env.bool("HNS_MEMBER_KEYS", True)
HNS_MEMBER_KEY_DAYS = number("HNS_MEMBER_KEY_DAYS", 0, minimum=0)

# Company sign-in

HNS_OIDC_ISSUER = env.str("HNS_OIDC_ISSUER", "").rstrip("/")
HNS_OIDC_CLIENT_ID = env.str("HNS_OIDC_CLIENT_ID", "")
HNS_OIDC_CLIENT_SECRET = env.str("HNS_OIDC_CLIENT_SECRET", "")
_issuer = urlsplit(HNS_OIDC_ISSUER)
_is_google = _issuer.hostname == "accounts.google.com"
# Google has no such claim, and would empty everyone's teams at each sign-in.
_claim = env.str("HNS_OIDC_GROUPS_CLAIM", "none" if _is_google else "groups")
HNS_OIDC_GROUPS_CLAIM = "" if _claim == "none" else _claim
HNS_OIDC_GOOGLE_DOMAINS = env.str("HNS_OIDC_GOOGLE_DOMAINS", "").lower().replace(",", " ").split()
HNS_OIDC_LAPSE_DAYS = number("HNS_OIDC_LAPSE_DAYS", 30)
if HNS_OIDC_ISSUER and not (HNS_OIDC_CLIENT_ID and HNS_OIDC_CLIENT_SECRET):
    raise BadSetting("HNS_OIDC_ISSUER needs HNS_OIDC_CLIENT_ID and HNS_OIDC_CLIENT_SECRET.")
# An ID token is believed because it comes straight from the provider, which only TLS proves.
if HNS_OIDC_ISSUER and _issuer.scheme != "https" and _issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
    raise BadSetting("HNS_OIDC_ISSUER must start with https://.")
if _is_google and not HNS_OIDC_GOOGLE_DOMAINS:
    raise BadSetting("Google signs in anyone in the world: name your company's domains in HNS_OIDC_GOOGLE_DOMAINS.")

SOCIALACCOUNT_ADAPTER = "apps.accounts.openid.Adapter"
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10

# MCP clients

HNS_MCP_LISTED_TOOLS = number("HNS_MCP_LISTED_TOOLS", 40, minimum=0)
HNS_MCP_ORIGINS = [
    *("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com"),
    *("https://copilotstudio.microsoft.com", "https://vscode.dev", "vscode-file://vscode-app"),
    *origins("HNS_MCP_ORIGINS"),
]
HNS_OAUTH_METADATA_DOCUMENTS = env.bool("HNS_OAUTH_METADATA_DOCUMENTS", True)
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"  # the default, which migrations need spelt out
OAUTH2_PROVIDER = {
    "OIDC_ISS_ENDPOINT": HNS_PUBLIC_URL,
    "OAUTH2_SERVER_CLASS": "oauthlib.oauth2.WebApplicationServer",  # codes and refresh tokens, and no other grant
    "OAUTH2_VALIDATOR_CLASS": "apps.oauth.validator.Validator",
    "OAUTH2_RESPONSE_TYPES_SUPPORTED": ["code"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "SCOPES": {"mcp": "Use the tools of the pipelines chosen"},
    "ACCESS_TOKEN_GENERATOR": "apps.oauth.tokens.new_access_token",
    "REFRESH_TOKEN_GENERATOR": "apps.oauth.tokens.new_refresh_token",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 86_400,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "DCR_ENABLED": True,
    "CIMD_ENABLED": HNS_OAUTH_METADATA_DOCUMENTS,
    "CIMD_METADATA_FETCHER": "apps.oauth.documents.Fetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["apps.oauth.documents.FromTheConsentPage"],
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
