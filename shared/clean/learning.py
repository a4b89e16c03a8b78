"""Learning what a site repeats, from a sample of its pages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from shared.clean import menus, titles
from shared.clean.banners import banners, edge_lines
from shared.clean.blocks import LABEL_WORDS
from shared.clean.hashes import fingerprint
from shared.clean.line_features import features, key_of
from shared.clean.link_lines import link_lines
from shared.clean.markdown import first_heading, split_lines
from shared.clean.model import Draft
from shared.clean.teasers import Cards, find_cards
from shared.clean.template import Boilerplate, Template, host_of
from shared.clean.text import words

SAMPLE_PAGES = 100
MIN_PAGES = 3
MIN_ARTICLES = 8  # that must have a link or label, for it to count although most pages lack it
MAX_MENU_PAIRS = 3000

_Key = TypeVar("_Key", bound=Hashable)


class _Quorum(NamedTuple):
    """How many of a host's pages must have something for it to count as boilerplate."""

    phrase_share: float
    article_share: float  # of the articles. Low, as the first stage trims the long ones by itself
    suffix_share: float
    section_share: float  # for menus and teasers, which only a part of the site may have
    banner_pages: int


_TO_LEARN = _Quorum(
    phrase_share=0.6,
    article_share=0.3,
    suffix_share=0.3,
    section_share=0.04,
    banner_pages=MIN_PAGES,
)
_TO_CHANGE = _Quorum(
    phrase_share=0.9, article_share=0.9, suffix_share=0.9, section_share=0.7, banner_pages=5
)


def learn(drafts: Iterable[Draft], previous: Boilerplate | None) -> Boilerplate:
    """Learn from a sample of a site's pages, in any order.

    A new template can rewrite every document, so changing `previous` takes far more evidence than
    learning it did.
    """
    tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
    for draft in drafts:
        if draft.body:
            tallies[host_of(draft.url)].add(draft)
    templates = {template.host: template for template in (previous or Boilerplate()).templates}
    for host, tally in tallies.items():
        if len(tally.titles) >= MIN_PAGES:
            known = templates.get(host)
            templates[host] = _revise(known, tally) if known else tally.template(host, _TO_LEARN)
    return Boilerplate(templates=tuple(templates[host] for host in sorted(templates)))


def _revise(known: Template, tally: "_Tally") -> Template:
    pages = len(tally.titles)
    if pages < 0.7 * known.pages or len(tally.headlines) < pages / 2:
        return known  # a part of the site, or one error page in place of most pages
    if pages >= 2 * known.pages + MIN_PAGES or known.captions is None:
        return tally.template(known.host, _TO_LEARN)
    new = tally.template(known.host, _TO_CHANGE)
    pairs = {*known.menus, *new.menus}
    return Template(
        host=known.host,
        pages=known.pages,
        phrases=tuple(sorted((known.repeats | new.repeats).elements())),
        notices=tuple(sorted({*known.notices, *new.notices})),
        prefixes=tuple(sorted({*known.prefixes, *new.prefixes})),
        suffixes=tuple(sorted({*known.suffixes, *new.suffixes})),
        menus=tuple(sorted(pairs)) if len(pairs) <= 2 * MAX_MENU_PAIRS else known.menus,
        captions=tuple(sorted({*known.captions, *(new.captions or ())})),
    )


