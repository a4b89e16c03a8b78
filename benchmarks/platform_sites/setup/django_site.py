"""What the scripts of the Django platforms share. They run in the platform's own environment."""

import json
import runpy
import sys
from datetime import datetime, timedelta
from pathlib import Path
from types import ModuleType
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

CONTENT = json.loads(Path("content.json").read_text())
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


def start(**platform_settings) -> dict:
    """Create the database and its users, and return those by name."""
    settings.configure(**platform_settings | COMMON_SETTINGS)
    django.setup()
    call_command("migrate", verbosity=0)
    call_command("createcachetable")
    users = get_user_model().objects
    return {name: users.create_user(name, f"{name}@example.com") for name in CONTENT["signatures"]}


def date_of(page: dict, reply: int = 0) -> datetime:
    return datetime.fromisoformat(page["date"]) + timedelta(minutes=97 * reply)


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_) -> None:
        pass


def serve(real: list[str], optional: list[str]) -> None:
    Path("pages.json").write_text(json.dumps({"real": real, "optional": optional}))
    application = get_wsgi_application()
    make_server(
        "127.0.0.1", int(sys.argv[1]), application, handler_class=QuietHandler
    ).serve_forever()
