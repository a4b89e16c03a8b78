"""One row of a delivery, whichever fetcher landed it."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict


class Code(StrEnum):
    """The error codes that change what a run does. Bright Data has more, and so may a row."""

    DEAD_PAGE = "dead_page"  # 404 or 410
    BLOCKED = "blocked"
    TOO_BIG = "page_too_big"
    BAD_INPUT = "bad_input"  # trying again is futile, yet the page may exist
    TRANSIENT = "crawl_error"
    NOT_A_PAGE = "not_a_page"
    MOVED_AWAY = "moved_away"  # a permanent redirect to an address that we may not fetch
    NO_TWIN = "no_twin"


class Record(BaseModel):
    """A fetched page or a failure to fetch one.

    Our own fetchers land Bright Data's shape (`input.url`, `url`, `final_url`, `page_html`,
    `markdown`, `page_title`, `timestamp`, `error`, `error_code`) and add `x_robots_tag`, `etag`,
    `last_modified` and `not_modified`.
    """

    model_config = ConfigDict(frozen=True)

    requested: str
    served: str  # after redirects; for a failure, the requested address
    html: str = ""
    markdown: str = ""
    title: str = ""
    timestamp: str = ""
    error_code: str = ""
    error: str = ""
    x_robots_tag: str = ""
    etag: str = ""
    last_modified: str = ""
    not_modified: bool = False
