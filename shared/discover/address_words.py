"""What the words of an address suggest about its page. None of it is enough by itself. Pure."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from shared.discover.shapes import Look, look_of

_ENDING = re.compile(r"(?:(?:^|/)(?:index|default))?\.(?:html?|php|aspx?|jsp|cgi)(?=/|$)")
_PAGER_PATH = re.compile(
    r"/(?:page|seite|pagina|p)/\d+/?$|/page-?\d+(?:\.html?|/)?$|(?<=/index)\d+"
)
_PAGER_PARAMETER = re.compile(r"(?:\w+[-_])?(?:paged?|pg|pagenum\w*|start|offset)=[\d,%C]+", re.I)
_FILTER_PARAMETER = re.compile(
    r"(?:\w+_)?(?:sort\w*|order_?(?:by)?|filters?\w*|facets?|refine\w*|price|limit|per_?page"
    r"|tags?|cat|categor\w+|author|search\w*|[qs]|query|keywords?|year|month|letter)\b[^=]*=.*",
    re.I,
)
_PICKS_ONE = re.compile(r"(?:^|&)(?:(?:(?:product|item|article|post)_?id|id|item|product)=|q=\w+/)")
# A word that the name of a group of pages follows, as in `/tag/apt`.
_GROUP = (
    r"(?:\w+[-_])?(?:tags?|tagged|categor(?:y|ies|ie|ia)|kategorie|schlagwort|labels?|term)"
    r"|authors?|autor|auteur|collections|brands?|manufacturer|series|search"
)
_PERSON = r"u|users?|members?|memberlist|(?:view)?profile"
_MONTH = r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NAMED_GROUP = re.compile(
    rf"/(?:{_GROUP}|{_PERSON})/[^/]+$|/(?:category|kategorie|catégorie|categoría):"
    rf"|/(?:19|20)\d\d/(?:[01]?\d|{_MONTH})(?:/[0-3]\d)?$|/archives?/(?:19|20)\d\d-?[01]\d$"
    r"|[/:](?:site-?map|recent[-_]?changes)$"
    rf"|/(?:{_PERSON})/[^/]+/(?:posts|topics|threads|replies|comments|activity|discussions)$"
)
_FEED = re.compile(
    r"/(?:blogs?|(?:\w+-)?archives?|news|posts?|articles|stories|latest|recent"
    r"|shop|store|products|catalog(?:ue)?|(?:19|20)\d\d)$"
)
_RESULTS = r"issues|tickets|activity|timeline|query|search|report/\d+"
_OF_RESULTS = re.compile(rf"/(?:{_RESULTS})$")
_LIST_WORD = re.compile(
    rf"/(?:{_GROUP}|{_PERSON}|c|forums?|viewforum|forumdisplay|boards?|topics?|threads)(?:/|$)"
    rf"|/(?:{_RESULTS})$"
)
_THREAD = re.compile(
    r"/(?:topics?|threads?|discussions?|questions?|[td])/(?!page\b)(?:[^?]*[-./])?\d+(?:[-/?]|\.html)"
    r"|/(?:tickets?|issues?|bugs?)/\d+\?|/(?:view|show)(?:topic|thread)"
    r"|[?&](?:topic|thread|tid|t)(?:_?id)?=\d"
)
_CURATED = re.compile(
    r"//docs?\.|/(?:docs?|documentation|manual|guides?|handbook|reference|api)/"
    r"|/(?:(?:our-|the-|meet-the-)?(?:team|people|staff)|leadership)/"
)
_PROFILE = re.compile(rf"[/=](?:{_PERSON})(?:[/&;]|$)")


@dataclass(frozen=True)
class Address:
    first_page: str  # without its pager and filters
    route: str  # its path in lower case, without a pager, a file's ending or a final slash
    is_paged: bool
    names_a_group: bool  # a tag, an author, a month, a filter or a search
    shows_results: bool  # of a search or a tracker's query, or a log of changes
    names_a_feed: bool  # the front of a blog or a shop
    has_list_word: bool  # anywhere in it
    is_thread: bool
    is_topic: bool  # `/topic/oak`, with no number: a thread in a forum, but a tag in a blog
    is_profile: bool  # a member's page, or one below it
    is_person: bool  # that, or an author's
    is_curated: bool  # in a manual, or among a firm's people, where lists are written by hand


@lru_cache(maxsize=4096)
def read_address(url: str) -> Address:
    parts = urlsplit(url)
    path = _PAGER_PATH.sub(lambda pager: "/" if pager[0][0] == "/" else "", parts.path)
    pairs = [pair for pair in parts.query.split("&") if pair]
    unpaged = [pair for pair in pairs if not _PAGER_PARAMETER.fullmatch(pair)]
    unfiltered = [pair for pair in unpaged if not _FILTER_PARAMETER.fullmatch(unquote(pair))]
    route = _ENDING.sub("", unquote(path).lower()).rstrip("/")
    is_curated = bool(_CURATED.search(f"//{parts.netloc}{route}/"))
    shows_results = not is_curated and bool(_OF_RESULTS.search(route))
    if shows_results and unpaged and look_of(url) is not Look.PICKS_A_PAGE:
        unfiltered = []  # whatever its fields are called
    query = unquote("&".join(unfiltered)).lower()
    # Some sites route by the query, as in `?route=product/category` or `?title=Category:Help`.
    routes = [route, *(f"/{value}" for value in re.split("[&=]", query)[1::2])]
    is_profile = not is_curated and bool(_PROFILE.search(f"{route}&{query}"))
    is_numbered_thread = bool(_THREAD.search(f"{route}?{query}") or _THREAD.search(f"/{query}"))
    is_topic = not is_numbered_thread and any("/topic/" in each for each in routes)
    return Address(
        first_page=parts._replace(path=path, query="&".join(unfiltered)).geturl(),
        route=route,
        is_paged=path != parts.path or unpaged != pairs,
        names_a_group=(unfiltered != unpaged and not _PICKS_ONE.search(unquote(parts.query)))
        or (any(map(_NAMED_GROUP.search, routes)) and (not is_curated or "/tags/" in route)),
        shows_results=shows_results,
        names_a_feed=not is_curated and bool(_FEED.search(route) or not (route or query)),
        has_list_word=not is_curated and any(map(_LIST_WORD.search, routes)),
        is_thread=is_numbered_thread or is_topic,
        is_topic=is_topic,
        is_profile=is_profile,
        is_person=is_profile or "/author" in route,
        is_curated=is_curated,
    )
