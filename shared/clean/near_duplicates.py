"""Near-duplicate detection by MinHash, for the sites that ask for it."""

import operator
import re
import struct
from base64 import b64decode, b64encode

from rensa import RMinHash

from shared.clean.hashes import visible_text

SIMILARITY = 0.85

_PERMUTATIONS = 128
_SHINGLE_WORDS = 3
_BAND_BYTES = 16  # 16 bands of 8 values find 99% of the pairs that are 0.85 alike
_VALUES = struct.Struct(f"<{_PERMUTATIONS}H")
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+"  # slow to compile


def minhash(body: str) -> str:
    """Return a text's signature, with 16 bits of each value so that it stays small to store."""
    words = re.findall(_WORD, visible_text(body).casefold()) or [body]
    starts = range(max(1, len(words) - _SHINGLE_WORDS + 1))
    sketch = RMinHash(num_perm=_PERMUTATIONS, seed=1)
    sketch.update([" ".join(words[start : start + _SHINGLE_WORDS]) for start in starts])
    return b64encode(_VALUES.pack(*(value & 0xFFFF for value in sketch.digest()))).decode()


class Neighbours:
    """Finds, among the pages added so far, one that is nearly the same as another."""

    def __init__(self) -> None:
        self._bands: dict[int, list[tuple[str, bytes]]] = {}

    def add(self, url: str, signature: str) -> None:
        page = url, b64decode(signature)
        for band in _bands(page[1]):
            self._bands.setdefault(band, []).append(page)

    def find(self, signature: str) -> str | None:
        packed = b64decode(signature)
        values = _VALUES.unpack(packed)
        candidates = {page for band in _bands(packed) for page in self._bands.get(band, ())}
        for url, other in sorted(candidates):
            if sum(map(operator.eq, values, _VALUES.unpack(other))) >= SIMILARITY * _PERMUTATIONS:
                return url
        return None


def _bands(packed: bytes) -> list[int]:
    return [hash((at, packed[at : at + _BAND_BYTES])) for at in range(0, len(packed), _BAND_BYTES)]
