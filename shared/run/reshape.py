"""Bringing a change of settings, or of the cleaner, to pages that the sitemap calls unchanged.

Each entry remembers what shaped its text, so the work can be spread over any number of runs.
"""

from collections.abc import Mapping
from dataclasses import replace

from shared.corpus.manifest import Entries, Entry
from shared.normalize.observe import Recipe


def with_shaped_by(entries: Entries, recipe: Recipe) -> Entries:
    return entries | {
        url: replace(entry, shaped_by=recipe.settings_name)
        for url, entry in entries.items()
        if entry.recipe == recipe.name and entry.shaped_by != recipe.settings_name
    }


def without_outdated_dates(entries: Mapping[str, Entry], recipe: Recipe) -> Entries:
    """A sitemap's date does not excuse a text that other settings shaped from being fetched."""

    def is_outdated(entry: Entry) -> bool:
        is_current = entry.recipe == recipe.name or entry.shaped_by == recipe.settings_name
        return bool(entry.version and entry.lastmod) and not is_current

    return {url: replace(e, lastmod="") if is_outdated(e) else e for url, e in entries.items()}
