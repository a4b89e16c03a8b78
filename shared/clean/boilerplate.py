"""Stage 2 of cleaning: learning what a site repeats, and taking it out of each page."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from shared.clean import markdown, titles
from shared.clean.hashes import fingerprint
from shared.clean.header_footer import Edges
from shared.clean.line_features import Line, features, up_to_code
from shared.clean.markdown import first_heading, in_list_or_table, is_code, split_lines
from shared.clean.model import Draft, Page, summarize_cuts
from shared.codes import Code, Reason

SAMPLE_PAGES = 100
MIN_PAGES = 3
LARGE_SITE_PAGES = 25
MAX_EMPTY_PAGE_LINES = 8
MAX_BANNER_BUTTONS = 4
ENDING_LINES = 8
# How far from each end of a page boilerplate is looked for. Words in links do not count.
EDGE_WORDS, MAIN_EDGE_WORDS, MAIN_EDGE_LINES = 100, 20, 200

BANNER = "repeated banner"

_BUTTONS = re.compile(
    r"(?:(?:yes|no|thanks|ok|okay|got it|i|accept|agree|allow|reject|decline|deny|all|cookies?"
    r"|manage|settings|preferences|learn more|privacy|policy|close|dismiss|subscribe|ja|nein|oui"
    r"|non|sí|alle|tout|akzeptieren|ablehnen|accepter|refuser|aceptar|rechazar|同意|接受) ?){0,9}"
)
_CONSENT = re.compile(r"accept|agree|allow|got it|ok|akzeptieren|aceptar|同意|接受")

_Key = TypeVar("_Key", bound=Hashable)


class _Quorum(NamedTuple):
    """How many of a host's pages must have something for it to count as boilerplate."""

    phrase_share: float
    suffix_share: float
    banner_pages: int


_TO_LEARN = _Quorum(phrase_share=0.6, suffix_share=0.3, banner_pages=MIN_PAGES)
_TO_CHANGE = _Quorum(phrase_share=0.9, suffix_share=0.9, banner_pages=5)


class Template(BaseModel, frozen=True, defer_build=True):
    """What the pages of one host have in common. Stored state hashes its JSON, names included."""

    host: str = ""
    pages: int = 0  # in the sample that it was learned from
    phrases: tuple[int, ...] = ()  # each key as most as a page has it; also each `targets_key`
    notices: tuple[int, ...] = ()  # the keys of banners' lines
    prefixes: tuple[str, ...] = ()  # of titles
    suffixes: tuple[str, ...] = ()

    @cached_property
    def repeats(self) -> Counter[int]:
        return Counter(self.phrases)

    def has_all_of(self, line: Line) -> bool:
        return all(phrase.key in self.repeats for phrase in line.phrases)


class Boilerplate(BaseModel, frozen=True, defer_build=True):
    """What has been learned about a site."""

    templates: tuple[Template, ...] = ()


@dataclass
class _Tally:
    """Counts how many of a host's distinct pages have each phrase, banner and title."""

    titles: dict[str, str] = field(default_factory=dict)  # by the hash of the page's text
    headlines: set[tuple[str, str]] = field(default_factory=set)  # title and first heading
    phrases: Counter[tuple[int, int]] = field(default_factory=Counter)  # key and occurrence
    banners: Counter[int] = field(default_factory=Counter)
    targets: set[tuple[str, int]] = field(default_factory=set)  # page's hash and `targets_key`

    def add(self, draft: Draft) -> None:
        lines = split_lines(draft.body)
        numbers = _edge_lines(lines, draft.has_main)
        near = [features(lines[number]) for number in numbers]
        # Link targets are left out, since copies of a page at two addresses differ in them.
        digest = f"{draft.has_main}{fingerprint(draft.body)}"
        known = self.titles.get(digest)
        self.titles[digest] = min(known or draft.title, draft.title)
        self.headlines.add((draft.title, first_heading(lines)))
        self.targets.update((digest, line.targets_key) for line in near if line.targets_key)
        if known is None:
            counts = Counter(phrase.key for line in near for phrase in line.phrases)
            self.phrases.update((key, n) for key, count in counts.items() for n in range(count))
            self.banners.update({features(lines[n]).key for n in _banners(lines, numbers)})

    def template(self, host: str, quorum: _Quorum) -> Template:
        pages = len(self.titles)
        most = max(MIN_PAGES, quorum.phrase_share * pages)
        phrases = [key for key, _ in _common(self.phrases, most)]
        phrases += _common(Counter(key for _, key in self.targets), most)
        prefixes = Counter(p for title in self.titles.values() for p in titles.prefixes(title))
        some = max(MIN_PAGES, quorum.suffix_share * pages)
        return Template(
            host=host,
            pages=pages,
            phrases=tuple(sorted(phrases)),
            notices=tuple(sorted(_common(self.banners, min(most, quorum.banner_pages)))),
            prefixes=tuple(sorted(_common(prefixes, most))),
            suffixes=tuple(sorted(titles.site_suffixes(self.titles.values(), some, most))),
        )


