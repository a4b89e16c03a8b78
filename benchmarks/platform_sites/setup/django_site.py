"""What the scripts of the Django platforms share. They run in the platform's own environment."""

import runpy
from pathlib import Path
from types import ModuleType

import django
from any_site import CONTENT
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command

DJANGO_APPS = ("auth", "contenttypes", "sessions", "messages")
COMMON_SETTINGS = {
    "DEBUG": False,
    "SECRET_KEY": "a site that lives for a minute",
    "ALLOWED_HOSTS": [".example.com"],
    "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    "STATIC_URL": "/static/",
    "USE_TZ": True,
}


def settings_in(package: ModuleType, file: str) -> dict:
    names = runpy.run_path(str(Path(package.__file__).parent / file))
    return {name: value for name, value in names.items() if name.isupper()}


def project(*apps: str, middleware=(), context_processors=(), template_folders=()) -> dict:
    """Return the settings of a new Django project, for a platform that has no project template."""
    return {
        "INSTALLED_APPS": [*(f"django.contrib.{app}" for app in DJANGO_APPS), *apps],
        "MIDDLEWARE": [
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            *middleware,
        ],
        "TEMPLATES": [
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "DIRS": template_folders,
                "APP_DIRS": True,
                "OPTIONS": {
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        *context_processors,
                    ]
                },
            }
        ],
    }


def start(**platform_settings) -> dict:
    """Create the database and its users, and return those by name."""
    settings.configure(**platform_settings | COMMON_SETTINGS)
    django.setup()
    call_command("migrate", verbosity=0)
    call_command("createcachetable")
    users = get_user_model().objects
    return {name: users.create_user(name, f"{name}@example.com") for name in CONTENT["signatures"]}