@dataclass
class _Tally:
    """What a host's pages have. A page is named by the hash of its text, so copies count once."""

    titles: dict[str, str] = field(default_factory=dict)  # by page
    headlines: set[tuple[str, str]] = field(default_factory=set)  # title and first heading
    articles: set[str] = field(default_factory=set)
    phrases: dict[str, set[tuple[int, int]]] = field(default_factory=dict)  # key and occurrence
    prose: set[int] = field(default_factory=set)  # phrases too long for a label, outside links
    banners: Counter[int] = field(default_factory=Counter)
    pairs: Counter[int] = field(default_factory=Counter)
    headed_pairs: Counter[tuple[int, int]] = field(default_factory=Counter)  # heading and pair
    # These depend on where links lead, in which copies of a page differ.
    targets: set[tuple[str, int]] = field(default_factory=set)  # page and `targets_key`
    cards: set[tuple[str, str, Cards]] = field(default_factory=set)  # page, address and cards

    def add(self, draft: Draft) -> None:
        lines = split_lines(draft.body)
        numbers = edge_lines(lines, draft.has_main)
        near = [features(lines[number]) for number in numbers]
        page = f"{draft.has_main}{fingerprint(draft.body)}"
        known = self.titles.get(page)
        self.titles[page] = min(known or draft.title, draft.title)
        if draft.is_article:
            self.articles.add(page)
            texts = (phrase for line in near for phrase in line.phrases if not phrase.target)
            self.prose.update(phrase.key for phrase in texts if phrase.size > LABEL_WORDS)
        self.headlines.add((draft.title, first_heading(lines)))
        self.targets.update((page, line.targets_key) for line in near if line.targets_key)

        # What stands above the title goes anyway, and a chapter's index may list the same pages.
        below = lines[next((n for n, line in enumerate(lines) if line.startswith("# ")), 0) :]
        linked = link_lines(below)
        self.cards.update((page, draft.url, c) for c in find_cards(below, linked, draft.url, None))
        if known is None:
            counts = Counter(phrase.key for line in near for phrase in line.phrases)
            self.phrases[page] = {(key, n) for key, count in counts.items() for n in range(count)}
            self.banners.update({features(lines[n]).key for n in banners(lines, numbers)})
            rows = [] if draft.has_main else menus.rows_beside_text(lines)
            self._add_menus(below, menus.link_lists(below, linked), [row.labels for row in rows])

    def _add_menus(
        self, lines: Sequence[str], lists: list[menus.LinkList], rows: list[list[str]]
    ) -> None:
        entries = [*(links.entries for links in lists), *rows]
        self.pairs.update({pair for each in entries for pair in menus.pairs_of(each)})
        self.headed_pairs.update(
            {
                (key_of(words(lines[heading])), pair)
                for links in lists
                if (heading := menus.heading_of(lines, links)) is not None
                for pair in menus.pairs_of(links.entries)
            }
        )

    def template(self, host: str, quorum: _Quorum) -> Template:
        pages = len(self.titles)
        most = max(MIN_PAGES, quorum.phrase_share * pages)
        some = max(MIN_PAGES, quorum.suffix_share * pages)
        section = max(MIN_PAGES, quorum.section_share * pages)
        phrases = self._repeats(set(self.titles), most)
        of_articles = max(MIN_ARTICLES, quorum.article_share * len(self.articles))
        in_articles = self._repeats(self.articles, of_articles)
        phrases |= Counter({k: count for k, count in in_articles.items() if k not in self.prose})
        prefixes = Counter(p for title in self.titles.values() for p in titles.prefixes(title))
        pairs = sorted(_common(self.pairs, section), key=lambda pair: (-self.pairs[pair], pair))
        captions = {heading for heading, _ in _common(self.headed_pairs, most)}
        return Template(
            host=host,
            pages=pages,
            phrases=tuple(sorted(phrases.elements())),
            notices=tuple(sorted(_common(self.banners, min(most, quorum.banner_pages)))),
            prefixes=tuple(sorted(_common(prefixes, most))),
            suffixes=tuple(sorted(titles.site_suffixes(self.titles.values(), some, most))),
            menus=tuple(sorted(pairs[:MAX_MENU_PAIRS])),
            captions=tuple(sorted(captions.union(_common(self._teaser_captions(), section)))),
        )

    def _repeats(self, pages: set[str], at_least: float) -> Counter[int]:
        """Count each phrase and `targets_key` as often as that many of these pages have it."""
        phrases = Counter(phrase for page in pages for phrase in self.phrases[page])
        targets = Counter(key for page, key in self.targets if page in pages)
        return Counter([key for key, _ in _common(phrases, at_least)] + _common(targets, at_least))

    def _teaser_captions(self) -> Counter[int]:
        """Count the pages on which each caption has cards that look like teasers.

        Plain titles with excerpts may also be a chapter's index. They are teasers if they lead to
        pages of the same kind, which have that caption too.
        """
        captioned = {(url, cards.caption) for _, url, cards in self.cards}
        found = {
            (page, cards.caption)
            for page, _, cards in self.cards
            if cards.is_decorated
            or (cards.has_excerpts and any((t, cards.caption) in captioned for t in cards.targets))
        }
        return Counter(caption for _, caption in found)


def _common(counts: Counter[_Key], at_least: float) -> list[_Key]:
    return [key for key, count in counts.items() if count >= at_least]