def _common(counts: Counter[_Key], at_least: float) -> list[_Key]:
    return [key for key, count in counts.items() if count >= at_least]


def learn(drafts: Iterable[Draft], previous: Boilerplate | None) -> Boilerplate:
    """Learn from a sample of a site's pages, in any order.

    A new template can rewrite every document, so changing `previous` takes far more evidence than
    learning it did.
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
    if pages < 0.7 * known.pages or len(tally.headlines) < pages / 2:
        return known  # a part of the site, or one error page in place of most pages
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
    rules = _boilerplate_lines(lines, replace(draft, title=title), template)
    for number, rule in sorted(rules.items()):
        if lines[number] and not (kept and features(lines[number]).words in kept):
            removed[rule].append(lines[number])
            lines[number] = ""

    body = markdown.join_lines(lines)
    if not kept and _is_empty(lines, template, lost_a_banner=BANNER in removed):
        return Reason(Code.EMPTY)
    cuts = ((rule, " ".join(map(markdown.visible, texts[:12]))) for rule, texts in removed.items())
    return Page(title, body, draft.cuts + summarize_cuts(cuts))


def _boilerplate_lines(lines: list[str], draft: Draft, template: Template) -> dict[int, str]:
    """Return the lines that are boilerplate, each with the rule that says so."""
    edges = Edges(lines, draft, template.repeats, template.pages >= LARGE_SITE_PAGES)
    start = edges.header_end()
    end = edges.footer_start(start)
    banners = _banners(lines, _edge_lines(lines, draft.has_main)) if template.notices else set()
    return {
        **dict.fromkeys(range(start), "above the content"),
        **dict.fromkeys(range(end, len(lines)), "below the content"),
        **dict.fromkeys(edges.link_rows(start, end), "repeated row of links"),
        **{n: BANNER for n in banners if features(lines[n]).key in template.notices},
    }


def _is_empty(lines: list[str], template: Template, lost_a_banner: bool) -> bool:
    """Say whether what is left is nothing, a banner, or only what every page has."""
    left = list(islice(filter(None, lines), MAX_EMPTY_PAGE_LINES + 1))
    if len(left) > MAX_EMPTY_PAGE_LINES or any(map(is_code, left)):
        return False
    if any(features(text).level for text in left):
        return lost_a_banner and all(features(text).level for text in left)
    banners = _banners(left, list(range(len(left))))
    return all(n in banners or template.has_all_of(features(text)) for n, text in enumerate(left))


def without_repeated_ending(lines: list[str], boilerplate: Boilerplate) -> list[str]:
    """Drop the closing sentences that the site repeats. `clean` keeps them: they may be content."""
    return lines[:-ENDING_LINES] + [
        text
        for text in lines[-ENDING_LINES:]
        if (line := features(text)).level
        or not (line.prose and any(each.has_all_of(line) for each in boilerplate.templates))
    ]


def _edge_lines(lines: list[str], has_main: bool) -> list[int]:
    """Return the numbers of the lines near enough to either end to be boilerplate."""
    found: set[int] = set()
    for order in (range(len(lines)), range(len(lines))[::-1]):
        budget = MAIN_EDGE_WORDS if has_main else EDGE_WORDS
        for number, text in up_to_code(lines, order[:MAIN_EDGE_LINES] if has_main else order):
            found.add(number)
            budget -= sum([phrase.size for phrase in features(text).phrases if not phrase.target])
            if budget <= 0:
                break
    return sorted(found)


def _banners(lines: list[str], numbers: list[int]) -> set[int]:
    """Return the lines that are worded as a banner, with the buttons that follow each."""
    found: set[int] = set()
    buttons = 0
    near = [features(lines[number]) for number in numbers]
    for number, line, after in zip(numbers, near, [*near[1:], features("")], strict=False):
        if lines[number].startswith("|"):
            buttons = 0
        elif line.banner or (_asks_consent(line, after) and not in_list_or_table(lines[number])):
            found.add(number)
            buttons = MAX_BANNER_BUTTONS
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
