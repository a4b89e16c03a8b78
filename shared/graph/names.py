"""When two spellings are one name: only if their keys are equal, or the settings say so.

Nothing looser is safe. Deutsche Bahn is not Deutsche Bank, nor Socket Socket.io, nor C C++.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

MIN_NEAR_RATIO = 0.85

# Punctuation, symbols and emoji. `\W` would also take the vowels out of Hindi and Thai.
_BETWEEN_WORDS = (
    r"\x00-/:-@\[-`{-\xbf×\u060c\u0964\u2000-\u2bff\u3000-\u3003\u3008-\u3020\u30fb\ufe0f"
    r"\U0001f000-\U0001faff"
)
_WORD = re.compile(rf"(?:(?<![\w.])\.)?[^{_BETWEEN_WORDS}]+(?:\.\w+|[+#]+(?!\w))*|&")
_MARKS = dict.fromkeys(map(ord, "®™©"))
_INTEGRATION = re.compile(r"(?i) integration$")
_JOINT = re.compile(r"(?i) (?:for|with|and|[+&x×]) ")
_LEGAL_FORM = re.compile(
    r"(?: (?:& )?(?:inc|incorporated|corp|corporation|co|ltd|limited|llc|llp|plc|gmbh|ag|kg|se|"
    r"s\.?a|s\.?a\.?s|sarl|s\.?r\.?l|s\.p\.a|b\.?v|n\.?v|ab|oy|a s|aps|lda|pty|pte|k\.k))+$"
)


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Keep a text's words, without case, punctuation or Markdown's marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_MARKS))
    return " ".join(_WORD.findall(text.casefold().replace("\\", "")))


class Names:
    def __init__(self, aliases: Mapping[str, Sequence[str]]) -> None:
        self.key = lru_cache(maxsize=4096)(self._key)  # each fact asks for its keys many times
        self._meant = {
            _plain_key(spelling): name
            for name, spellings in aliases.items()
            for spelling in (name, *spellings)
        }

    def meant(self, name: str) -> str:
        """Return the name for which this is an alias, or else itself."""
        return self._meant.get(_plain_key(name), name) if self._meant else name

    def _key(self, name: str, label: str = "Company") -> str:
        """Only a company has a legal form: "Acme SE" may also be a product beside "Acme"."""
        name = self.meant(name)
        return _plain_key(name) if label in ("Company", "Integration") else folded(name)

    def without_company(self, name: str, company: str) -> str:
        """On Acme's site, "Stripe for Acme" and "Acme + Stripe integration" are Stripe."""
        bare = _INTEGRATION.sub("", name)
        for joint in _JOINT.finditer(bare):  # either side may have one too, as Black & Decker does
            sides = bare[: joint.start()], bare[joint.end() :]
            others = [side for side in sides if self.key(side) != self.key(company)]
            if len(others) == 1:
                return others[0]
        return bare


def _plain_key(name: str) -> str:
    return _LEGAL_FORM.sub("", folded(name))


def near_matches(keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield keys that a person may want to alias. Only neighbours in order are compared."""
    for one, other in pairwise(sorted(keys)):
        is_longer_form = other.startswith(one) and other[len(one)] in " ."
        if is_longer_form or SequenceMatcher(None, one, other).ratio() >= MIN_NEAR_RATIO:
            yield one, other
