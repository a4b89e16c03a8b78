"""Adding to a version what reconcile needs to tell content from listings, views and copies."""

from dataclasses import replace

from shared.clean.hashes import fingerprint
from shared.clean.model import Draft, Page
from shared.corpus.signs import OUTLINE_LINES, Kind, Sign, outline
from shared.corpus.versions import Version
from shared.normalize.listings import listing_sign, shown
from shared.normalize.views import is_redirect_note, tool_sign, view_sign
from shared.site.settings import Site
from shared.urls import identity


def with_signs(version: Version, url: str, page: Page, draft: Draft, site: Site) -> Version:
    signs = signs_of(url, page.body, draft, site)
    return replace(version, signs=signs, outline=_outline(page.body))


def signs_of(url: str, body: str, draft: Draft, site: Site) -> tuple[Sign, ...]:
    canonical = identity(draft.stated.canonical, site.drop_params) or url
    canonical = "" if canonical == url else canonical
    signs = (
        tool_sign(url, body, draft),
        view_sign(url, canonical),
        listing_sign(url, body, draft.stated, site),
        Sign(Kind.COPY, originals=(canonical,)) if canonical else None,
    )
    return tuple(filter(None, signs))


def _outline(body: str) -> str:
    lines: list[str] = []
    at = 0
    while at < len(body) and len(lines) < OUTLINE_LINES:
        end = body.find("\n", at) + 1 or len(body)
        line, at = body[at:end].strip(), end
        if line and not is_redirect_note(line) and (text := shown(line)):
            lines.append(text)
    return outline(lines, fingerprint(body[at:]) if at < len(body) else "")
