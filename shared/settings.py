"""What a user can say about a site."""

from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SITE_NAME = r"[a-z0-9][a-z0-9._-]{0,39}"

FetcherName = Literal["direct", "crawl-api", "unlocker"]
Refresh = Literal["all", "changed"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Question(_Strict):
    """One entry of a golden set. With no expected page, the corpus should not answer it."""

    question: str
    expect: tuple[str, ...]


class Site(_Strict):
    """One site's settings. Without seeds it can only be ingested, and every host is in scope."""

    name: str = Field(pattern=f"^{SITE_NAME}$")
    seeds: tuple[str, ...] = ()

    scope: Literal["path", "host", "subdomains"] = "path"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    depth: int | None = Field(None, ge=0)
    drop_params: tuple[str, ...] = ()

    fetcher: FetcherName | None = None
    max_pages: int = Field(5000, ge=1)
    rate: float = Field(5, gt=0)
    country: str | None = None
    user_agent_suffix: str = ""
    render: bool = False
    markdown_twins: bool = False
    refresh: Refresh = "all"
    every: timedelta | None = None

    keep_selectors: tuple[str, ...] = ()
    drop_selectors: tuple[str, ...] = ()
    near_duplicates: bool = False
    metadata: dict[str, str | bool | int | float | tuple[str, ...]] = {}

    grace_runs: int = Field(2, ge=1)
    max_removal_share: float = Field(0.2, ge=0, le=1)
    max_removal_floor: int = Field(3, ge=0)

    golden: tuple[Question, ...] = ()
    min_hit_rate: float = Field(0.8, ge=0, le=1)


class Config(_Strict):
    """A whole `sites.toml`, with its golden sets read in."""

    monthly_budget_usd: float = Field(50, ge=0)
    sites: dict[str, Site] = {}
