"""Django's settings. What an operator can change comes from the environment: see docs/reference.md."""

import os
from importlib.util import find_spec
from pathlib import Path

from apps.config import environment
from paribus.runtime.environment import home_folder, positive_int_setting

ROOT = Path(__file__).resolve().parents[2]
# PARIBUS_HOME: the folder that holds this host's state.
HOME = home_folder()

SECRET_KEY = environment.secret_key(HOME)
DATABASES = {"default": environment.database(HOME) | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
_storage = environment.storage(HOME)
STORAGES = {
    "default": _storage,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# The folder of stored files, or None if they are in a bucket.
FILES_FOLDER: Path | None = None if "bucket_name" in _storage["OPTIONS"] else _storage["OPTIONS"]["location"]
# Each of these functions returns the hashes of stored files that are in use without a foreign key.
FILE_REFERENCES = ["apps.desk.drafts.needed_files.hashes_needed_by_drafts"]
REDIS_URL = environment.redis_url()
# A worker that is silent for this long loses its work to another.
LEASE_SECONDS = positive_int_setting("PARIBUS_LEASE_SECONDS", 30)
WEB_PROCESSES = positive_int_setting("PARIBUS_WEB_PROCESSES", 2)
METRICS_TOKEN = os.environ.get("PARIBUS_METRICS_TOKEN", "")
# Scoring reads its own variables, such as PARIBUS_SLOTS. A bad one should stop the site now.
environment.check_scoring_settings()

_public_url = environment.public_url()
PUBLIC_URL = f"{_public_url.scheme}://{_public_url.netloc}" if _public_url else "http://127.0.0.1:8000"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public_url:
    ALLOWED_HOSTS.append(str(_public_url.hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    ACCOUNT_DEFAULT_HTTP_PROTOCOL = _public_url.scheme
if _public_url and _public_url.scheme == "https":
    # The site never speaks TLS itself, so there is a proxy in front of it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public_url.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 180 * 86_400
    # HSTS for subdomains, and preloading, would bind hosts that are not ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

_email_settings = environment.email()
SENDS_EMAIL = bool(_email_settings)
if SENDS_EMAIL:
    # These are EMAIL_BACKEND, EMAIL_HOST, EMAIL_PORT and the like.
    globals().update(_email_settings)
    EMAIL_BACKEND = "apps.mail.backend.QueueBackend"
    ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
else:
    EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
# The supervisor sends what is queued with this.
EMAIL_DELIVERY_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.email_sender(str(_public_url.hostname) if _public_url else "localhost")

SIGNUP_IS_OPEN = environment.choice_or_default("PARIBUS_SIGNUP", "open", "invitation") == "open"
SOCIALACCOUNT_PROVIDERS = environment.github()
# Rate limits are counted here, so that every web process sees the same count.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

INSTALLED_APPS = [
    "apps.site_profile",
    "apps.mail",
    "apps.accounts",
    "apps.audit",
    "apps.jobs",
    "apps.benchmarks",
    "apps.submissions",
    "apps.defects",
    "apps.boards",
    "apps.revalidation",
    "apps.suites",
    "apps.desk",
    "apps.moderation",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
    "django_htmx",
    # As an app, it serves its documentation page from its own files.
    "ninja",
]
MIDDLEWARE = [
    "apps.config.middleware.log_requests",
    "apps.config.middleware.answer_probes_on_any_host",
    "django.middleware.security.SecurityMiddleware",
    "apps.config.middleware.common_headers",
    "apps.config.middleware.refuse_impossible_requests",
    "apps.config.static_files.compress_static_files",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.config.middleware.CleanUpFailedRequests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "apps.config.middleware.ShowRefusals",
]
ROOT_URLCONF = "apps.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.accounts.context_processors.email",
                "apps.site_profile.context_processors.site_profile",
            ],
        },
    },
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STATIC_URL = "/static/"
# plotly.js is served from the Python package, which is located without the cost of importing it.
_plotly_spec = find_spec("plotly")
assert _plotly_spec is not None, "plotly is not installed"
STATICFILES_DIRS = [
    ROOT / "static",
    ("plotly", Path(str(_plotly_spec.origin)).parent / "package_data"),
]
# Files are served from where they were installed, so there is no step to collect them.
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ACCOUNT_ADAPTER = "apps.accounts.adapters.AccountAdapter"
SOCIALACCOUNT_ADAPTER = "apps.accounts.adapters.SocialAdapter"
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_EMAIL else "none"
ACCOUNT_FORMS = {"reset_password_from_key": "apps.accounts.password_reset.NewPasswordForm"}
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"

USE_I18N = False
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "apps.config.formats"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "process", "message"],
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
    },
    "filters": {"repeats": {"()": "apps.config.repeated_warnings.RepeatedWarnings"}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "filters": ["repeats"],
            "formatter": environment.choice_or_default("PARIBUS_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "apps": {"level": environment.choice_or_default("PARIBUS_LOG_LEVEL", "warning", "info").upper()},
    },
}
