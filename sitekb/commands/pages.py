"""`sitekb pages`: every address that a corpus knows, and what became of it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from shared.codes import Code
from shared.corpus.document import read_sidecar
from shared.corpus.fates import Fate, fate
from shared.corpus.manifest import Entry, Outcome, load_manifest
from shared.corpus.versions import load_version
from shared.discover.shapes import shape
from shared.errors import SettingsError
from shared.site.patterns import Patterns
from shared.store.base import in_parallel
from sitekb.corpus import Corpus
from sitekb.options import Json
from sitekb.output import one_line, print_json, say, warn

Page = tuple[str, Entry]  # with its site's name


def pages(
    corpus: Corpus,
    site: Annotated[str | None, Argument(metavar="SITE", help="Only this site.")] = None,
    fates: Annotated[list[Fate] | None, Option("--fate", help="Only this fate.")] = None,
    outcomes: Annotated[
        list[Outcome] | None, Option("--outcome", help="Only this outcome.")
    ] = None,
    codes: Annotated[
        list[Code] | None, Option("--code", metavar="CODE", help="Only this reason, as `banned`.")
    ] = None,
    patterns: Annotated[
        list[str] | None, Option("--match", metavar="REGEX", help="Only addresses that match.")
    ] = None,
    shapes: Annotated[
        list[str] | None, Option("--shape", metavar="SHAPE", help="Only this row of --summary.")
    ] = None,
    summary: Annotated[bool, Option("--summary", help="Count by shape of address.")] = False,
    as_json: Json = False,
) -> None:
    """List every address, and what became of it."""
    matches = _matcher(patterns or [])
    known = _known_pages(corpus, site)
    chosen = [
        (name, entry)
        for name, entry in known
        if (not fates or fate(entry) in fates)
        and (not outcomes or entry.outcome in outcomes)
        and (not codes or entry.reason.code in codes)
        and (not patterns or matches(entry.url))
        and (not shapes or shape(entry.url) in shapes)
    ]
    if as_json:
        print_json(_by_shape(chosen) if summary else _rows(corpus, chosen))
    elif chosen:
        say("\n".join(_table(_by_shape(chosen)) if summary else (_line(e) for _, e in chosen)))
    if known:
        say(_totals(chosen, len(known)), err=True)


def _matcher(patterns: list[str]) -> Callable[[str], str | None]:
    try:
        return Patterns(patterns).match
    except ValueError as error:
        raise SettingsError(f"--match: {error}.") from None


def _known_pages(corpus: Corpus, site: str | None) -> list[Page]:
    if not (names := corpus.select_sites(site)):
        warn(corpus.empty_message)
    known: list[Page] = []
    for name in names:
        manifest = load_manifest(corpus.store, name)
        if not (manifest and manifest.entries):
            warn(f"No address of {name} is on record until its next run.")
            continue
        known += ((name, entry) for entry in manifest.entries.values())
    return known


def _rows(corpus: Corpus, chosen: list[Page]) -> list[dict[str, Any]]:
    def row(page: Page) -> dict[str, Any]:
        site, entry = page
        files = entry.document and load_version(corpus.store, site, entry.document.name)
        attributes = read_sidecar(files.sidecar) if files else None
        return {
            "url": entry.url,
            "site": site,
            "fate": fate(entry),
            "outcome": entry.outcome,
            "code": entry.reason.code,
            "reason": str(entry.reason),
            "title": attributes["title"] if attributes else None,
            "stored": entry.published,
        }

    return in_parallel(corpus.store, row, chosen)


def _line(entry: Entry) -> str:
    line = f"{fate(entry):<10}{one_line(entry.url)}"
    if entry.outcome is Outcome.PAGE and entry.published:
        return f"{line}  {one_line(str(entry.reason))}" if entry.reason.detail else line
    kept = "; its document stays for now" if entry.published else ""
    return f"{line}  {one_line(str(entry.reason)).rstrip('.')}{kept}"


def _by_shape(chosen: list[Page]) -> list[dict[str, Any]]:
    """Count the fates of each shape, the commonest shape first."""
    groups: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for site, entry in chosen:
        groups[site, shape(entry.url)].append(entry)
    rows = []
    for (site, name), entries in sorted(groups.items(), key=lambda g: (-len(g[1]), g[0])):
        fates = Counter(map(fate, entries))
        rows.append(
            {"shape": name, "site": site, "total": len(entries)}
            | {each.name.lower(): fates[each] for each in Fate}
            | {"example": entries[0].url}
        )
    return rows


def _table(rows: list[dict[str, Any]]) -> list[str]:
    columns = ["total", *(each.name.lower() for each in Fate)]
    heading = "".join(f"{column.replace('_', ' ').capitalize():>9}" for column in columns)
    return [f"{heading}  Shape"] + [
        "".join(f"{row[column]:>9,}" for column in columns) + f"  {one_line(row['shape'])}"
        for row in rows
    ]


def _totals(chosen: list[Page], known: int) -> str:
    fates = Counter(fate(entry) for _, entry in chosen)
    parts = ", ".join(f"{fates[each]:,} {each.replace('-', ' ')}" for each in Fate if fates[each])
    share = f"{len(chosen):,} of " if len(chosen) < known else ""
    return f"{share}{known:,} address{'es' * (known != 1)}{': ' if parts else ''}{parts}."
