"""Tell a customer who praises a company, or its investor, from a member of its staff. Pure."""

import re
from collections.abc import Callable

from shared.graph.quotes import QuoteInContext

ATTRIBUTION_CHARS = 80

_STAFF_HEADING = re.compile(
    r"(?i)\bour (?:\w+ )?(?:team|people|staff|employees|founders|leaders(?:hip)?)\b|\blife at\b"
    r"|^#+ (?:meet )?(?:the |notre |l'|nuestro |a nossa |unser )?(?:(?:executive|management) )?"
    r"(?:team|leadership|people|staff|founders|management|équipe|equipo|equipa)(?: and | & |\W*$)"
)
_OUTSIDERS_HEADING = re.compile(
    r"(?i)testimonial|\breviews\b|case stud|(?:customer|client|success) stor|(?:trusted|loved) by"
    r"|\bwhat\b.{0,40}\bsay|kind words|\b(?:our|happy) (?:customers|clients|users)\b"
    r"|\b(?:investors|advis[eo]rs|alumni|speakers)\b"
    r"|kundenstimmen|témoignages|testimonios|depoimentos|お客様の声"
)
_QUOTATION = re.compile(r"^>|^[-*_ ]*[\"“„«].{15}|[\"”»][*_ ]*(?:[-–—,]|$)")
_FIELD_END = re.compile(r"[,|\n·–—():;]| - | at | of |@")
_EMPLOYER = re.compile(r"(?: at |(?<=\w) ?@ ?)[^\Wa-z]")
_NO_JOB_NOW = re.compile(
    r"(?i)\b(?:former(?:ly)?|previous(?:ly)?|before|prior|ex|was|worked|studied|spent|joined"
    r"|teaches|speaks|our)\b"
)


def is_outsider(person: str, is_the_company: Callable[[str], bool], found: QuoteInContext) -> bool:
    """The signs are tried in turn, and the clearest comes first."""
    lines = [*found.above, *found.lines, found.below]
    text, name = "\n".join(lines), re.escape(person)
    attribution = _attribution(name, text)
    if any(map(is_the_company, _FIELD_END.split(attribution))):
        return False
    employer = _EMPLOYER.search(attribution)
    if employer and not _NO_JOB_NOW.search(attribution[: employer.start()]):
        return True
    for heading in reversed(found.headings):
        if _STAFF_HEADING.search(heading) or _OUTSIDERS_HEADING.search(heading):
            return not _STAFF_HEADING.search(heading)
    is_ours = re.search(rf"(?i)\bour (?:[\w-]+,? ){{1,3}}\W*{name}|{name}\W+(?:is )?our\b", text)
    return not is_ours and any(map(_QUOTATION.search, lines))


def _attribution(name: str, text: str) -> str:
    """Return what follows a person's name, such as ", CTO at Globex"."""
    _, *parts = re.split(name, text, flags=re.IGNORECASE)
    after = "\n".join("".join(parts[-1:]).split("\n")[:2])
    return re.split(r"[\"“„«>#]|\. ", after[:ATTRIBUTION_CHARS])[0]
