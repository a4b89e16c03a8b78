"""A site's own Markdown copy of a page, at `<page>.md`."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from shared.clean.mdx import plain_markdown, split_front_matter
from shared.codes import Code, Reason
from shared.fetch.base import Row, Target, failure, success
from shared.fetch.http.client import HttpClient, HttpError, RequestOptions
from shared.fetch.robots import RobotsUnreachable

MAX_TWIN_BYTES = 2 * 2**20

_TYPES = ("text/markdown", "text/x-markdown", "text/mdx", "text/plain", "application/octet-stream")
_TWIN = RequestOptions(
    accept="text/markdown,text/plain;q=0.9,*/*;q=0.1",
    max_bytes=MAX_TWIN_BYTES,
    wants_body=lambda reply: reply.media_type in _TYPES,
)
_HTML = re.compile(r"\s*<(!doctype|html|head|body|\?xml)\b", re.IGNORECASE)


def fetch_twin(http: HttpClient, refusal: Callable[[str], Reason | None], target: Target) -> Row:
    """Return the twin as the page's own row. `refusal` must not refuse an address for its `.md`."""
    for address in twin_addresses(target.url):
        try:
            if refusal(address):
                continue
            # A redirect is not followed: the page may have moved too, which its own fetch shows.
            reply = next(http.hops(address, _TWIN))
        except (HttpError, RobotsUnreachable):
            break
        if not reply.ok or reply.is_cut or _HTML.match(text := reply.text):
            continue
        front_matter, body = split_front_matter(text)
        if front_matter.get("noindex") == "true" or "noindex" in front_matter.get("robots", ""):
            break
        # The twin's own X-Robots-Tag is left out: sites mark the copy noindex, not the page.
        if markdown := plain_markdown(body):
            title = front_matter.get("title", "")
            return success(target, target.url, markdown=markdown, page_title=title)
    return failure(target, Code.NO_TWIN, "no Markdown twin")


def twin_addresses(url: str) -> list[str]:
    parts = urlsplit(url)
    if parts.query or parts.fragment:
        return []  # a twin of the bare path would be another page's text
    if parts.path.endswith("/"):
        beside = [f"{url[:-1]}.md"] if parts.path != "/" else []
        return [*beside, f"{url}index.md", f"{url}index.html.md"]
    if url.endswith(".html"):
        return [f"{url}.md", f"{url.removesuffix('.html')}.md"]
    return [f"{url}.md"]
