"""Django's settings, from the environment. docs/settings.md describes each variable."""

from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.http.request import split_domain_port

from quoth.server import database, logs, node_settings, worker_settings

from . import __version__, layout
from . import environment as env

layout.expose_apps()

QUOTH_VERSION = __version__
QUOTH_DATA_DIR = env.private_folder(env.data_folder())
QUOTH_PUBLIC_URL = env.public_url("QUOTH_PUBLIC_URL")
QUOTH_INDEX_CACHE_BYTES = env.number("QUOTH_INDEX_CACHE_MB", 1024) * 1024**2
QUOTH_EMBEDDING_MODELS = env.words("QUOTH_EMBEDDING_MODELS")
QUOTH_REQUEST_BYTES = 32 * 1024**2
QUOTH_REQUESTS_PER_MINUTE = env.number("QUOTH_REQUESTS_PER_MINUTE", 0, least=0)
QUOTH_WEBHOOK_NETWORKS = env.words("QUOTH_WEBHOOK_NETWORKS")
QUOTH_REDIS_URL = worker_settings.redis_url()
QUOTH_WORKER_TOKENS = worker_settings.accepted_tokens(QUOTH_DATA_DIR)
QUOTH_COMPILE_THREADS = worker_settings.compile_threads()
QUOTH_JOB_LEASE_SECONDS = env.number("QUOTH_JOB_LEASE_SECONDS", 120)
QUOTH_MAX_WAITING = env.number("QUOTH_MAX_WAITING", 128, least=0)
QUOTH_METRICS_TOKEN = env.token("QUOTH_METRICS_TOKEN")
QUOTH_NODE = node_settings.name()
QUOTH_NODE_ID = node_settings.identity(QUOTH_DATA_DIR)
QUOTH_NODE_ID_FILE = QUOTH_DATA_DIR / node_settings.ID_FILE
QUOTH_NODE_URL = node_settings.url()
QUOTH_NODE_TOKEN = env.token("QUOTH_NODE_TOKEN") if QUOTH_NODE else ""
QUOTH_REPLICA_URL = node_settings.replica_url(QUOTH_DATA_DIR)
QUOTH_REPLICA_ERASURE_SECONDS = env.number("QUOTH_REPLICA_ERASURE_SECONDS", 20)

DEBUG = env.flag("QUOTH_DEBUG")
SECRET_KEY = env.text("QUOTH_SECRET_KEY") or env.stored_secret(QUOTH_DATA_DIR / "secret_key")

INSTALLED_APPS = [
    "accounts",
    "memory",
    "dashboard",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "csp",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "template_partials",
]
MIDDLEWARE = [
    "quoth.server.http.tracing.route_names",
    "django.middleware.security.SecurityMiddleware",
    "quoth.server.http.api_calls.straight_to_views",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.adapters.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.credentials.atomic_changes",
    "accounts.adapters.ProviderOutage",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "quoth.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [layout.APPS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.mail.context",
                "dashboard.pages.context",
            ]
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

DATABASES = {"default": database.chosen(QUOTH_DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_ON_DISK = {
    "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
    "LOCATION": QUOTH_DATA_DIR / "cache",
}
_IN_DATABASE = {
    "BACKEND": "django.core.cache.backends.db.DatabaseCache",
    "LOCATION": "quoth_cache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}
# Every process of every node counts the same sign-in attempts. `machine` is for one server's.
CACHES = {"default": _IN_DATABASE if QUOTH_NODE else _ON_DISK, "machine": _ON_DISK}
STATIC_URL = "/static/"
STATICFILES_DIRS = [layout.APPS / "static"]
WHITENOISE_USE_FINDERS = True  # So there is no collectstatic step to forget.

# Security

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.words("QUOTH_ALLOWED_HOSTS")]
if QUOTH_NODE:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(QUOTH_NODE_URL).netloc)[0])
if QUOTH_PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(QUOTH_PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [QUOTH_PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = QUOTH_PUBLIC_URL.startswith("https://")
if SESSION_COOKIE_SECURE:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Pages go to the public address. Programs on this machine may still call the server directly.
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(QUOTH_PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^(api|mem0|internal)/", r"^readyz$"]
    if not env.is_loopback(urlsplit(QUOTH_PUBLIC_URL).hostname or ""):  # HSTS covers every port.
        SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
# HSTS for subdomains, and preloading, bind hosts that are not Quoth's. They are the proxy's to add.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "quoth_session"  # Cookies ignore ports, and localhost is a crowded place.
CSRF_COOKIE_NAME = "quoth_csrf"
DATA_UPLOAD_MAX_MEMORY_SIZE = QUOTH_REQUEST_BYTES
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_MAX_EMAIL_ADDRESSES = 1  # Invitations go by address, so nobody may claim another.
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]  # Not a code by mail: there may be none.
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if SESSION_COOKIE_SECURE else "http"
ALLAUTH_TRUSTED_PROXY_COUNT = env.number("QUOTH_TRUSTED_PROXIES", 0, least=0)
PASSWORD_RESET_TIMEOUT = 2 * 60 * 60
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_ALLOW_UNVERIFIED_EMAIL = True  # Without SMTP, most addresses are.
MFA_TOTP_ISSUER = "Quoth"
MFA_TOTP_TOLERANCE = 1  # A code typed as it changes still counts.

SOCIALACCOUNT_ADAPTER = "accounts.adapters.ProviderAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _issuer := env.issuer_url("QUOTH_OIDC_ISSUER"):
    _provider = {
        "provider_id": "sso",
        "name": env.text("QUOTH_OIDC_NAME", "single sign-on"),
        "client_id": env.required("QUOTH_OIDC_CLIENT_ID", by="QUOTH_OIDC_ISSUER"),
        "secret": env.required("QUOTH_OIDC_CLIENT_SECRET", by="QUOTH_OIDC_ISSUER"),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_provider]}

# Mail

_SMTP_SECURITY = env.choice("QUOTH_SMTP_SECURITY", "starttls", "tls", "none")
EMAIL_BACKEND = "quoth.server.mail.EmailBackend"
EMAIL_HOST = env.text("QUOTH_SMTP_HOST")
EMAIL_PORT = env.number("QUOTH_SMTP_PORT", {"starttls": 587, "tls": 465}.get(_SMTP_SECURITY, 25))
EMAIL_USE_TLS, EMAIL_USE_SSL = _SMTP_SECURITY == "starttls", _SMTP_SECURITY == "tls"
EMAIL_HOST_USER = env.text("QUOTH_SMTP_USER")
EMAIL_HOST_PASSWORD = env.required("QUOTH_SMTP_PASSWORD", by="QUOTH_SMTP_USER")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.required("QUOTH_SMTP_FROM", by="QUOTH_SMTP_HOST")

# The REST API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["memory.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["memory.api.authentication.HasProjectKey"],
    "DEFAULT_PARSER_CLASSES": ["memory.api.formats.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["memory.api.formats.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "memory.api.formats.FirstFormat",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "memory.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Quoth",
    "DESCRIPTION": "Long-term memory for AI agents: verbatim, dated and cited.",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SORT_OPERATIONS": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": ["memory.api.schema.add_components", "memory.api.schema.add_bodies"],
}

LOGGING = logs.configuration()
