"""Adding to a version what reconcile needs to tell content from listings, views and copies."""

from dataclasses import replace

from shared.clean.hashes import fingerprint
from shared.clean.model import Draft, Page
from shared.corpus.signs import Kind, Sign, outline
from shared.corpus.versions import Version
from shared.normalize.listings import listing_signs
from shared.normalize.views import tool_sign, view_sign, without_redirect_note
from shared.site.settings import Site
from shared.urls import identity


def with_signs(version: Version, url: str, page: Page, draft: Draft, site: Site) -> Version:
    signs = signs_of(url, page, draft, site)
    is_copy = any(sign.kind is Kind.COPY for sign in signs)
    body = without_redirect_note(page.body) if is_copy else page.body
    return replace(version, signs=signs, outline=outline(body))


def signs_of(url: str, page: Page, draft: Draft, site: Site) -> tuple[Sign, ...]:
    canonical = identity(draft.stated.canonical, site.drop_params) or url
    canonical = "" if canonical == url else canonical
    signs = (
        tool_sign(url, page.body, draft),
        view_sign(url, canonical),
        *listing_signs(url, page, draft, site),
        _copy_sign(canonical, page.body) if canonical else None,
    )
    return tuple(filter(None, signs))


def _copy_sign(canonical: str, body: str) -> Sign:
    return Sign(
        Kind.COPY, originals=(canonical,), fingerprint=fingerprint(without_redirect_note(body))
    )
