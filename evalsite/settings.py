"""Settings, all from the environment. docs/reference.md lists the variables."""

import gc
import os
from pathlib import Path

import environ

from evaluations.core.limits import MAX_UPLOAD_FILES

from .environment import number, public_address
from .home import data_home, secret_key, served_url

# Starting up and a large study make many objects and hardly any cycles: this takes a tenth off importing and
# launching 10,000 outputs. Every process of ours reads this file.
gc.set_threshold(50_000)
# Our matrices are small. Further threads would only spin, on the cores that serve the raters.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates, static files and examples inside this package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
EXAMPLES_DIR = ASSETS_DIR / "examples"
HOME = data_home()

DEBUG = False
SECRET_KEY = os.environ.get("BLINDEVAL_SECRET_KEY") or secret_key(HOME)
REDIS_URL = os.environ.get("REDIS_URL", "")
JOB_KINDS = "runs.tasks.KINDS"
LEASE_SECONDS = max(1.0, number("BLINDEVAL_LEASE_SECONDS", 30.0))
SCORES_PER_MINUTE = number("BLINDEVAL_SCORES_PER_MINUTE", 600)
SCORES_AT_ONCE = number("BLINDEVAL_SCORES_AT_ONCE", 4)
QUARTERLY_AUDIT = env.bool("BLINDEVAL_QUARTERLY_AUDIT", False)
AUDIT_DIR = Path(os.environ.get("BLINDEVAL_AUDIT_DIR") or HOME / "audits")
LARGE_STUDY = number("BLINDEVAL_LARGE_STUDY", 50_000)
STEP_QUEUE = "runs.steps.queue"
JUDGES_ON_CASE = "runs.judging.on_case.judges_on_case"

PUBLIC_URL = (os.environ.get("BLINDEVAL_URL") or served_url(HOME)).strip().rstrip("/")
_public = public_address(PUBLIC_URL)
_host = _public.hostname or ""
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
HTTPS = _public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
# The server speaks no TLS itself, so behind an https address there is at least one proxy.
PROXIES = number("BLINDEVAL_PROXIES", int(HTTPS))
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # includeSubDomains and preload would bind every host under this name, and those are not ours to bind.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "blindeval_session"
SESSION_COOKIE_AGE = 90 * 24 * 3600
CSRF_COOKIE_NAME = "blindeval_csrf"
CSRF_FAILURE_VIEW = "evalsite.views.stale_form"
APPEND_SLASH = False

if os.environ.get("DATABASE_URL"):
    _database = env.db("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(HOME / "blindeval.sqlite3")}
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# No admin site: it would show the key.
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "evaluations",
    "runs",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "evalsite.middleware.StaticFiles",
    "evalsite.middleware.protective_headers",
    "evalsite.network.RequestGuard",
    "evalsite.middleware.straight_to_api",
    "evalsite.middleware.DatabaseOutage",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "evalsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "evaluations.pages.content",
                "evaluations.pages.filters",
                "evaluations.pages.plots",
                "evaluations.pages.tabs",
            ],
            "libraries": {"rating": "evaluations.pages.rater.tags"},
        },
    }
]

AUTH_USER_MODEL = "evaluations.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

MEDIA_DIR = Path(os.environ.get("BLINDEVAL_MEDIA_DIR") or HOME / "media")
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    "media": {"BACKEND": "evaluations.storage.DurableStorage", "OPTIONS": {"location": MEDIA_DIR}},
}

DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_UPLOAD_FILES
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "evaluations.spool.SpoolingUploadHandler",
]
USE_I18N = False
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["evaluations.api.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "evaluations.api.negotiation.OnlyJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "evaluations.api.errors.as_json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "blindeval",
    "DESCRIPTION": "Blind human evaluation of model outputs.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_PATCH": False,
    "PREPROCESSING_HOOKS": ["evaluations.api.describing.describe_routes"],
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "evalsite.logs.WithoutTokens", "fmt": "%(asctime)s %(levelname)s %(message)s"}
    },
    "filters": {"keys": {"()": "runs.providers.environment.WithoutKeys"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["keys"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
