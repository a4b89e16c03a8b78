"""Noticing that `/docs` was served as `/docs/`, when the record does not say so. Pure.

Relative links then resolve one folder too high. If they are dead, the frontier queues `/docs/`.
"""

import re
from collections.abc import Collection, Sequence

import ada_url

from shared.site.seeds import seed_folder
from shared.urls import identity, origin

_SAMPLE = 8
_RELATIVE = re.compile(r"""(?:href=["']?|\]\()(?![/?]|[\w+.-]+:)([^\s"'<>()#]+)""", re.IGNORECASE)


def doubtful_links(
    page: str, source: str, links: Collection[str], drop_params: Sequence[str]
) -> tuple[str, ...]:
    """Return some of a page's links that would lead elsewhere if it were a folder."""
    if f"{page}/" != origin(page) + seed_folder(page):
        return ()
    hrefs = (href for href in _RELATIVE.findall(source) if ada_url.URL.can_parse(href, page))
    urls = dict.fromkeys(identity(ada_url.join_url(page, href), drop_params) for href in hrefs)
    return tuple(url for url in urls if url and url in links)[:_SAMPLE]
