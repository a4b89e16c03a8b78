"""Reading state that format 1 wrote.

An object is converted as it is read, and stored in today's format when it next changes. So
opening a corpus writes nothing: a kill cannot leave it half migrated, and a reader needs no
permission to write. Each function here changes one decoded JSON object in place.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

Json = dict[str, Any]
Change = Callable[[Json], None]

_CURRENT = b'{"format":2'
_USD_PER_REQUEST = 0.0015  # format 1 counted requests, all at this price

# Format 1 stored reasons as sentences. The first pattern that matches gives the code.
_QUOTE = r'(?: \("(?P<detail>.*)"\))?'
_ERROR_PAGES = {
    "challenge": "a bot check",
    "login": "a login form",
    "not_found": 'a "not found" page',
    "server_error": "a server error",
    "maintenance": "a maintenance notice",
    "error_page": "an error page",
}
_FETCH_ERRORS = {
    "dead_page": "The page is gone",
    "moved_away": "The page has moved",
    "not_a_page": "The address holds a file",
    "page_too_big": "The page is too big",
    "blocked": "The site refused",
    "bad_input": r"The fetch failed(?=.*\((?:bad_input|ERR_INVALID_URL)\)$)",
    "crawl_error": "The fetch failed",
}
_SENTENCES = [
    ("stored", "stored|recovered from its document|"),
    ("redirect", r"redirects to (?P<detail>\S+?)(?:: (?P<cause>.*)|, which looks like .*)?"),
    ("doubtful", r"(?P<cause>.*) The stored page has another heading\."),
    *((code, f"{start}(?::? (?P<detail>.*))?") for code, start in _FETCH_ERRORS.items()),
    *(
        (code, rf"The (?:server sent|page reads like) {name}{_QUOTE}(?: in place of the page)?\.")
        for code, name in _ERROR_PAGES.items()
    ),
    ("not_a_page", "The address serves a file or a feed.*"),
    ("shell", "The page is an empty shell.*"),
    ("empty", "The page has no (?:text|content) .*"),
    ("too_complex", "The page (?:has more elements|nests its HTML) .*"),
    ("unreadable", r"The page could not be cleaned \((?P<detail>.*)\)\."),
    ("notice", "the same notice replaced many pages"),
    ("no_record", "no record of it was delivered"),
    ("not_modified", "answered 304 with no text stored"),
    ("robots_unreachable", "(?P<detail>Cannot read .*)"),
    ("bad_row", r"(?P<detail>(?:line|record) \d+ .*)"),
    ("other_host", r"outside the site's hosts \((?P<detail>.*)\)"),
    ("other_path", r"outside the site's path \((?P<detail>.*)\)"),
    ("excluded", "excluded by the pattern '(?P<detail>.*)'"),
    ("not_included", "not included by any pattern"),
    ("file_extension", "(?P<detail>.*), not a page"),
    ("banned", r"banned by robots\.txt"),
    ("dropped_parameter", "the same page as (?P<detail>.*) without its dropped parameters"),
    ("too_deep", r"deeper than (?P<detail>\d+) links from a seed"),
    ("repeating_path", "part of a path that repeats without end"),
    ("calendar", "part of an endless calendar"),
    ("repeated_text", "linked only from pages that repeat the same text"),
    ("queued", "not fetched yet|left for a later run"),
    ("duplicate", "same text as (?P<detail>.*)"),
    ("near_duplicate", "nearly the same text as (?P<detail>.*)"),
    ("noindex", "marked noindex"),
    ("absent", "absent from a complete delivery"),
    ("added", "new page"),
    ("text_changed", "its text changed"),
    ("metadata_changed", "its metadata changed"),
    ("unknown", "no longer known"),
    ("by_hand", "by hand"),
    ("rolled_back", "it was rolled back"),
    ("retired", "it was retired"),
    ("other", "(?P<detail>.*)"),
]
_ADVICE = re.compile(r" (If that is right|To try again now|To undo the last change): sitekb .*")
_PHASES_AFTER_COMMIT = {"converge": "apply", "verify": "sync"} | {
    phase: phase for phase in ("sync", "evaluate", "finish", "done")
}


def upgrade(key: str, data: bytes) -> bytes:
    """Return a JSON object of any released format in today's."""
    if data.startswith(_CURRENT):
        return data
    if key.endswith("/paused") and not data.startswith(b"{"):  # it held only the sentence
        sentence = data.decode(errors="replace").strip() or "by hand"
        return json.dumps({"reason": _reason(sentence)}).encode()
    if not _is_format_1(data):
        return data
    change = next((change for part, change in _OBJECTS.items() if part in key), _nothing)
    return _changed(data, change, format=2)


