"""Read `sites.toml` and golden sets, and report each mistake with its key."""

import json
import tomllib
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from shared.errors import SettingsError
from shared.site.embedding import Embedding, is_folder
from shared.site.graph import GraphSettings, Relation
from shared.site.overlaps import overlapping
from shared.site.settings import Config, Question, Site
from shared.urls import origin

M = TypeVar("M", bound=BaseModel)

_MAX_FILE_MB = 5
_MAX_MISTAKES_SHOWN = 5
_SITE_KEYS = [key for key in Site.model_fields if key != "name"]
_TABLE_KEYS: dict[str | int, list[str]] = {
    "embedding": [*Embedding.model_fields],
    "graph": [*GraphSettings.model_fields, *Relation.model_fields],
}
_OTHER_WORDS = {"url": "seeds", "urls": "seeds", "start_urls": "seeds", "schedule": "every"}
_OTHER_WORDS |= dict.fromkeys(["auth", "login", "password", "user", "username"], "basic_auth")
_OTHER_WORDS |= dict.fromkeys(["authorization", "cookie", "cookies", "token"], "headers")
# Pydantic's own words for these are Python's, not TOML's or JSON's.
_EXPECTED = {
    "tuple_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "string_type": "text in quotes",
}


def load_config(path: Path, check_fetcher: Callable[[Site], object]) -> Config:
    document = read_toml(path)
    if not isinstance(document.get("graph", {}), dict):
        raise SettingsError(f"{path}: graph: switch it on for each site, under [sites.NAME].")
    if isinstance(sites := document.get("sites"), dict):
        document["sites"] = {name: _site_table(path, name, table) for name, table in sites.items()}
    elif sites is not None:
        raise SettingsError(f"{path}: sites: give each site a table of its own, as [sites.NAME].")
    config = _with_model_folder(validate(Config, document, f"{path}: "), path.parent)
    for name, site in config.sites.items():
        try:
            check_fetcher(site)
        except SettingsError as error:
            raise SettingsError(f"{path}: {_key(['sites', name])}.{error}") from None
    for first, second in overlapping(config.sites):
        raise SettingsError(
            f"{path}: {_key(['sites', first, 'seeds'])} and {_key(['sites', second, 'seeds'])} "
            "overlap, so pages would be paid for and stored twice; narrow one site's scope, "
            "or exclude the other's pages from it."
        )
    return config


def _with_model_folder(config: Config, beside: Path) -> Config:
    if not is_folder(config.embedding.model):
        return config
    folder = (beside / Path(config.embedding.model).expanduser()).resolve()
    embedding = config.embedding.model_copy(update={"model": str(folder)})
    return config.model_copy(update={"embedding": embedding})


def load_golden(path: Path) -> tuple[Question, ...]:
    shape = '{"question": "...", "expect": ["https://..."]}'
    entries = read_json(path)
    if not (isinstance(entries, list) and entries and all(isinstance(e, dict) for e in entries)):
        raise SettingsError(f"{path} must be a list of one or more entries like {shape}.")
    return tuple(
        validate(Question, entry, f"{path}: entry {number}: ")
        for number, entry in enumerate(entries, 1)
    )


def check_site_name(name: str) -> str:
    return validate(Site, {"name": name}).name


def with_options(site: Site, **options: object) -> Site:
    """Return the site with these settings replaced. An option that is None was not given."""
    given = {key: value for key, value in options.items() if value is not None}
    return validate(Site, dict(site) | given)


def with_seed(site: Site, seed: str) -> Site:
    """Return the site with this one seed. Only its settings may say where a credential goes."""
    if site.has_login and origin(seed) not in map(origin, site.seeds):
        raise SettingsError(
            f"{site.name} has a login, which would be sent to {origin(seed)}. "
            "If that is right, change its seeds in sites.toml."
        )
    return with_options(site, seeds=(seed,))


def read_toml(path: Path) -> Any:
    return _read(path, "TOML", lambda data: tomllib.loads(data.decode("utf-8-sig")))


