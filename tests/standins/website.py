"""A website on loopback that a test can edit, and that remembers what was asked of it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.standins.server import LoopbackServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, status=301):
    return Reply("", status, {"Location": location})


def html(title, *paragraphs, links=(), head=""):
    """A page with a menu of `links`, a heading and paragraphs."""
    menu = "".join(f'<a href="{link}">{link}</a>' for link in links)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs or [f"All about {title}."])
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><nav>{menu}</nav><main><h1>{title}</h1>{text}</main></body></html>"
    )


def sitemap(web, dates):
    entries = (
        f"<url><loc>{web.url}{p}</loc><lastmod>{d}</lastmod></url>" for p, d in dates.items()
    )
    return Reply(f"<urlset>{''.join(entries)}</urlset>", headers={"Content-Type": "text/xml"})


def fetched(web):
    """The pages that were requested since the last call."""
    paths = [path for path in web.requests if not re.search(r"robots|sitemap|llms", path)]
    web.requests.clear()
    return paths


def chain(length):
    return {
        f"/{n or ''}": html(f"Step {n}", links=[f"/{n + 1}"][: length - 1 - n])
        for n in range(length)
    }


def flat(count):
    paths = [f"/p{number}" for number in range(count)]
    return {"/": html("Home", links=paths)} | {path: html(path) for path in paths}


class Website:
    """`pages` maps a path with its query to HTML, a Reply, or a function of the request."""

    def __init__(self, pages=None):
        self.pages = dict(pages or {})
        self.fallback = Reply("Not found", 404)
        self.requests = []  # the paths of GET requests
        self.heads = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append(self.path)
                body = self.answer()
                with suppress(ConnectionError):  # a client may hang up on a body it does not want
                    self.wfile.write(body)

            def do_HEAD(self):
                site.heads.append(self.path)
                self.answer()

            def answer(self):
                reply = site.pages.get(self.path, site.fallback)
                reply = reply(self) if callable(reply) else reply
                reply = reply if isinstance(reply, Reply) else Reply(reply)
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.send_response(reply.status)
                defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
                for name, value in (defaults | reply.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                return body

            def log_message(self, *_):
                pass

        self.server = LoopbackServer(Handler)
        self.url = self.server.url

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()


def filtered_shop(start, between, value=""):
    """A fallback for `/shop`, where every page links to itself with one more of 20 filters."""

    def shop(request):
        chosen = set(re.findall(rf"f\d+{value}", request.path))
        links = [start + between.join(sorted(chosen | {f"f{n}{value}"})) for n in range(20)]
        return html(request.path, links=links) if "shop" in request.path else Reply("", 404)

    return shop
