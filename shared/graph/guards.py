"""The checks that stand between what a model says and the graph. Pure."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from shared.graph.facts import Fact, Flaw
from shared.graph.names import Names, country_named, folded
from shared.graph.passages import LINES_ABOVE, Passage, headings_after, is_heading
from shared.graph.testimonials import is_outsider
from shared.site.graph import GraphSettings

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")


@dataclass(frozen=True)
class Guards:
    settings: GraphSettings
    company: str  # whose site it is

    @cached_property
    def _names(self) -> Names:
        return Names(self.settings.aliases)

    def check_shape(self, fact: Fact) -> Fact | Flaw:
        """Make the checks that need no passage, and return the fact with its names tidied."""
        relation, names = self.settings.all_relations.get(fact.relation), self._names
        if not relation or fact.subject_label not in relation.subjects:
            return Flaw.WRONG_LABELS
        if fact.object_label not in relation.objects:
            return Flaw.WRONG_LABELS
        name, detail = fact.object, fact.detail
        if fact.object_label == "Integration":
            name = names.without_company(name, self.company)
        if fact.object_label == "Location":
            name, detail = _city_and_country(name, detail or "")
            if not detail:
                return Flaw.NO_COUNTRY
        if not (folded(fact.subject) and folded(name)):
            return Flaw.MALFORMED
        if fact.object_label in ("Company", "Integration", fact.subject_label) and (
            names.key(fact.subject, fact.subject_label) == names.key(name, fact.object_label)
        ):
            return Flaw.SELF_RELATION
        return fact.model_copy(update={"object": name, "detail": detail})

    def check(self, claimed: Fact, passage: "Reading") -> Fact | Flaw:
        if isinstance(fact := self.check_shape(claimed), Flaw):
            return fact
        flaw = Flaw.QUOTE_NOT_FOUND
        for first, last in passage.places_of(fact.quote):  # the same words may be on two cards
            if not isinstance(result := self._check_at(fact, passage, first, last), Flaw):
                return result
            flaw = result
        return flaw

    def _check_at(self, fact: Fact, passage: "Reading", first: int, last: int) -> Fact | Flaw:
        near = _searchable(
            "\n".join([*passage.just_above(first), *passage.lines[first : last + 1]])
        )
        named = (fact.subject, fact.subject_label), (fact.object, fact.object_label)
        outsiders = [(name, label) for name, label in named if not self._is_own(name, label)]
        if not all(self._is_named(name, label, near) for name, label in outsiders):
            return Flaw.NAME_NOT_NEAR
        if fact.relation != "WORKS_AT":
            return fact
        around = passage.just_above(first), passage.lines[first : last + 2]
        if self._is_own(fact.object, "Company") and is_outsider(
            fact.subject, self._spellings(self.company), passage.headings_at(first), *around
        ):
            return Flaw.TESTIMONIAL
        is_shown = _searchable(fact.detail or "") in near + _searchable("\n".join(around[1]))
        return fact if is_shown else fact.model_copy(update={"detail": None})

    def _is_own(self, name: str, label: str) -> bool:
        """A site need not name its own company: it says "we"."""
        return label == "Company" and self._names.key(name) == self._names.key(self.company)

    def _is_named(self, name: str, label: str, near: str) -> bool:
        spellings = self._spellings(name) if label in ("Company", "Integration") else [name]
        return any(_searchable(each) in near for each in spellings)

    def _spellings(self, name: str) -> list[str]:
        aliases = self.settings.aliases.get(self._names.meant(name), ())
        return [name, self._names.key(name), *aliases]


class Reading:
    """A passage, made ready to find quotes in."""

    def __init__(self, passage: Passage) -> None:
        self._headings = passage.headings
        self.lines = [*passage.above, *passage.text.split("\n")]
        self._first_own = len(passage.above)
        words = [_searchable(line)[1:].lstrip() for line in self.lines]
        self._text = " " + "".join(words)
        self._ends = list(accumulate(map(len, words)))

    def places_of(self, quote: str) -> list[tuple[int, int]]:
        """Return the first and last line of each place where the quote's words stand."""
        wanted, places, at = _searchable(quote), [], -1
        while wanted.strip() and (at := self._text.find(wanted, at + 1)) >= 0:
            ends = self._ends
            places.append((bisect_right(ends, at), bisect_right(ends, at + len(wanted) - 2)))
        return places

    def headings_at(self, line: int) -> tuple[str, ...]:
        return headings_after(self._headings, self.lines[self._first_own : line + 1])

    def just_above(self, line: int) -> list[str]:
        """Return the nearest heading, and the lines above that belong to the same card."""
        above = self.lines[max(0, line - LINES_ABOVE) : line + 1]
        starts = [number for number, each in enumerate(above) if _starts_card(each)]
        return [*self.headings_at(line)[-1:], *above[max(starts, default=0) : -1]]


def _starts_card(line: str) -> bool:
    return is_heading(line) or line.startswith("|")


def _searchable(text: str) -> str:
    """Put a space around each word, so that `in` finds only whole words."""
    return f" {' '.join(_UNSPACED_CHARACTER.sub(_spaced, folded(text)).split())} "


def _spaced(character: re.Match[str]) -> str:
    return f" {character[0]} "


def _city_and_country(name: str, detail: str) -> tuple[str, str | None]:
    """Read "Porto" and "PT", or "Porto, Portugal" alone. "Austin, TX" keeps only its city."""
    city, _, rest = (part.strip() for part in name.partition(","))
    last = rest.rpartition(",")[2]
    # Two letters after a city may as well be a state's: "San Jose, CA" is not in Canada.
    spelled_out = last if len(last.strip()) > 2 or last.strip() in ("UK", "US") else ""
    return city, country_named(detail) or country_named(spelled_out)