def read_json(path: Path) -> Any:
    return _read(path, "JSON", json.loads)


def _read(path: Path, language: str, parse: Callable[[bytes], Any]) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_MB * 2**20 + 1)
        if len(data) > _MAX_FILE_MB * 2**20:
            raise SettingsError(f"{path} is larger than the limit of {_MAX_FILE_MB} MB.")
        return parse(data)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        hint = "; put a pattern in 'single quotes'" if "Unescaped" in str(error) else ""
        raise SettingsError(f"{path} is not valid {language}: {error}{hint}.") from None


def _site_table(path: Path, name: str, table: Any) -> dict[str, Any]:
    """Give a site's table its name, and its golden set in place of that file's name."""
    where = f"{path}: {_key(['sites', name])}"
    if not isinstance(table, dict):
        raise SettingsError(f"{where}: a site's settings go in a table, under [sites.NAME].")
    if table.get("name", name) != name:
        raise SettingsError(f"{where}.name: a site is named by its table, so remove this key.")
    if "golden" not in table:
        return table | {"name": name}
    if not isinstance(table["golden"], str) or not table["golden"].isprintable():
        raise SettingsError(f"{where}.golden: it must be the name of a JSON file.")
    try:
        return table | {"name": name, "golden": load_golden(path.parent / table["golden"])}
    except SettingsError as error:
        raise SettingsError(f"{where}.golden: {error}") from None


def validate(model: type[M], values: dict[str, Any], where: str = "") -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        mistakes = [f"{_key(e['loc'])}: {_explain(e).rstrip('.')}" for e in error.errors()]
    shown = "; ".join(mistakes[:_MAX_MISTAKES_SHOWN])
    more = len(mistakes) - _MAX_MISTAKES_SHOWN
    raise SettingsError(f"{where}{shown}{f'; and {more} more' if more > 0 else ''}.")


def _key(location: Iterable[str | int]) -> str:
    """Spell a key as TOML does. A list's entry is known by its value, not by its position."""
    names = (name for name in location if isinstance(name, str))
    return ".".join(n if n.replace("-", "_").isidentifier() else json.dumps(n) for n in names)


def _explain(error: ErrorDetails) -> str:
    kind, value = error["type"], error["input"]
    if kind == "extra_forbidden":
        return _explain_unknown(error["loc"], value)
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind == "missing":
        return "it is missing" + _did_you_mean(str(error["loc"][-1]), value, "is {} misspelt")
    expected = _EXPECTED.get(kind) or error["msg"].partition(", unable")[0].partition(" be ")[2]
    return f"it must be {expected}, not {_shown(value)}" if expected else error["msg"]


def _shown(value: object) -> str:
    """A table or an address in the wrong place may hold a credential."""
    text = repr(value)
    return "what it is now" if "{" in text or "@" in text else text[:60]


def _explain_unknown(location: Sequence[str | int], value: object) -> str:
    key, is_top = str(location[-1]), len(location) == 1
    if is_top and key in _SITE_KEYS:
        return "this setting belongs to a site, under [sites.NAME]"
    if key in Config.model_fields:
        return "this setting belongs at the top of the file, above the first [sites.NAME]"
    if key in _OTHER_WORDS:
        return f"there is no such setting (did you mean {_OTHER_WORDS[key]}?)"
    in_table = _TABLE_KEYS.get(location[0], _SITE_KEYS)
    hint = _did_you_mean(key, Config.model_fields if is_top else in_table, "did you mean {}")
    if isinstance(value, dict) and not hint:
        table = f"[sites.{key}]" if is_top else f'[sites."{location[-2]}.{key}"]'
        hint = f" (did you mean {table}?)"
    return f"there is no such setting{hint}"


def _did_you_mean(word: str, known: Iterable[str], question: str) -> str:
    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower().replace("-", "_"), spellings, 1, cutoff=0.7)
    return f" ({question.format(spellings[close[0]])}?)" if close else ""
