"""Whether one page looks like a tool, or like another view or a copy of some other page. Pure."""

import re
from urllib.parse import unquote, urlsplit

from shared import lazy_re
from shared.clean.markdown import visible
from shared.clean.model import Draft
from shared.clean.text import count_words, words
from shared.corpus.signs import Kind, Sign
from shared.discover.address_words import read_address
from shared.urls import origin

MAX_TOOL_WORDS = 60
MAX_NOTE_WORDS = 12
_MAX_TOOL_CHARS = 4000

_VERBS = r"edit|diff|print|reply|quote"
_ACTIONS = rf"{_VERBS}|history|revisions?|backlinks?|raw|export(?:_\w+)?"
_VIEW_PARAMETER = lazy_re.compile(
    rf"(?:action|veaction|do)=(?:{_ACTIONS}|source|info|login|register|resendpwd)"
    rf"|do=(?:media|index|recent)|(?:mode|view|op)=(?:{_VERBS})"
    r"|(?:oldid|diff|replytocom|add-to-cart)=(?:[1-9]\d*|prev|next|cur)|rev=\d{9,}|redirect=no"
    r"|print(?:able)?=(?:1|y|yes|true|on|print|pdf|)",
    re.IGNORECASE,
)
_VIEW_PATH = lazy_re.compile(rf"/(?:[_+@]+(?:{_ACTIONS}|source|dir|plugin)|revisions/\d+)(?:/.*)?$")
_ACTION_PATH = lazy_re.compile(
    rf"/(?:{_ACTIONS}|add|create|write|share|amp|embed|comment-page-\d+)(?:\.html?|/\d*)?$"
)
_WIKI_TOOL = lazy_re.compile(r"[/=](Special|(?:[A-Z]\w*[_ +]t|T)alk):\S")
_TOOL_WORD = lazy_re.compile(
    r"[/=](?:search|cart|basket|checkout|wishlist|compare|register|sign-?(?:in|up)|log-?in"
    r"|(?:\w+[-_])?password(?:[-_]\w+)?|(?:my-)?account|posting|reply|edit)(?:[&;]|$)"
)
_OF_ARTICLES = lazy_re.compile(r"/(?:help|support|faqs?|kb|how-?to|features?|blog|wiki|glossary)/")
_FIGURE = lazy_re.compile(r"[1-9]\d")  # as in an event's date or fee, above its form
_IS_EMPTY = lazy_re.compile(
    r"\b(?:is|are) (?:currently )?empty\b|\bno (?:more )?(?:items|products)\b"
)
_MEMBER_FIGURES = lazy_re.compile(
    r"\b(?:joined|member since|last (?:active|seen|visit)|total posts)\b"
)
_REDIRECT_NOTE = lazy_re.compile(
    r"^(?:[*_(> ]*+(?:redirected from|weitergeleitet von|redirigé depuis|redirigido desde)\b"
    r"|\(.{0,500}[?&]redirect=no\b)(?:(?![.!] ).)*+$\n*",
    re.IGNORECASE | re.MULTILINE,
)


def tool_sign(url: str, body: str, draft: Draft) -> Sign | None:
    """Its address or its markup must name a tool, and the page itself must agree."""
    stated, title, namespace = draft.stated, draft.title, _WIKI_TOOL.search(unquote(url))
    if stated.kind == "wiki tool" or (namespace and words(title).startswith(words(namespace[1]))):
        return Sign(Kind.TOOL, "a wiki's talk, user or special page")
    if draft.clues.password_field and body.startswith("#") and "\n" not in body:
        return Sign(Kind.TOOL, "a password form")
    if len(body) > _MAX_TOOL_CHARS or "```" in body:
        return None
    address = read_address(url)
    is_article = address.is_curated or stated.published_date or _OF_ARTICLES.search(address.route)
    is_named = not is_article and _TOOL_WORD.search(f"{address.route}&{urlsplit(url).query}")
    if not (is_named or address.is_profile or stated.kind == "attachment"):
        return None
    if count_words(text := words(visible(body))) > MAX_TOOL_WORDS:
        return None
    if stated.kind == "attachment":
        return Sign(Kind.TOOL, "an attachment's page")
    if is_named and ((stated.has_form and not _FIGURE.search(text)) or _IS_EMPTY.search(text)):
        return Sign(Kind.TOOL, "a form or a cart")
    if address.is_profile and len(set(_MEMBER_FIGURES.findall(text))) > 1:
        return Sign(Kind.TOOL, "a member's profile")
    return None


def view_sign(url: str, canonical: str) -> Sign | None:
    """Name the pages of which the address asks for another view."""
    parts = urlsplit(url)
    pairs = parts.query.split("&")
    plain = [pair for pair in pairs if not _VIEW_PARAMETER.fullmatch(pair)]
    path = _VIEW_PATH.sub("/", parts.path)
    if plain != pairs or path != parts.path:
        originals = [canonical, parts._replace(path=path, query="&".join(plain)).geturl()]
        if title := next((pair[6:] for pair in plain if pair.startswith("title=")), ""):
            originals.append(f"{origin(url)}/wiki/{title}")
        # `/index.php?action=history` and `/docs/_source` may be pages in their own right.
        address = read_address(url)
        is_sure = not address.is_curated if plain == pairs else bool(address.route or plain)
        kind = Kind.VIEW if is_sure else Kind.LIKELY_VIEW
        return Sign(kind, originals=tuple(filter(None, originals)))
    if (path := _ACTION_PATH.sub("", parts.path)) != parts.path:
        above = (path, path.rpartition("/")[0])  # as in `/shirt/reviews/add`
        return Sign(Kind.LIKELY_VIEW, originals=tuple(origin(url) + p for p in above if p))
    return None


def without_redirect_note(body: str) -> str:
    """Take out the line that only says by which address the reader came."""

    def kept(line: re.Match[str]) -> str:
        return line[0] if count_words(words(visible(line[0]))) > MAX_NOTE_WORDS else ""

    return _REDIRECT_NOTE.sub(kept, body, count=1).rstrip()
