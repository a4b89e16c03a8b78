"""Tell a customer who praises a company from a member of its staff. Pure."""

import re
from collections.abc import Sequence

from shared.graph.names import folded

_PRAISE = re.compile(
    r"(?i)testimonial|\breviews\b|case stud|(?:customer|client|success) stor|(?:trusted|loved) by"
    r"|\bwhat\b.{0,40}\bsay|kind words|\b(?:our|happy) (?:customers|clients|users)\b"
    r"|kundenstimmen|témoignages|testimonios|depoimentos|お客様の声"
)
_STAFF = re.compile(
    r"(?i)\b(?:team|leadership|people|staff|employees|founders|management|équipe|equipo|equipa)\b"
)
_QUOTATION = re.compile(r"^>|^[-*_ ]*[\"“„«].{15}|[\"”»][*_ ]*(?:[-–—,]|$)")
_EMPLOYER = re.compile(r"(?: at | ?@ ?)(?=[^a-z])([^.,;:|()\n]+)")
_EARLIER = re.compile(r"(?i)\b(?:former|previous|before|prior|was|worked|studied|spent|ex)")
_ATTRIBUTION_CHARS = 80


def is_outsider(
    person: str,
    company: Sequence[str],
    headings: Sequence[str],
    above: Sequence[str],
    lines: Sequence[str],
) -> bool:
    """`company` has the spellings of the site's own. `lines` are the quote's, and the next one."""
    text = "\n".join([*above, *lines])
    after = re.split(re.escape(person), text, flags=re.IGNORECASE)[-1]
    attribution = "\n".join(after.split("\n")[:2])[:_ATTRIBUTION_CHARS]
    attribution = re.split(r"[\"“„«>#]|\. ", attribution)[0]
    if any(f" {folded(each)} " in f" {folded(attribution)} " for each in company):
        return False
    if (employer := _EMPLOYER.search(attribution)) and not _EARLIER.search(
        attribution[: employer.start()]
    ):
        return True
    for heading in reversed(headings):
        if _STAFF.search(heading) or _PRAISE.search(heading):
            return not _STAFF.search(heading)
    return any(map(_QUOTATION.search, [*above[-1:], *lines]))