def upgrade_lines(key: str, lines: Iterator[bytes]) -> Iterator[bytes]:
    """Do the same for a header line and the rows that follow it."""
    first = next(lines, b"")
    if first.startswith(_CURRENT) or (first and not _is_format_1(first)):
        return chain([first], lines)
    if key.endswith("/changes.jsonl.gz"):  # it had no header
        first, lines = b"{}", chain([first] if first else [], lines)
    return chain([_changed(first, _header, format=2)], (_changed(row, _row) for row in lines))


def _is_format_1(data: bytes) -> bool:
    value = json.loads(data)
    return isinstance(value, dict) and value.get("format", 1) == 1


def _changed(data: bytes, change: Change, **fields: Any) -> bytes:
    try:
        change(value := json.loads(data))
        return json.dumps(value | fields).encode()
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a state file of format 1") from error


def _rename(value: Json, **new_names: str) -> None:
    value.update({new: value.pop(old) for old, new in new_names.items() if old in value})


def _reason(sentence: str) -> Json:
    matches = ((code, re.fullmatch(pattern, sentence, re.DOTALL)) for code, pattern in _SENTENCES)
    code, parts = next((code, match.groupdict()) for code, match in matches if match)
    cause = parts.get("cause")
    return {"code": code, "detail": parts.get("detail") or "", "cause": cause and _reason(cause)}


def _header(header: Json) -> None:
    _rename(header, chrome="boilerplate")


def _row(row: Json) -> None:
    """A manifest's entry, a receipt's observation, or a change."""
    _rename(row, via="escalated_to")
    row["reason"] = _reason(row.get("reason", ""))
    if doubt := row.pop("doubt", None):
        row["suspicion"] = {"code": "doubtful", "cause": _reason(doubt["reason"])}
    if version := row.get("version"):
        _rename(version, document_tag="text_hash")
        version["body_hash"] = version["notice_hash"] = "unknown" if version.get("gist") else ""
    if version and (runs := row.get("strikes")):
        since = row.get("fetched_at", 0)
        row["doubt"] = {"since": since, "runs": runs}
        row["doubt"] |= {"answer": "gone", "answer_since": since, "answer_runs": runs}
    if "depth" in row:  # it was crawled
        row["recorded_at"] = int(row.get("good_at", 0))


def _ledger(ledger: Json) -> None:
    counts = ledger.pop("requests", {})
    ledger["usd"] = {purpose: count * _USD_PER_REQUEST for purpose, count in counts.items()}


def _synced(synced: Json) -> None:
    """There was one consumer, and it kept no digests."""
    _rename(synced, index="identity")
    name = "bedrock" if synced.get("identity", "").startswith("bedrock:") else "keyword"
    synced["consumers"] = {name: synced | {"has_digests": False}}


def _report(report: Json) -> None:
    alerts = report.get("alerts", {})
    report["alerts"] = {alert: _ADVICE.sub("", text) for alert, text in alerts.items()}


def _run(run: Json) -> None:
    """A run that has committed goes on. An earlier one is ended, and its snapshot cancelled."""
    _rename(run, settings="saved_settings", site="effective_settings", chrome="boilerplate")
    _rename(run, via="fetcher", converged="applied")
    _report(run["report"])
    progress = run["progress"]
    _rename(job := progress["job"] or {}, fingerprint="inputs_hash")
    progress["job"] = job
    if run["sync_token"] is not None:
        run["syncs"] = {"bedrock": {"token": run["sync_token"], "id": run["job_id"]}}
    if run["phase"] in _PHASES_AFTER_COMMIT:
        run["phase"] = _PHASES_AFTER_COMMIT[run["phase"]]
    else:
        run["phase"] = "fetch" if run["phase"] == "fetch" else "prepare"
        run["stop_because"] = "sitekb was upgraded during this run, so run it again."


def _nothing(value: Json) -> None:
    pass


_OBJECTS: dict[str, Change] = {
    "state/spend/": _ledger,
    "/synced.json": _synced,
    "/run.json": _run,
    "/reports/2": _report,
}
