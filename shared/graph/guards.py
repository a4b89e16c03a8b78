"""The checks that stand between what a model says and the graph. Pure."""

import re
from functools import lru_cache

from shared.clean.text import printable
from shared.graph.facts import Fact, Flaw
from shared.graph.names import Names, folded
from shared.graph.places import city_and_country
from shared.graph.quotes import QuoteFinder, QuoteInContext, has_words
from shared.graph.testimonials import is_outsider
from shared.site.graph import GraphSettings

_MARKDOWN = re.compile(r"\*\*|`|\\(?=\W|_)|^#+ ")
_ESCAPE_OR_BOLD = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*")


class Guards:
    def __init__(self, settings: GraphSettings, company: str) -> None:
        self.company = company  # whose site it is
        self._relations, self._aliases = settings.all_relations, settings.aliases
        self._names = Names(settings.aliases)

    def check_shape(self, fact: Fact) -> Fact | Flaw:
        """Make the checks that need no passage, and return the fact with its names tidied."""
        relation, names = self._relations.get(fact.relation), self._names
        if not relation or fact.subject_label not in relation.subjects:
            return Flaw.WRONG_LABELS
        if fact.object_label not in relation.objects:
            return Flaw.WRONG_LABELS
        subject, name, detail = _plain(fact.subject), _plain(fact.object), _plain(fact.detail or "")
        if fact.object_label == "Integration":
            name = names.without_company(name, self.company)
        if fact.object_label == "Location":
            if not (place := city_and_country(name, detail)):
                return Flaw.NO_COUNTRY
            name, detail = place
        if not (folded(subject) and folded(name)):
            return Flaw.MALFORMED
        if fact.object_label in ("Company", "Integration", fact.subject_label) and (
            names.key(subject, fact.subject_label) == names.key(name, fact.object_label)
        ):
            return Flaw.SELF_RELATION
        return _with(fact, subject=subject, object=name, detail=detail or None)

    def check(self, claimed: Fact, passage: QuoteFinder) -> Fact | Flaw:
        """Make every check. A fact that passes has its quote as the page spells it."""
        if isinstance(fact := self.check_shape(claimed), Flaw):
            return fact
        flaw = Flaw.QUOTE_NOT_FOUND
        for found in passage.find(fact.quote):  # the same words may be on two cards
            if not isinstance(result := self._check_at(fact, found), Flaw):
                return result
            flaw = result
        return flaw

    def _check_at(self, fact: Fact, found: QuoteInContext) -> Fact | Flaw:
        ends = (fact.subject, fact.subject_label), (fact.object, fact.object_label)
        if not all(self._is_own(*end) or self._is_named(*end, found.near) for end in ends):
            return Flaw.NAME_NOT_NEAR
        detail = fact.detail
        if fact.relation == "WORKS_AT":
            is_own = self._is_own(fact.object, fact.object_label)
            if is_own and is_outsider(fact.subject, self._is_own, found):
                return Flaw.TESTIMONIAL
            detail = detail if _has_title(fact.subject, detail or "", found) else None
        return _with(fact, quote=_as_shown(found.quote), detail=detail)

    def _is_own(self, name: str, label: str = "Company") -> bool:
        """A site need not name its own company: it says "we"."""
        return label == "Company" and self._names.key(name) == self._names.key(self.company)

    def _is_named(self, name: str, label: str, near: str) -> bool:
        aliases = self._aliases.get(self._names.meant(name), ())
        return any(has_words(near, each) for each in (name, self._names.key(name, label), *aliases))


def _has_title(person: str, title: str, found: QuoteInContext) -> bool:
    """A title above a person's name, and outside the quote, is the one before's."""
    lines = [*found.above, *found.lines, found.below]
    named = [number for number, line in enumerate(lines) if has_words(line, person)]
    return has_words("\n".join(lines[min([*named, len(found.above)]) :]), title)


def _as_shown(quote: str) -> str:
    """Take out the Markdown that would keep a reader from finding the quote on its page."""
    return _ESCAPE_OR_BOLD.sub(lambda match: match[1] or "", quote)


def _with(fact: Fact, **values: str | None) -> Fact:
    """Most facts need no change, and a copy takes a tenth of the guards' time."""
    return fact if values.items() <= vars(fact).items() else fact.model_copy(update=values)


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    """Take off the Markdown that a model copied with a name, and control codes that it added."""
    return " ".join(_MARKDOWN.sub("", printable(name)).split())
