"""Plain text: making it printable, and reducing it to words."""

import re

from shared import lazy_re

_INVISIBLE = (
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufeff\ufff9-\ufffb\ufffe\uffff"
    r"\xad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\uffa0"  # hyphens, direction
    r"\ufe00-\ufe0f\U000e0000-\U000e0fff]"  # variation selectors and tags
)
_JOINING_SCRIPT = (
    r"[\u0600-\u061b\u061d-\u0dff\u0f00-\u109f\u1780-\u18af\ufb50-\ufdcf\ufe70-\ufefc]"
)
_EMOJI = r"[\u2190-\u2bff\U0001f000-\U0001faff]"
_NEEDED = (
    rf"(?<={_JOINING_SCRIPT})[\u200c\u200d]"
    rf"|(?<={_EMOJI})\ufe0f?\u200d(?={_EMOJI})"
    r"|(?<=[\xa9\xae\u203c-\u205f\u2070-\u3163\u3165-\ud7ff\U0001f000-\U0003ffff])"
    r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]|\ufe0f(?=\u20e3)"  # one glyph of several
    r"|(?<=\U0001f3f4)\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # Wales's flag
)
_ANY_INVISIBLE = lazy_re.compile(_INVISIBLE)
_NEEDED_OR_NOT = lazy_re.compile(rf"(?={_INVISIBLE})(?:({_NEEDED})|.)", re.DOTALL)
_PLAIN = b"\t\n" + bytes(range(0x20, 0x7F))
_UNSPACED = lazy_re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WORD = lazy_re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 0x20 for byte in range(256)).lower()


def printable(text: str) -> str:
    """Return `text` with plain line ends, and only the invisible characters that it needs."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN)
    if not _ANY_INVISIBLE.search(unusual.decode(errors="surrogatepass")):  # far less to search
        return text
    return _NEEDED_OR_NOT.sub(lambda match: match[1] or (" " if match[0].isspace() else ""), text)


def words(text: str) -> str:
    """Reduce text to its lower-case words, for comparing."""
    if text.isascii():  # several times quicker
        return b" ".join(text.encode().translate(_ASCII_WORDS).split()).decode()
    return " ".join(_WORD.findall(text.lower()))


def count_words(text: str) -> int:
    """Count the result of `words`. Where a script has no spaces, two characters make a word."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return text.count(" ") + bool(text) + unspaced // 2
