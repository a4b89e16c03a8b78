"""What a class, an id or a heading calls a part of a page. A label alone removes nothing."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from shared.clean import markup
from shared.clean.text import words

MAX_NAME_CHARS = 300
MAX_HEADING_CHARS = 200


class Label(IntEnum):
    CONTENTS = auto()
    NAVIGATION = auto()
    MENU = auto()
    FILTERS = auto()
    ASIDE = auto()
    FOOTER = auto()
    PROMPT = auto()
    NOTES = auto()  # belongs to the content, although "footer" may be in its name
    DETAILS = auto()  # of the page's subject
    CART = auto()
    COMMENTS = auto()
    COMMENT = auto()  # one of them
    ANSWERS = auto()
    DISCUSSION = auto()  # or the post that opens one
    REVIEWS = auto()
    OTHER_PAGES = auto()
    FURTHER_READING = auto()
    SIGNATURE = auto()
    PROFILE = auto()
    AUTHOR = auto()
    ONE_LAYOUT = auto()  # such as the one for phones
    CHROME = auto()  # a generator's own name for something that is never content


_COMMENTS = (
    r"(?:comments?|kommentare?|commentaires?|coment[aá]rios?"
    r"|comment[io]|reacties?|komentarz\w*|комментари\w+|コメント|评论|댓글)"
)
# Words of a class or id
_NAMES = {
    Label.CONTENTS: r"\w*toc|toctree|table ?of ?contents",
    Label.NAVIGATION: r"\w*nav|nav(?:bar|igation|header|footer|links?)|breadcrumbs?|pager"
    r"|pagination",
    Label.MENU: r"\w*menu|menubar|header|masthead|topbar|toolbar|banner|prev|next|skip|tags"
    r"|languages?|edit|actions|search|dropdown",
    Label.FILTERS: r"filters?|facets?|refinements?",
    Label.ASIDE: r"\w*sidebar|popup|modal|offcanvas|drawer|copyright",
    Label.FOOTER: r"\w*footer",
    Label.PROMPT: r"cookies?|consent|gdpr|newsletter|subscribe|signup|share|sharing|social|ads?"
    r"|advert\w*|promo|cta|feedback",
    Label.NOTES: r"(?:card|panel|table|blockquote) footer|(?:foot|end)notes?",
    Label.DETAILS: r"(?:product|event|job|course|recipe|property|vehicle|ticket|tour|room|listing)"
    r" (?:sidebar|aside|details?|info|facts|summary|form|options)|infobox|buy ?box"
    r"|add to (?:cart|basket|bag)",
    Label.CART: r"\w*(?:cart|basket)",
    Label.COMMENTS: r"comments|commentlist|respond|disqus"
    r"|comment (?:list|listing|area|section|thread|tree|wrap\w*|container|form)",
    Label.COMMENT: r"^comment$",
    Label.DISCUSSION: r"^(?:item |js )?(?:question|discussion|thread|forum|ticket|bug)"
    r"|(?:topic|issue) (?:post|starter|body|description)|(?:first|original|opening) post",
    Label.REVIEWS: r"reviews|review (?:list|widget|widg|section)",
    Label.OTHER_PAGES: r"related|recommend\w*|similar|up ?sells?|cross ?sells?|recently viewed",
    Label.SIGNATURE: r"\w*signature\w*|sig",
    Label.PROFILE: r"(?:post|message) ?(?:sidebar|profile|user|left)|user ?(?:info|details)|poster"
    r"|author pane",
    Label.AUTHOR: r"author (?:bio|box|card|info|profile|section|details|wrap\w*)|authors?$",
    Label.ONE_LAYOUT: r"mobile|desktop|tablet|sticky|cloned?|duplicate"
    r"|(?:xs|sm|md|lg|xl|small|medium|large) (?:hidden|hide|none|block|flex|up|down|only)",
}
# All that a heading says
_HEADINGS = {
    Label.ANSWERS: r"(?:\d+ |accepted |best )?(?:answers?|reply|replies|antworten|réponses)",
    Label.DETAILS: r"(?:product|event|job|course) (?:details|information)|(?:key|quick) facts"
    r"|at a glance|specifications",
    Label.COMMENTS: rf"(?:\d+|one|no) {_COMMENTS}(?: (?:on|to|zu|sur|en) .*)?"
    r"|(?:\d\d?|one) (?:responses?|replies|reply|thoughts?)(?: (?:on|to) .*)?"
    r"|(?:leave|post|write|submit) (?:a |your )?(?:reply|comment)(?: cancel reply)?"
    r"|schreibe einen kommentar.*|laisser un commentaire.*|deja una? (?:respuesta|comentario).*"
    rf"|(?:reader |user |member )?{_COMMENTS}(?: \d+)?"
    r"|(?:add (?:a |new |your )?|new )comment|join the (?:conversation|discussion)",
    Label.AUTHOR: r"(?:about|meet) the (?:authors?|writer)|authors?|written by.*",
    Label.REVIEWS: r"(?:customer |product |user |ratings? (?:and )?|\d+ )?(?:reviews?"
    r"|\w*bewertungen|avis(?: clients)?|opiniones|reseñas|recensioni|отзывы|レビュー)"
    r"(?: \d+| for .*)?",
    Label.OTHER_PAGES: r"(?:related|similar|recommended|suggested|other|more) (?:\w+ )?"
    r"(?:posts|products|items|threads|stories)|(?:\w+ ){1,6}also (?:bought|viewed|liked)\b.*"
    r"|you (?:may|might|ll|will|could) (?:also )?(?:like|love|enjoy|be interested).*"
    r"|(?:frequently )?bought together|recently viewed.*|recommended for you|complete the look.*"
    r"|pairs? (?:well|it) with|ähnliche (?:produkte|artikel|beiträge)"
    r"|das könnte .*(?:gefallen|interessieren)|(?:produits|articles) (?:similaires|apparentés)"
    r"|vous aimerez .*|(?:productos|artículos) relacionados|también te .*|prodotti correlati"
    r"|похожие \w+|関連(?:商品|記事)|相关(?:产品|文章)",
    Label.FURTHER_READING: r"(?:\w+ ){0,2}(?:related|similar|recommended|suggested|latest|recent"
    r"|popular|trending|featured|more|other)(?: (?:\w+ )?(?:posts?|articles?|stories|products?"
    r"|items?|threads?|topics?|discussions?|news|blogs?|content|recipes|insights|reads?|videos"
    r"|resources|guides|case studies|pages|searches|categories|collections)"
    r"(?: (?:from|in|on|by|for|like|about|you) .*)?)?"
    r"|(?:read|up) (?:this )?next|keep reading|more (?:from|in|like|on) .*|most (?:read|popular)",
}


def _any_of(patterns: dict[Label, str]) -> str:
    return "|".join(f"(?P<{label.name}>{pattern})" for label, pattern in patterns.items())


_NAME = re.compile(rf"(?<!\w)(?=(?:{_any_of(_NAMES)})\b)", re.ASCII)
_HEADING = re.compile(_any_of(_HEADINGS))
_CHROME = re.compile(markup.CHROME_CLASS)
_NAME_WORD = re.compile(r"(?<![a-z\d])[a-z]+|[A-Z][a-z]+|[A-Z]+")
# Such as has-sidebar, tag-cookies and top-[--nav-height], which do not say what the element is.
_MODIFIER = re.compile(r"^(?:has|with|no|without|is|tag|category)[-_].*|\[.*")
# The last word says what a thing is: share-price is a price, and promo-terms are terms.
_NAMES_A_FACT = re.compile(r" (?:terms|conditions|prices?|pricing|plans|rates|value|specs|recipe)$")


@lru_cache(maxsize=10_000)
def labels_in_name(name: str) -> dict[Label, str]:
    """Return what a class attribute or an id says, each with the words that say it."""
    found: dict[Label, str] = {}
    for each in name[:MAX_NAME_CHARS].split():  # far fewer than their combinations
        found |= _labels_in_class(each)
    return found


@lru_cache(maxsize=20_000)
def _labels_in_class(name: str) -> dict[Label, str]:
    if _CHROME.fullmatch(name):
        return {Label.CHROME: name}
    wording = " ".join(_NAME_WORD.findall(_MODIFIER.sub("", name))).lower()
    found = {Label[m.lastgroup]: m[m.lastgroup] for m in _NAME.finditer(wording) if m.lastgroup}
    if found and _NAMES_A_FACT.search(wording):
        found.pop(Label.PROMPT, None)
        found.pop(Label.NAVIGATION, None)
    return found


@lru_cache(maxsize=4096)
def label_of_heading(text: str) -> Label | None:
    match = _HEADING.fullmatch(words(text.strip()[:MAX_HEADING_CHARS]))
    return Label[match.lastgroup] if match and match.lastgroup else None
