"""A fact as its source states it, before any name is merged."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_NAME_CHARS = 200

Source = Literal["model", "json-ld"]


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    subject: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    subject_label: str
    relation: str
    object: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    object_label: str
    detail: str | None = Field(None, max_length=MAX_NAME_CHARS)  # a job title, or a country
    quote: str

    def __str__(self) -> str:
        return f"{self.subject} {self.relation} {self.object}"


class Flaw(StrEnum):
    """Why a fact was dropped."""

    MALFORMED = "malformed"
    WRONG_LABELS = "wrong_labels"
    QUOTE_NOT_FOUND = "quote_not_found"
    NAME_NOT_NEAR = "name_not_near"
    TESTIMONIAL = "testimonial"
    NO_COUNTRY = "no_country"
    SELF_RELATION = "self_relation"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Flaw.MALFORMED: "a field is missing, empty or too long",
    Flaw.WRONG_LABELS: "its labels do not fit its relation",
    Flaw.QUOTE_NOT_FOUND: "its quote is not on the page",
    Flaw.NAME_NOT_NEAR: "a name is neither in its quote nor just above it",
    Flaw.TESTIMONIAL: "the person gives a testimonial, or is otherwise not on the staff",
    Flaw.NO_COUNTRY: "a location must be a city with its country",
    Flaw.SELF_RELATION: "it relates a name to itself",
}


@dataclass(frozen=True)
class Stated:
    fact: Fact
    source: Source
    extracted_at: str  # ISO 8601


@dataclass(frozen=True)
class Dropped:
    claim: str
    quote: str
    flaw: Flaw


@dataclass(frozen=True)
class Unread:
    """A passage that has no usable reply."""

    start: str  # of its text
    reason: str


@dataclass(frozen=True)
class PageFacts:
    """All that one version of a page gives the graph."""

    site: str
    company: str
    url: str
    version: str
    kept: list[Stated]
    dropped: list[Dropped]
    unread: list[Unread]
