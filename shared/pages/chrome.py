"""Stage 2: learning what a site repeats, and taking it out of each page."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from shared.pages.model import Draft, Page, Rejection

SAMPLE_PAGES = 300


class Chrome(BaseModel):
    model_config = ConfigDict(frozen=True)


def learn(drafts: Iterable[Draft], previous: Chrome | None) -> Chrome:
    return previous or Chrome()


def clean(draft: Draft, chrome: Chrome) -> Page | Rejection:
    if not draft.body:
        return Rejection("empty", "The page has no content of its own.")
    return Page(draft.title, draft.body, draft.cuts)
