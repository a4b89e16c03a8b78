"""What the pages of one host have in common."""

from collections import Counter
from functools import cached_property

from pydantic import BaseModel

from shared.clean.line_features import Line


class Template(BaseModel, frozen=True, defer_build=True):
    """Text is held as keys, which are hashes. Stored state hashes its JSON, names included."""

    host: str = ""
    pages: int = 0  # in the sample that it was learned from
    phrases: tuple[int, ...] = ()  # each key as often as most pages have it; also `targets_key`s
    notices: tuple[int, ...] = ()  # the lines of banners
    prefixes: tuple[str, ...] = ()  # of titles
    suffixes: tuple[str, ...] = ()
    menus: tuple[int, ...] = ()  # pairs of links that are neighbours in a menu
    captions: tuple[int, ...] | None = None  # the headings of teasers. Format 1 had none

    @cached_property
    def repeats(self) -> Counter[int]:
        return Counter(self.phrases)

    @cached_property
    def menu_pairs(self) -> frozenset[int]:
        return frozenset(self.menus)

    def has_all_of(self, line: Line) -> bool:
        return all(phrase.key in self.repeats for phrase in line.phrases)


class Boilerplate(BaseModel, frozen=True, defer_build=True):
    """What has been learned about a site."""

    templates: tuple[Template, ...] = ()

    def template_for(self, url: str) -> Template:
        host = host_of(url)
        return next((each for each in self.templates if each.host == host), None) or Template()


def host_of(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")
