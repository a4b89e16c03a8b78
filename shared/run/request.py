"""What a run is asked to do."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from shared.corpus.reports import Action
from shared.site.settings import SITE_NAME, Refresh
from shared.store.keys import RUN_ID


class Request(BaseModel):
    """An execution's input."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    site: str = Field(pattern=f"^{SITE_NAME}$")
    action: Action = "crawl"
    run_id: str | None = Field(None, pattern=f"^{RUN_ID}$")
    dry_run: bool = False
    urls: tuple[str, ...] = ()  # the pages that the action is about, if not the whole site
    to_run: str | None = Field(None, pattern=f"^{RUN_ID}$")  # for a rollback
    purge: bool = False  # for forgetting
    seed: str | None = None
    fetcher: str | None = None
    max_pages: int | None = None
    rate: float | None = None
    refresh: Refresh | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()  # besides the site's own

    @field_validator("urls", "include", "exclude", mode="before")
    @classmethod
    def _one_stands_for_a_list(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value
