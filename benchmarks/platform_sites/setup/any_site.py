"""What the platforms' scripts share. They run in the platform's own environment."""

import json
import re
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server

CONTENT = json.loads(Path("content.json").read_text())


def date_of(page: dict, reply: int = 0) -> datetime:
    return datetime.fromisoformat(page["date"]) + timedelta(minutes=97 * reply)


def words_of(title: str) -> list[str]:
    """Return the words that name a page in its address."""
    return re.findall("[a-z0-9]+", title.lower())[:8]


def write_pages(real: list[str], optional: list[str]) -> None:
    Path("pages.json").write_text(json.dumps({"real": real, "optional": optional}))


class Quiet:
    def log_message(self, *_) -> None:
        pass


class QuietHandler(Quiet, WSGIRequestHandler):
    pass


def serve(application: Callable, real: list[str], optional: list[str]) -> None:
    write_pages(real, optional)
    make_server(
        "127.0.0.1", int(sys.argv[1]), application, handler_class=QuietHandler
    ).serve_forever()
