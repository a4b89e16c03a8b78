"""Read a location as a city with its country. Pure."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from shared.graph.names import folded

_CITY_STATES = {"Djibouti", "Gibraltar", "Hong Kong", "Luxembourg", "Macao", "Monaco", "Singapore"}
_NO_CITY = re.compile(
    r"(?i)\d|\b(?:remote(?:ly)?|hybrid|anywhere|worldwide|global|online|headquarters|hq"
    r"|europe|asia|africa|americas?|emea|apac|latam|eu)\b"
)


def city_and_country(name: str, detail: str) -> tuple[str, str] | None:
    """Read "Porto" and "PT", or "Porto, Portugal" alone. Of an address, only the city stays."""
    parts = [part.strip() for part in name.split(",")]
    last = parts[-1]
    # These may as well be states: "San Jose, CA" is not in Canada, nor Atlanta in the Caucasus.
    is_a_country = last in ("UK", "US") or (len(last) > 2 and last != "Georgia")
    country = _country_named(detail) or (_country_named(last) if is_a_country else None)
    city = next((part for part in parts if not _NO_CITY.search(part)), "")
    if not (city and country) or (_country_named(city) == country and country not in _CITY_STATES):
        return None
    return city, country


def _country_named(name: str) -> str | None:
    """Return a country's usual English name, given that, another or its code."""
    return _countries().get(_country_key(name))


def _country_key(name: str) -> str:
    return folded(name).removeprefix("the ").replace(".", "")


@cache
def _countries() -> dict[str, str]:
    table = tomllib.loads(files(__package__).joinpath("countries.toml").read_text("utf-8"))
    return {_country_key(each): name for name, others in table.items() for each in (name, *others)}
