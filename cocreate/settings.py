import logging
from pathlib import Path
from typing import Any

import django_stubs_ext
from tzlocal import get_localzone_name

from cocreate.config import backends
from cocreate.config.environment import open_data_folder, origin_of, read_config, stored_secret_key
from cocreate.config.logs import log_settings
from cocreate.web.security import PROTOCOL, content_policy

django_stubs_ext.monkeypatch()

CONFIG = read_config()
DATA_DIR = open_data_folder(CONFIG.cocreate_data_dir)
MODELS_DIR = (CONFIG.cocreate_models_dir or DATA_DIR / "models").expanduser().absolute()

MEDIA_ROOT = (CONFIG.cocreate_files_dir or DATA_DIR / "files").expanduser().absolute()
STORAGES = {
    "default": backends.file_storage(CONFIG),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DEBUG = False
SECRET_KEY = CONFIG.cocreate_secret_key or stored_secret_key(DATA_DIR)
SALT_KEY = "cocreate.model-keys"

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS: list[str] = []
if public := CONFIG.cocreate_public_url:
    ALLOWED_HOSTS.append(public.host or "")
    CSRF_TRUSTED_ORIGINS.append(origin_of(public))
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = public.scheme == "https"
# Only the LangGraph protocol's routes, which take a token and never a login's cookie.
CORS_URLS_REGEX = r"^/(ok|info|assistants|threads|runs|store)(/|$)" if CONFIG.cocreate_cors_origins else "$^"
CORS_ALLOWED_ORIGINS = [origin_of(url) for url in CONFIG.cocreate_cors_origins]
CORS_ALLOW_HEADERS = ["authorization", "content-type", "last-event-id", "prefer", "x-api-key"]
CORS_EXPOSE_HEADERS = ["content-location", "location", "x-pagination-next", "x-pagination-total"]
# Cookies ignore ports, so the stock names would clash with any other Django site on localhost.
SESSION_COOKIE_NAME = "cocreate_session"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
# These routes read their file from disk, and take a far larger one from someone who is signed in.
LARGE_UPLOAD_SIZE = 2 * 1024 * 1024 * 1024
LARGE_UPLOAD_PATHS = (
    r"/api/v1/projects/(import|[\w-]+/(conversations/import|conversation-uploads|documents/import))"
)
USER_OF_HEADERS = "cocreate.accounts.auth.user_of_socket"

INSTALLED_APPS = [
    "agents",
    "agents.batches",
    "agents.protocol",
    "agents.translation",
    "cocreate.apps.McpConfig",
    "cocreate.apps.ResearchConfig",
    "cocreate.apps.ReviewConfig",
    "cocreate.apps.UserDataConfig",
    "memory",
    "cocreate.links",
    "cocreate.story",
    "cocreate.operations",
    "cocreate.project_templates",
    "cocreate.conversation_import",
    "cocreate.conversations",
    "cocreate.documents",
    "cocreate.apps.ProjectsConfig",
    "cocreate.apps.LlmConfig",
    "cocreate.apps.JobsConfig",
    "cocreate.apps.AccountsConfig",
    "modes",
    "ninja",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
# It has no tables, and is slow to import.
OIDC_APP = "allauth.socialaccount.providers.openid_connect"
if CONFIG.cocreate_oidc_issuer:
    INSTALLED_APPS.append(OIDC_APP)
MIDDLEWARE = [
    "servestatic.middleware.ServeStaticMiddleware",
    "cocreate.operations.monitoring.MonitoringMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "cocreate.web.http.TimeZoneMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "cocreate.accounts.auth.SignInMiddleware",
    "cocreate.web.http.RefusalMiddleware",
]
CONTENT_SECURITY_POLICY = {"DIRECTIVES": content_policy(CONFIG)}
if public and public.scheme == "https":
    MIDDLEWARE.insert(1, "cocreate.web.security.UnknownProtocolMiddleware")
    SECURE_PROXY_SSL_HEADER = (PROTOCOL, "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    # Less than the year that browsers' preload lists ask for, so nobody can enter the host there.
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60
ROOT_URLCONF = "cocreate.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "cocreate.web.template_tags",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

DATABASES: dict[str, dict[str, Any]] = {"default": backends.database(CONFIG, DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "cocreate.accounts.tokens.RevokeOnPasswordChange"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
PROJECTS_OF = "cocreate.projects.actions.projects_of"
INVITATIONS = "cocreate.projects.members"
# For the export of a user's data: the models of `agents`, each with the way from it to the user.
EXPORTED_ROWS = {
    "protocol.Assistant": "mode__owner",
    "protocol.Home": "user",
    "protocol.StoreItem": "user",
    "protocol.Thread": "user",
    "protocol.ThreadRun": "thread__user",
    "batches.Batch": "user",
    "translation.Translation": "document__project__memberships__user",
    "research.CitationCheck": "document__project__memberships__user",
    "research.Source": "project__memberships__user",
    "review.OwnJudge": "project__memberships__user",
    "review.Report": "version__document__project__memberships__user",
    "review.Finding": "report__version__document__project__memberships__user",
    "story.Story": "project__memberships__user",
    "story.Reading": "story__project__memberships__user",
    "story.Subject": "story__project__memberships__user",
    "story.Fact": "story__project__memberships__user",
    "story.Contradiction": "story__project__memberships__user",
}
EMAIL_BACKEND = "cocreate.accounts.passwords.MailBackend"

ACCOUNT_ADAPTER = "cocreate.accounts.oidc.AccountAdapter"
SOCIALACCOUNT_ADAPTER = "cocreate.accounts.oidc.SocialAccountAdapter"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = public.scheme if public else "http"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_UNIQUE_EMAIL = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_NAME = "cocreate_language"
LANGUAGE_COOKIE_AGE = 400 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = get_localzone_name() or "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
SERVESTATIC_USE_FINDERS = True
# File names carry no hash, so browsers must revalidate, or an upgrade would mix old and new modules.
SERVESTATIC_MAX_AGE = 0

CHANNEL_LAYERS = {"default": backends.channel_layer(CONFIG)}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS = backends.broker(CONFIG)
# Left to itself, Celery would accept any certificate.
CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"} if CONFIG.redis_url.startswith("rediss:") else False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_IMPORTS = [
    "cocreate.conversation_import.uploads",
    "cocreate.documents.live.tasks",
    "cocreate.story.tasks",
    "memory.proposals.habits",
]
CELERY_BEAT_SCHEDULE = {
    "jobs": {"task": "cocreate.jobs.tasks.sweep", "schedule": 2},
    "runs": {"task": "cocreate.conversations.tasks.sweep", "schedule": 10},
    "typing": {"task": "cocreate.documents.live.tasks.sweep", "schedule": 10},
    "memory": {"task": "memory.tasks.sweep", "schedule": 15 * 60},
    "story": {"task": "cocreate.story.tasks.sweep", "schedule": 60},
    "uploads": {"task": "cocreate.conversation_import.uploads.sweep", "schedule": 60},
    "habits": {"task": "memory.proposals.habits.sweep", "schedule": 60},
}

JOB_HANDLERS = {
    "title": "cocreate.conversations.tasks.name_conversation",
    "summary": "cocreate.conversations.tasks.summarize_conversation",
    "batch": "agents.batches.jobs.run_batch",
    "comment_answer": "agents.comments.answers.answer_comment",
    "mention_mail": "cocreate.documents.feedback.mentions.mail_mention",
    "reflection": "memory.tasks.reflect_on_message",
    "consolidation": "memory.tasks.consolidate",
    "draft_check": "memory.tasks.check_draft",
    "outdated_search": "memory.tasks.search_for_outdated",
    "document_update": "memory.tasks.update_documents",
    "style_guide": "memory.tasks.read_style_guide",
    "past_reading": "memory.proposals.from_conversations.read_past",
    "writers_edits": "memory.proposals.habits.learn_habits",
    "story": "cocreate.story.jobs.work_on_story",
    "deletion": "cocreate.user_data.deletion.finish_deletion",
    "ping": "cocreate.operations.doctor.ping",
}
# How long the work of a process that has died stays claimed.
RUN_LEASE_SECONDS = 25
JOB_LEASE_SECONDS = 30
JOB_RETRY_SECONDS = [5, 60]
MODEL_RETRY_SECONDS: list[float] = [1, 3, 8]
# How long a model's first use waits to hear its limits from its server. With 0, no server is asked.
MODEL_LOOKUP_SECONDS = 3
# How long a project's texts must have been left alone before their changes are read.
STORY_QUIET_SECONDS = 5 * 60
WATCHED_TABLES = "agents.turns.snapshot.WATCHED"
BUILTIN_WARM_UP = "agents.prompting.assembly.shared_prefix"
AVAILABLE_MODELS = "cocreate.llm.model_choice.available_models"

NINJA_PAGINATION_CLASS = "cocreate.web.api_input.Paging"

LOGGING = log_settings(CONFIG.cocreate_log_format)
if CONFIG.cocreate_log_format != "full":
    # A library's warning can quote a model's output, and would be printed past the formatter.
    logging.captureWarnings(True)
