"""A file of sites with their known facts, and how a model's facts compare with those. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from shared.errors import SettingsError
from shared.graph.facts import PageFacts
from shared.graph.names import Names
from shared.graph.places import city_and_country
from shared.site.config import read_toml, validate
from shared.site.graph import GraphSettings
from shared.site.tables import Table
from shared.urls import identity

Triple = tuple[str, str, str]  # subject, relation and object. A location is "City, Country"


def _address(url: str) -> str:
    if not (found := identity(url)):
        raise ValueError(f"{url!r} is not a web address like https://example.com/about")
    return found


def _triple(parts: tuple[str, ...]) -> tuple[str, ...]:
    if len(parts) != 3:
        raise ValueError(f"{list(parts)} must be a subject, a relation and an object")
    return parts


class KnownPage(Table):
    company: str = Field(min_length=1)
    url: Annotated[str, AfterValidator(_address)]
    html: str = Field(min_length=1)
    facts: list[Annotated[tuple[str, ...], AfterValidator(_triple)]]


class KnownFacts(Table):
    graph: GraphSettings = GraphSettings()
    pages: list[KnownPage] = Field(min_length=1)


@dataclass(frozen=True)
class Score:
    right: int
    wrong: list[tuple[str, str]]  # a page and a fact, like `missed`
    missed: list[tuple[str, str]]

    @property
    def precision(self) -> float | None:
        return self._share(len(self.wrong))

    @property
    def recall(self) -> float | None:
        return self._share(len(self.missed))

    def _share(self, others: int) -> float | None:
        return round(self.right / (self.right + others), 3) if self.right + others else None


def load_known_facts(path: Path) -> KnownFacts:
    known, urls = validate(KnownFacts, read_toml(path), f"{path}: "), set()
    relations = known.graph.all_relations
    for page in known.pages:
        if page.url in urls:
            raise SettingsError(f"{path} has the page {page.url} twice.")
        urls.add(page.url)
        for _, relation, other in page.facts:
            if relation not in relations:
                raise SettingsError(f"{path}: {relation!r} is none of {', '.join(relations)}.")
            if relations[relation].objects == ("Location",) and not city_and_country(other, ""):
                raise SettingsError(f'{path}: write {other!r} like "Porto, Portugal".')
    return known


def score(known: KnownFacts, pages: Iterable[PageFacts]) -> Score:
    """A fact counts once for each page. Names compare as they merge, and titles do not count."""
    names = Names(known.graph.aliases)

    def keyed(url: str, subject: str, relation: str, other: str) -> tuple[object, tuple[str, str]]:
        place = city_and_country(other, "") or (other,)
        ends = [(names.key(subject),), tuple(map(names.key, place))]
        ends = sorted(ends) if relation == "PARTNERS_WITH" else ends  # it holds both ways
        return (identity(url), relation, *ends), (url, f"{subject} {relation} {other}")

    expected = dict(keyed(page.url, *fact) for page in known.pages for fact in page.facts)
    found = dict(keyed(page.url, *fact) for page in pages for fact in _from_the_model(page))
    wrong = [shown for key, shown in found.items() if key not in expected]
    missed = [shown for key, shown in expected.items() if key not in found]
    return Score(len(found) - len(wrong), wrong, missed)


def _from_the_model(page: PageFacts) -> Iterable[Triple]:
    for fact in (stated.fact for stated in page.kept if stated.source == "model"):
        country = f", {fact.detail}" if fact.object_label == "Location" else ""
        yield fact.subject, fact.relation, fact.object + country
