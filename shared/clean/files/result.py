"""What comes of converting a file, and the limits on it."""

from dataclasses import dataclass

from shared.codes import Code

MAX_PAGES = 2000
MAX_SECONDS = 120
MAX_TEXT_MB = 16
MAX_UNPACKED_MB = 500


@dataclass(frozen=True)
class Converted:
    markdown: str
    title: str = ""  # from the file's own metadata
    unread_pages: str = ""  # those that are only a picture, as "2, 7-9"
    media_type: str = ""


class Unconvertible(Exception):
    """The file gives no document."""

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail
