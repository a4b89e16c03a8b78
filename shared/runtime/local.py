"""A corpus in a folder on this machine."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from shared.corpus.change_feed import Consumer
from shared.errors import SettingsError
from shared.fetch.brightdata.account import Account
from shared.fetch.browser.installation import find_installation
from shared.fetch.choosing import chosen_kind
from shared.fetch.registry import Accounts
from shared.fetch.secret_values import BRIGHTDATA_TOKEN, SecretValues
from shared.index.base import Index
from shared.index.hybrid import HybridIndex
from shared.index.keyword import KeywordIndex
from shared.index.vectors import Vectors
from shared.models.embedder import Embedder
from shared.run.services import DEFAULT_POLL_SECONDS, Services
from shared.run.workflow import run_here
from shared.site.config import load_config
from shared.site.settings import Config
from shared.store.folder import FolderStore


def local_services(
    data: Path, config: Path | None, flags: str = "", warn: Callable[[str], object] = print
) -> Services:
    store = FolderStore(data)
    settings = cache(lambda: read_config(config) if config else Config())
    index, consumers = _indexes(store, settings, warn)
    secrets = SecretValues(lambda: os.environ)
    account = Account(
        read_token=lambda: secrets.get(BRIGHTDATA_TOKEN),
        unlocker_zone=os.environ.get("BRIGHTDATA_UNLOCKER_ZONE", "").strip(),
        serp_zone=os.environ.get("BRIGHTDATA_SERP_ZONE", "").strip(),
    )
    services = Services(
        store=store,
        config=settings,
        index=index,
        consumers=consumers,
        graph_model=os.environ.get("SITEKB_MODEL", "").strip(),
        accounts=Accounts(account, secrets, cache(find_installation)),
        poll_seconds=poll_seconds(),
        flags=flags,
        settings_source=str(config.resolve()) if config else "",
        exclusively=store.exclusively,
    )
    return replace(services, start_run=lambda request: run_here(services, request))


def _indexes(
    store: FolderStore, read: Callable[[], Config], warn: Callable[[str], object]
) -> tuple[Index, list[Consumer]]:
    keyword, embedder = KeywordIndex(store), None
    with suppress(SettingsError):  # a mistake in the settings stops a run, but not a search
        embedder = Embedder(read().embedding) if read().search == "hybrid" else None
    vectors = Vectors(store, embedder)
    index = HybridIndex(keyword, vectors, embedder, warn) if embedder else keyword
    return index, [keyword, vectors] if embedder or vectors.database.path.exists() else [keyword]


def read_config(path: Path) -> Config:
    return load_config(path, check_fetcher=chosen_kind)


def poll_seconds() -> float:
    text = os.environ.get("SITEKB_POLL_SECONDS") or str(DEFAULT_POLL_SECONDS)
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) <= 3600:
            return seconds
    raise SettingsError(f"SITEKB_POLL_SECONDS must be a number from 0 to 3600, not {text!r}.")
