"""What keyword search looks for: the searchable form of a text, and the terms of a question."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

MAX_TERMS = 1000
PAIR_WEIGHT = 0.25  # of two neighbouring words, beside 1 for a word
IDEOGRAPH_WEIGHT = 0.25  # of one character in a longer run, beside 1 for two neighbours

_IDEOGRAPHS = "\u3005\u3400-\u9fff\U00020000-\U000323af"
# Thai and Lao, Myanmar, Khmer, kana, and Hangul, whose particles are joined to their words.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\uac00-\ud7a3{_IDEOGRAPHS}"
_ASCII = bytes(range(128))
_INVISIBLE = "\u00ad\u2060\ufe0e\ufe0f"
_LINK_TARGET = re.compile(r"\]\(<?(?:https?|mailto):[^\s()]*+(?:\([^\s()]*+\)[^\s()]*+)*+")
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been by can could did do does for from had has have
        how i if in into is it its me my of on or our s should so t than that the their them there
        these they this to us was we were what when where which who why will with would you your""",
    )
)


def searchable(markdown: str) -> str:
    """Return the text to index: without link targets, and with unspaced scripts spaced out."""
    text = _LINK_TARGET.sub("]", markdown)
    if text.isascii():
        return text
    # Most other texts only have a few dashes and accents, which are quicker to test on their own.
    others = text.encode().translate(None, _ASCII).decode()
    if _folded(others) == others and not _run_of(_UNSPACED).search(others):
        return text
    return _run_of(_UNSPACED).sub(lambda run: f" {' '.join(run[0])} ", _folded(text))


def terms(question: str) -> dict[str, float]:
    """Map the phrases to look for to their weights. They hold no punctuation, so no FTS5 syntax.

    >>> terms("What is os.path?")
    {'os': 1.0, 'path': 1.0, 'is os': 0.25, 'os path': 0.25}
    """
    letters = "".join(
        character if unicodedata.category(character)[0] in "LMN" else " "
        for character in _folded(question).lower()
    )
    words = _run_of(_UNSPACED).sub(r" \g<0> ", letters).split()
    ignored = frozenset() if _FUNCTION_WORDS.issuperset(words) else _FUNCTION_WORDS
    found = dict(term for word in words if word not in ignored for term in _word_terms(word))
    for pair in pairwise(words):
        if not ignored.issuperset(pair) and not _run_of(_UNSPACED).search("".join(pair)):
            found[" ".join(pair)] = PAIR_WEIGHT
    return dict(list(found.items())[:MAX_TERMS])


def _word_terms(word: str) -> Iterator[tuple[str, float]]:
    """Look for an unspaced run by overlapping pairs of characters, which needs no dictionary."""
    if len(word) == 1 or not _run_of(_UNSPACED).match(word):
        yield word, 1.0
        return
    yield from ((" ".join(pair), 1.0) for pair in pairwise(word))
    if len(word) > 2:  # probably several words, and one ideograph can be a word
        ideographs = "".join(_run_of(_IDEOGRAPHS).findall(word))
        yield from ((ideograph, IDEOGRAPH_WEIGHT) for ideograph in ideographs)


def _folded(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFKC", text).replace("ß", "ss")


@cache
def _run_of(characters: str) -> re.Pattern[str]:
    """Compiled on first use: classes this large take milliseconds of a command's start."""
    return re.compile(f"[{characters}][{characters}]*")
