"""Plain text: making it printable, and reducing it to words."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_PLAIN = b"\t\n" + bytes(range(0x20, 0x7F))
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 0x20 for byte in range(256)).lower()


def printable(text: str) -> str:
    """Return `text` with plain line ends and no control character or half of a surrogate pair."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN)
    if not _CONTROL.search(unusual.decode(errors="surrogatepass")):  # far less to search
        return text
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else "", text)


def words(text: str) -> str:
    """Reduce text to its lower-case words, for comparing."""
    if text.isascii():  # several times quicker
        return " ".join(text.encode().translate(_ASCII_WORDS).decode().split())
    return " ".join(_WORD.findall(text.lower()))


def count_words(text: str) -> int:
    """Count the result of `words`. Where a script has no spaces, two characters make a word."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return text.count(" ") + bool(text) + unspaced // 2
