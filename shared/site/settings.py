"""What a user can say about a site."""

import json
import math
import re
from datetime import timedelta
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationInfo
from turbohtml import Element

from shared.errors import SettingsError
from shared.prices import USD_PER_CRAWLBASE_REQUEST
from shared.site.credentials import REFERENCE, check_basic_auth, check_headers
from shared.site.embedding import Embedding
from shared.site.file_types import BINARY_TYPES, MEDIA_TYPES
from shared.site.graph import GraphSettings
from shared.site.patterns import check_pattern
from shared.site.seeds import Place, parse_seed
from shared.site.tables import ONE_OR_MORE, Table
from shared.urls import MAX_SITE_NAME_CHARS, identity

SITE_NAME = r"[a-z0-9][a-z0-9._-]{0,39}"
MAX_METADATA_BYTES = 300  # of a sidecar's 1,024
ATTRIBUTE_NAME = r"\w[\w.-]*"
BUILT_IN_METADATA = ("source_url", "title", "section", "site", "scraped_date")

Refresh = Literal["all", "changed"]
Metadata = dict[str, str | bool | int | float | tuple[str, ...]]

_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 168, "week": 168, "month": 720}
_NAMED_PERIODS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "30d"}


def _name(name: str) -> str:
    if not re.fullmatch(SITE_NAME, name):
        raise ValueError(
            f"{name!r} cannot name a site: use up to {MAX_SITE_NAME_CHARS} lower-case letters, "
            "digits, dots, hyphens and underscores, starting with a letter or digit"
        )
    return name


def _seed(text: str) -> str:
    try:
        return parse_seed(text)
    except SettingsError as error:
        raise ValueError(str(error)) from None


def _address(text: str) -> str:
    return text if identity(text) else _seed(text)


def _file_type(text: str) -> str:
    if (name := text.strip().lower().lstrip("*.")) not in MEDIA_TYPES:
        raise ValueError(f"{text!r} is not one of {', '.join(MEDIA_TYPES)}")
    return name


def _host(text: str) -> str:
    place = Place.of(_seed(text))
    if place.path.strip("/") or place.query:
        raise ValueError(f'{text!r} is more than a host: give "{place.host}"')
    return place.host


def _selector(css: str) -> str:
    try:
        Element("div").select(css)
    except ValueError as error:
        raise ValueError(f"{css!r} is not a CSS selector ({error})") from None
    return css


def _parameter(name: str) -> str:
    if not re.fullmatch(r"[^\s=&,?][^\s=&,]*", name):
        raise ValueError(f'{name!r} is not one parameter\'s name, such as "sort" or "ref_*"')
    return name


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


def _country(code: str) -> str:
    code = code.strip().upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise ValueError(f'{code!r} is not a two-letter country code, such as "US" or "DE"')
    return "GB" if code == "UK" else code


def _header_text(text: str) -> str:
    if not re.fullmatch("[ -~]{0,200}", text):
        raise ValueError(
            "it is sent in a header, so it must be up to 200 ASCII characters on a line"
        )
    return text.strip()


def _read_period(value: object) -> object:
    if isinstance(value, timedelta) or str(value).startswith("P"):  # ISO 8601, as it is stored
        return value
    text = str(value).strip().lower()
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([a-z]+?)s?", _NAMED_PERIODS.get(text, text))
    if not match or match[2] not in _HOURS:
        raise ValueError(f'{value!r} is not a period such as "12h", "7d", "2w" or "weekly"')
    return timedelta(hours=float(match[1]) * _HOURS[match[2]])


def _period(period: timedelta) -> timedelta:
    if not timedelta(hours=1) <= period <= timedelta(days=3660):
        raise ValueError("it must be between an hour and ten years")
    return period


def _metadata(attributes: Any) -> Any:
    if not isinstance(attributes, dict):
        return attributes
    for key, value in attributes.items():
        if key in BUILT_IN_METADATA:
            raise ValueError(f"{key!r} is one of sitekb's own attributes; choose another name")
        if key.lower().replace("_", "-").startswith(("-", "x-amz-bedrock", "amazon-bedrock")):
            raise ValueError(f"{key!r} is a name that Bedrock reserves; choose another")
        if not re.fullmatch(ATTRIBUTE_NAME, key):
            raise ValueError(f"{key!r} must be letters, digits, dots, hyphens and underscores")
        if not _is_attribute(value):
            raise ValueError(
                f"{key!r} must be text in quotes, a number, true, false or a list of 1 to 10 "
                "texts, and cannot be empty"
            )
    _check_size(attributes)
    return attributes


def _by_path(rules: dict[str, Metadata], info: ValidationInfo) -> dict[str, Metadata]:
    """A page may match every pattern, so the longest value of each attribute must fit at once."""
    pairs = [
        pair for each in (info.data.get("metadata", {}), *rules.values()) for pair in each.items()
    ]
    _check_size(dict(sorted(pairs, key=lambda pair: _json_bytes(pair[1]))))
    return rules


