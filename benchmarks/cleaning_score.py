"""Score a site's cleaned Markdown against the true content of its pages.

Only what a reader sees is compared, so link targets, images and the choice of Markdown marks do
not count. Nothing here comes from the cleaner, whose mistakes would otherwise be on both sides.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import turbohtml
from markdown_it import MarkdownIt

PHRASE_WORDS = 3

# Chinese, Japanese and Korean do not always put spaces between words, so each character is one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_ENDS_A_WORD = (
    "address, article, aside, blockquote, button, caption, dd, details, div, dl, dt, figcaption,"
    "figure, footer, h1, h2, h3, h4, h5, h6, header, hr, label, li, main, nav, ol, option, p, pre,"
    "section, sub, summary, sup, td, th, ul"
)
# With HTML allowed, an unescaped `vector<int>` would lose a word that a reader of the file sees.
# Indentation makes no code block, because prose that keeps its HTML's indentation is not one.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable("code")


@dataclass(frozen=True)
class Text:
    """What a reader sees of a page."""

    words: list[str]
    code_blocks: Counter[str]


class Scores(NamedTuple):
    """Shares from 0 to 1. One is None when there was nothing to keep or to remove."""

    content_kept: float | None
    boilerplate_removed: float | None
    f1: float | None
    code_intact: float | None


def read_html(html: str) -> Text:
    document = turbohtml.parse(html).remove("head, script, style, template")
    for line_break in document.select("br"):
        line_break.replace_with(turbohtml.Text("\n"))
    code_blocks = Counter(filter(None, (_trimmed(pre.text) for pre in document.select("pre"))))
    for element in document.select(_ENDS_A_WORD):
        element.insert_before(turbohtml.Text(" "))
        element.insert_after(turbohtml.Text(" "))
    return Text(_WORD.findall(document.text.casefold()), code_blocks)


def read_markdown(markdown: str) -> Text:
    return read_html(_MARKDOWN.render(markdown))


def _trimmed(code: str) -> str:
    return "\n".join(line.rstrip() for line in code.split("\n")).strip("\n")


def words_kept(truth: list[str], document: list[str]) -> int:
    """Count the true words that the document has in context, as part of the same short phrase.

    A lost paragraph then counts as lost even if each of its words occurs elsewhere on the page.
    """
    length = min(PHRASE_WORDS, len(truth))
    unused = Counter(_phrases(document, length))
    kept: set[int] = set()
    for position, phrase in enumerate(_phrases(truth, length)):
        if unused[phrase]:
            unused[phrase] -= 1
            kept.update(range(position, position + length))
    return min(len(kept), len(document))


def _phrases(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


def score_site(
    pages: Mapping[str, str], truths: Mapping[str, str], documents: Mapping[str, str]
) -> Scores:
    """Each argument maps an address to its HTML, its true content as HTML, or its Markdown.

    Code is counted by the block, and the other figures are means over pages. A page without a
    document has lost all its content, unless a page with one has the same words.
    """
    content = {url: read_html(html) for url, html in truths.items()}
    stored = [truth.words for url, truth in content.items() if url in documents]
    content_kept, boilerplate_removed, f1 = [], [], []
    blocks = intact_blocks = 0
    for url, truth in content.items():
        if url not in documents and truth.words in stored:
            continue
        document = read_markdown(documents.get(url, ""))
        kept = words_kept(truth.words, document.words)
        content_kept.append(_share(kept, len(truth.words)))
        f1.append(_share(2 * kept, len(truth.words) + len(document.words)))

        boilerplate = Counter(read_html(pages[url]).words) - Counter(truth.words)
        surplus = Counter(document.words) - Counter(truth.words)
        boilerplate_removed.append(_share((boilerplate - surplus).total(), boilerplate.total()))

        blocks += truth.code_blocks.total()
        intact_blocks += (truth.code_blocks & document.code_blocks).total()
    return Scores(
        _mean(content_kept), _mean(boilerplate_removed), _mean(f1), _share(intact_blocks, blocks)
    )


def average(sites: Iterable[Scores]) -> Scores:
    return Scores(*map(_mean, zip(*sites, strict=True)))


def _mean(shares: Iterable[float | None]) -> float | None:
    known = [share for share in shares if share is not None]
    return fmean(known) if known else None


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
