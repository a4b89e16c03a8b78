"""Recognizing a session id by where it stands, when its value could as well name a page. Pure."""

import re
from urllib.parse import urlsplit

from shared.urls import as_sent, origin

_PARAMETER = re.compile(r"(?<=[?&;])(?:_*sid|sess(?:ion)?[_-]?id)=[^&;?#/]*", re.IGNORECASE)


def without_session_ids(page: str, links: tuple[str, ...]) -> tuple[str, ...]:
    """Take a `sid` out of a page's links if all of those to its own host have one.

    An id that names a story is on the links to stories, and not on the menu's too.
    """
    own, plain = f"{origin(page)}/", {}
    for link in links:
        if link.startswith(own) and link.partition("#")[0] != page:
            found = _PARAMETER.search(link)
            if not found or found[0] in _PARAMETER.findall(page):  # such as one shop of several
                return links
            before, after = link[: found.start()], link[found.end() :]
            is_in_query = before[-1] != ";" and after.startswith("&")
            plain[link] = as_sent(before + after[1:] if is_in_query else before[:-1] + after)
    paths = {urlsplit(link).path for link in plain.values()}
    tells_pages_apart = len(plain) > 2 * len(set(plain.values()))
    if len(paths) < 2 or tells_pages_apart:
        return links
    return tuple(dict.fromkeys(plain.get(link, link) for link in links))
