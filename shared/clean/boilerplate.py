"""Stage 2: learning what a site repeats, and taking it out of each page."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from shared.clean import titles
from shared.clean.hashes import fingerprint
from shared.clean.header_footer import Edges, zone
from shared.clean.line_features import Line, read
from shared.clean.markdown import first_heading, in_block, is_code, join_lines, split_lines, visible
from shared.clean.model import Draft, Page, summarize_cuts
from shared.codes import Code, Reason

SAMPLE_PAGES = 100
MIN_PAGES = 3
LARGE_SITE_PAGES = 25
MAX_NOTICE_LINES = 8

NOTICE = "repeated notice"

_BUTTONS = re.compile(
    r"(?:(?:yes|no|thanks|ok|okay|got it|i|accept|agree|allow|reject|decline|deny|all|cookies?"
    r"|manage|settings|preferences|learn more|privacy|policy|close|dismiss|subscribe|ja|nein|oui"
    r"|non|sí|alle|tout|akzeptieren|ablehnen|accepter|refuser|aceptar|rechazar|同意|接受) ?){0,9}"
)
_CONSENT = re.compile(r"accept|agree|allow|got it|ok|akzeptieren|aceptar|同意|接受")

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class _Evidence:
    """The share of a host's pages that must agree."""

    phrase: float
    suffix: float
    notice_pages: int


_TO_LEARN = _Evidence(phrase=0.6, suffix=0.3, notice_pages=MIN_PAGES)
_TO_CHANGE = _Evidence(phrase=0.9, suffix=0.9, notice_pages=5)


class Template(BaseModel):
    """What the pages of one host have in common."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    host: str = ""
    pages: int = 0  # in the sample that it was learned from
    phrases: tuple[int, ...] = ()  # each as often as it stands on a page; also links' destinations
    notices: tuple[int, ...] = ()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()

    @cached_property
    def repeats(self) -> Counter[int]:
        return Counter(self.phrases)


class Boilerplate(BaseModel):
    """What has been learned about a site."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    templates: tuple[Template, ...] = ()


@dataclass
class _Tally:
    """On how many of a host's distinct pages each thing stands."""

    titles: dict[str, str] = field(default_factory=dict)  # by the hash of the page's text
    subjects: set[tuple[str, str]] = field(default_factory=set)
    phrases: Counter[tuple[int, int]] = field(default_factory=Counter)  # key and occurrence
    notices: Counter[int] = field(default_factory=Counter)
    destinations: set[tuple[str, int]] = field(default_factory=set)  # with the hash of the page

    def add(self, draft: Draft) -> None:
        lines = split_lines(draft.body)
        numbers = zone(lines, draft.delimited)
        near = [read(lines[number]) for number in numbers]
        # Link targets are left out, since copies of a page at two addresses differ in them.
        digest = f"{draft.delimited}{fingerprint(draft.body)}"
        known = self.titles.get(digest)
        self.titles[digest] = min(known or draft.title, draft.title)
        self.subjects.add((draft.title, first_heading(lines)))
        self.destinations.update((digest, line.destination) for line in near if line.destination)
        if known is None:
            counts = Counter(phrase.key for line in near for phrase in line.phrases)
            self.phrases.update((key, n) for key, count in counts.items() for n in range(count))
            self.notices.update({read(lines[number]).key for number in _notices(lines, numbers)})

    def template(self, host: str, evidence: _Evidence) -> Template:
        pages = len(self.titles)
        often = max(MIN_PAGES, evidence.phrase * pages)
        phrases = [key for key, _ in _common(self.phrases, often)]
        phrases += _common(Counter(key for _, key in self.destinations), often)
        prefixes = Counter(p for title in self.titles.values() for p in titles.prefixes(title))
        some = max(MIN_PAGES, evidence.suffix * pages)
        return Template(
            host=host,
            pages=pages,
            phrases=tuple(sorted(phrases)),
            notices=tuple(sorted(_common(self.notices, min(often, evidence.notice_pages)))),
            prefixes=tuple(sorted(_common(prefixes, often))),
            suffixes=tuple(sorted(titles.site_suffixes(self.titles.values(), some, often))),
        )


def _common(counts: Counter[_Key], at_least: float) -> list[_Key]:
    return [key for key, count in counts.items() if count >= at_least]


