"""One row of a delivery, whichever fetcher landed it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from shared.codes import Code, Reason
from shared.records.memory import too_large_to_clean

PAGE_FIELDS = ("page_html", "markdown", "html2text")

# The address was fetched, and so paid for, but holds nothing that could be stored.
BAD_FILE = (Code.SCAN, Code.NEEDS_PASSWORD, Code.DAMAGED, Code.FILE_TOO_BIG, Code.NO_TEXT)
NO_PAGE = (Code.NOT_A_PAGE, Code.PAGE_TOO_BIG, Code.WEB_PAGE, Code.FILE_HOST, *BAD_FILE)

_FLAGS = ("not_modified", "temporary_redirect", "may_be_cut", "is_file")
_OF_A_FILE = ("media_type", "file_name", "link_text", "unread_pages")
_MAX_ERROR_CHARS = 230
_MAX_CODE_CHARS = 40
# What each `error_code` means. Bright Data has more, and those are worth one more try.
_CODES: dict[str, Code] = {
    **{code: code for code in (Code.DEAD_PAGE, Code.LOCKED, Code.NO_TWIN, *NO_PAGE)},
    **{code: code for code in (Code.BLOCKED, Code.MOVED_AWAY, Code.MOVED_FOR_NOW)},
    **dict.fromkeys(["challenge", "block", "detect_block", "captcha_timeout"], Code.CHALLENGE),
    **dict.fromkeys(["bad_input", "ERR_INVALID_URL"], Code.BAD_INPUT),
}


def code_for_status(status: int) -> Code:
    """Say what a site's own HTTP error means for the page."""
    if status in (404, 410):
        return Code.DEAD_PAGE
    if status in (401, 451):
        return Code.LOCKED
    if status in (402, 403, 407):
        return Code.BLOCKED
    return Code.CRAWL_ERROR if status in (408, 425, 429) or status >= 500 else Code.BAD_INPUT


@dataclass(frozen=True, slots=True)
class BadRow:
    """A part of a delivery that could not be read, which makes the delivery incomplete."""

    reason: str
    url: str = ""
    cut_off: bool = False  # the file ends in the middle of this row


class Record(BaseModel):
    """A fetched page or a failure to fetch one.

    Our own fetchers land Bright Data's shape (`input.url`, `url`, `final_url`, `page_html`,
    `markdown`, `page_title`, `timestamp`, `error`, `error_code`) and add `x_robots_tag`, `etag`,
    `last_modified`, `not_modified`, `temporary_redirect`, `may_be_cut`, `charset`, `routes`, and
    the fields of a file.
    """

    model_config = ConfigDict(frozen=True)

    requested: str
    served: str  # after redirects; for a failure, the requested address
    has_final_url: bool = False  # without it, a redirect may have gone unmentioned
    html: str = ""
    markdown: str = ""
    title: str = ""
    timestamp: str = ""
    error_code: str = ""
    error: str = ""
    charset: str = ""  # of the HTTP header, if the page does not declare the same
    x_robots_tag: str = ""
    etag: str = ""
    last_modified: str = ""
    not_modified: bool = False
    temporary_redirect: bool = False  # most fetchers cannot tell, and then it counts as permanent
    may_be_cut: bool = (
        False  # the reply had no length, and its HTML no end, or it was still loading
    )
    routes: tuple[str, ...] = ()  # the links like `/#/guide` that a browser took for pages
    is_file: bool = False  # then `markdown` is what its converter made of it
    media_type: str = ""  # of a file, or of what was served in place of a page
    file_name: str = ""  # that the server suggests
    link_text: str = ""
    unread_pages: str = ""  # those that are only a picture, as "2, 7-9"

    @property
    def failure(self) -> Reason | None:
        if not self.error_code:
            return None
        detail = self.error_code[:_MAX_CODE_CHARS]
        if self.error_code in (Code.FILE_HOST, *BAD_FILE):
            detail = "" if self.error == detail else self.error[:_MAX_ERROR_CHARS]
        elif self.error not in ("", self.error_code):
            detail = f"{self.error.rstrip('.')[:_MAX_ERROR_CHARS]} ({detail})"
        return Reason(_CODES.get(self.error_code, Code.CRAWL_ERROR), detail)


def to_record(row: Mapping[str, Any]) -> Record | None:
    """Read a row in any of Bright Data's shapes, or return None if it tells of no page."""
    if not (requested := requested_url(row)):
        return None
    html = _page(row.get("page_html"))
    markdown = _page(row.get("markdown")) or ("" if html else _page(row.get("html2text")))
    code = _error_code(row, has_page=bool(html or markdown))
    error = _text(row.get("error")) or _text(row.get("warning"))
    if not code and (error := too_large_to_clean(markdown if html.isspace() else html or markdown)):
        code = Code.PAGE_TOO_BIG.value
    if code:
        return Record(
            requested=requested,
            served=requested,
            timestamp=_text(row.get("timestamp")),
            error_code=code,
            error=error or code,
            media_type=_text(row.get("media_type")),
            etag=_text(row.get("etag")),
            last_modified=_text(row.get("last_modified")),
        )
    if row.keys().isdisjoint((*PAGE_FIELDS, "input", "not_modified")):
        return None
    flags: dict[str, Any] = {flag: str(row.get(flag)).lower() == "true" for flag in _FLAGS}
    of_a_file: dict[str, Any] = {name: _text(row.get(name)) for name in _OF_A_FILE if name in row}
    return Record(
        requested=requested,
        served=_text(row.get("final_url")) or _text(row.get("url")) or requested,
        has_final_url=bool(_text(row.get("final_url"))),
        html=html,
        markdown=markdown,
        title=_text(row.get("page_title")),
        timestamp=_text(row.get("timestamp")),
        charset=_text(row.get("charset")),
        x_robots_tag=_text(row.get("x_robots_tag")),
        etag=_text(row.get("etag")),
        last_modified=_text(row.get("last_modified")),
        routes=tuple(map(_text, routes)) if isinstance(routes := row.get("routes"), list) else (),
        **flags,
        **of_a_file,
    )


def requested_url(row: Mapping[str, Any]) -> str:
    """Return the submitted address, which is the only one that an error row has."""
    given = row.get("input")
    if isinstance(given, str) and given.lstrip().startswith("{"):  # a CSV cell
        try:
            given = from_json(given)
        except ValueError:
            given = None
    nested = given.get("url") if isinstance(given, dict) else given
    for url in (nested, *map(row.get, ("input_url", "input.url", "url", "final_url"))):
        if isinstance(url, str) and url.strip():
            return url.strip()
    return ""


def _error_code(row: Mapping[str, Any], *, has_page: bool) -> str:
    code, warning = _text(row.get("error_code")), _text(row.get("warning_code"))
    if not code and (warning == Code.DEAD_PAGE or not has_page):
        code = warning
    status = _text(row.get("status_code")).removesuffix(".0")
    is_http_error = len(status) == 3 and status.isdecimal() and int(status) >= 400
    # `dead_page` can stand for any 4xx, and a 403 is no evidence that a page is gone.
    if is_http_error and (code in ("", Code.DEAD_PAGE) or status in ("401", "451")):
        return code_for_status(int(status)).value
    return code or (Code.CRAWL_ERROR.value if row.get("error") else "")


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) in (int, float) else ""


def _page(value: object) -> str:
    if not isinstance(value, str):
        return ""
    # Saving a CSV file with CRLF also changes the line ends inside its cells.
    return value.replace("\r\n", "\n") if "\r" in value else value