def _json_bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def _check_size(attributes: Metadata) -> None:
    if (size := _json_bytes(attributes)) > MAX_METADATA_BYTES:
        raise ValueError(
            f"it takes {size} bytes as JSON, and a 1,024-byte sidecar has room for "
            f"{MAX_METADATA_BYTES}"
        )


def _is_attribute(value: object) -> bool:
    if isinstance(value, list | tuple):
        return 1 <= len(value) <= 10 and all(isinstance(v, str) and v.strip() for v in value)
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) or (isinstance(value, str) and bool(value.strip()))


def _switch_or_patterns(value: object) -> object:
    if isinstance(value, bool):
        return value
    patterns = [value] if isinstance(value, str) else value
    is_list = isinstance(patterns, list | tuple) and all(isinstance(p, str) for p in patterns)
    if not is_list or str(value).lower() in ("true", "false", "yes", "no"):
        raise ValueError("it must be true or false, without quotes, or a list of patterns")
    assert isinstance(patterns, list | tuple)
    return tuple(map(check_pattern, patterns))


def _no_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number, not true or false")
    return value


T = TypeVar("T")
# A repeated entry counts once.
_Several = Annotated[
    tuple[T, ...],
    ONE_OR_MORE,
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
]
_Pattern = Annotated[str, AfterValidator(check_pattern)]
_Patterns = _Several[_Pattern]
_Metadata = Annotated[Metadata, BeforeValidator(_metadata)]
_SwitchOrPatterns = Annotated[bool | tuple[str, ...], BeforeValidator(_switch_or_patterns)]
_Selectors = _Several[Annotated[str, AfterValidator(_selector)]]
_Period = Annotated[timedelta, BeforeValidator(_read_period), AfterValidator(_period)]
_Count = Annotated[int, BeforeValidator(_no_bool)]
_Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_no_bool)]


class Question(Table):
    """One entry of a golden set. With no expected page, the corpus should not answer it."""

    model_config = ConfigDict(extra="ignore")  # people add ids and notes

    question: Annotated[str, AfterValidator(_filled)]
    expect: _Several[Annotated[str, AfterValidator(_address)]]


class Site(Table):
    """One site's settings. Without seeds it can only be ingested, and every host is in scope."""

    name: Annotated[str, AfterValidator(_name)]
    seeds: _Several[Annotated[str, AfterValidator(_seed)]] = ()

    scope: Literal["path", "host", "subdomains"] = "path"
    include: _Patterns = ()
    exclude: _Patterns = ()
    follow_only: _Patterns = ()
    always_store: _Patterns = ()
    depth: _Count | None = Field(None, ge=0)
    drop_params: _Several[Annotated[str, AfterValidator(_parameter)]] = ()
    files: _Several[Annotated[str, AfterValidator(_file_type)]] = tuple(BINARY_TYPES)
    file_hosts: _Several[Annotated[str, AfterValidator(_host)]] = ()

    fetcher: str | None = None  # checked, like `render`, against the registry of fetchers
    max_pages: _Count = Field(5000, ge=1)
    rate: _Number = Field(5.0, gt=0)
    country: Annotated[str, AfterValidator(_country)] | None = None
    user_agent_suffix: Annotated[str, AfterValidator(_header_text)] = ""
    headers: Annotated[dict[str, str], BeforeValidator(check_headers)] = {}
    basic_auth: Annotated[str | None, BeforeValidator(check_basic_auth)] = None
    render: bool = False
    crawlbase_usd_per_1000: _Number = Field(1000 * USD_PER_CRAWLBASE_REQUEST, ge=0.01)
    markdown_twins: bool = False
    refresh: Refresh = "all"
    every: _Period | None = None

    keep_selectors: _Selectors = ()
    drop_selectors: _Selectors = ()
    near_duplicates: bool = False
    metadata: _Metadata = {}
    metadata_by_path: Annotated[dict[_Pattern, _Metadata], AfterValidator(_by_path)] = {}

    graph: _SwitchOrPatterns = False
    company: Annotated[str, AfterValidator(_filled)] | None = None

    grace_runs: _Count = Field(2, ge=1)
    max_stale_days: _Count = Field(30, ge=1)
    max_removal_share: _Number = Field(0.2, ge=0, le=1)
    max_removal_floor: _Count = Field(3, ge=0)

    golden: tuple[Question, ...] = ()
    min_hit_rate: _Number = Field(0.8, ge=0, le=1)

    @property
    def variables(self) -> list[str]:
        """Name the values that its login needs."""
        templates = " ".join([*self.headers.values(), self.basic_auth or ""])
        return list(dict.fromkeys(REFERENCE.findall(templates)))

    @property
    def has_login(self) -> bool:
        return bool(self.basic_auth or (self.headers and self.variables))


class Config(Table):
    """A whole `sites.toml`, with its golden sets read in."""

    monthly_budget_usd: _Number = Field(50.0, ge=0)
    search: Literal["keyword", "hybrid"] = "keyword"  # of a local corpus
    embedding: Embedding = Field(default_factory=Embedding)
    graph: GraphSettings = Field(default_factory=GraphSettings)
    sites: dict[str, Site] = {}