def learn(drafts: Iterable[Draft], previous: Boilerplate | None) -> Boilerplate:
    """Learn from a sample of a site's pages, in any order.

    A change rewrites pages that did not change, so `previous` stands unless the evidence against
    it is much stronger than what it took to learn it.
    """
    tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
    for draft in drafts:
        if draft.body:
            tallies[_host(draft.url)].add(draft)
    templates = {template.host: template for template in (previous or Boilerplate()).templates}
    for host, tally in tallies.items():
        if len(tally.titles) >= MIN_PAGES:
            known = templates.get(host)
            templates[host] = _revise(known, tally) if known else tally.template(host, _TO_LEARN)
    return Boilerplate(templates=tuple(templates[host] for host in sorted(templates)))


def _revise(known: Template, tally: _Tally) -> Template:
    pages = len(tally.titles)
    if pages < 0.7 * known.pages or len(tally.subjects) < pages / 2:
        return known  # a part of the site, or one notice in place of most pages
    if pages >= 2 * known.pages + MIN_PAGES:
        return tally.template(known.host, _TO_LEARN)
    new = tally.template(known.host, _TO_CHANGE)
    return Template(
        host=known.host,
        pages=known.pages,
        phrases=tuple(sorted((known.repeats | new.repeats).elements())),
        notices=tuple(sorted({*known.notices, *new.notices})),
        prefixes=tuple(sorted({*known.prefixes, *new.prefixes})),
        suffixes=tuple(sorted({*known.suffixes, *new.suffixes})),
    )


def clean(draft: Draft, boilerplate: Boilerplate) -> Page | Reason:
    """Take the site's boilerplate out of a draft."""
    host = _host(draft.url)
    template = next((t for t in boilerplate.templates if t.host == host), None) or Template()
    lines = split_lines(draft.body)
    title = titles.own_title(draft.title, lines, template.prefixes, template.suffixes)

    removed: defaultdict[str, list[str]] = defaultdict(list)
    kept = set(draft.kept)
    for number, rule in sorted(_rules(lines, replace(draft, title=title), template).items()):
        if lines[number] and not (kept and read(lines[number]).words in kept):
            removed[rule].append(lines[number])
            lines[number] = ""

    body = join_lines(lines)
    if not kept and _is_empty(lines, template, lost_a_notice=NOTICE in removed):
        return Reason(Code.EMPTY)
    cuts = ((rule, " ".join(map(visible, texts[:12]))) for rule, texts in removed.items())
    return Page(title, body, draft.cuts + summarize_cuts(cuts))


def _rules(lines: list[str], draft: Draft, template: Template) -> dict[int, str]:
    """Return the lines that are boilerplate, each with the rule that says so."""
    edges = Edges(lines, draft, template.repeats, template.pages >= LARGE_SITE_PAGES)
    start = edges.start()
    end = edges.end(start)
    notices = _notices(lines, zone(lines, draft.delimited)) if template.notices else set()
    return {
        **dict.fromkeys(range(start), "above the content"),
        **dict.fromkeys(range(end, len(lines)), "below the content"),
        **dict.fromkeys(edges.bars(start, end), "repeated row of links"),
        **{number: NOTICE for number in notices if read(lines[number]).key in template.notices},
    }


def _is_empty(lines: list[str], template: Template, lost_a_notice: bool) -> bool:
    """Say whether what is left is nothing, a notice, or only what every page has."""
    left = list(islice(filter(None, lines), MAX_NOTICE_LINES + 1))
    if len(left) > MAX_NOTICE_LINES or any(map(is_code, left)):
        return False
    if any(read(text).level for text in left):
        return lost_a_notice and all(read(text).level for text in left)
    notices = _notices(left, list(range(len(left))))
    return all(
        number in notices or all(phrase.key in template.repeats for phrase in read(text).phrases)
        for number, text in enumerate(left)
    )


def _notices(lines: list[str], numbers: list[int]) -> set[int]:
    """Return the lines that are worded as a notice, with the buttons that follow each."""
    found: set[int] = set()
    buttons = 0
    near = [read(lines[number]) for number in numbers]
    for number, line, after in zip(numbers, near, [*near[1:], read("")], strict=False):
        if lines[number].startswith("|"):
            buttons = 0
        elif line.notice or (_asks_consent(line, after) and not in_block(lines[number])):
            found.add(number)
            buttons = 4
        elif buttons and _is_buttons(line):
            found.add(number)
            buttons -= 1
        else:
            buttons = 0
    return found


def _asks_consent(line: Line, after: Line) -> bool:
    return "cookie" in line.words and _is_buttons(after) and bool(_CONSENT.search(after.words))


def _is_buttons(line: Line) -> bool:
    return not line.level and _BUTTONS.fullmatch(line.words) is not None


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")
