"""Text that a page has twice: once for phones and once for wide screens, or to loop a carousel."""

from turbohtml import Element

from shared.clean.elements import holds
from shared.clean.labels import Label
from shared.clean.outline import Outline
from shared.clean.text import count_words, words

MIN_WORDS = 6
MAX_COPIES = 100  # each is a search of the whole page


def copies(page: Outline) -> list[Element]:
    """Return each block for one layout, or for no scripts, whose text the page has elsewhere."""
    blocks = [*page.tagged("noscript"), *page.named(Label.ONE_LAYOUT)][:MAX_COPIES]
    left = _wording(page.root) if blocks else ""
    going: list[Element] = []
    for block in blocks:
        text = _wording(block)
        if count_words(text) < MIN_WORDS or left.count(text) < 2 or page.holds_title(block):
            continue
        if not any(holds(other, block) for other in going):
            going.append(block)
            left = left.replace(text, "", 1)
    return going


def _wording(element: Element) -> str:
    return words(" ".join(element.strings))
