"""What a run does about linked files besides fetching them: whose they are, and what to report."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from shared.codes import Code, Reason
from shared.corpus.manifest import STORED, Entries
from shared.corpus.peek import peek
from shared.discover.frontier import Frontier
from shared.records.record import BAD_FILE
from shared.run.site_settings import crawled_sites
from shared.run.state import Context
from shared.store.codec import Damaged

_MAX_HOSTS = 5


def leave_to_other_sites(context: Context, frontier: Frontier) -> None:
    """Refuse the files that another site has stored. If both have, the first by name keeps one."""
    queued = [url for url, e in frontier.entries.items() if e.is_file and e.state == "queued"]
    if not queued or not frontier.next_wave()[0].takes_files:
        return
    for other, scope in crawled_sites(context.services):
        shared = [url for url in queued if not scope.file_refusal(url)]
        if other.name == context.run.site or not shared:
            continue
        with suppress(Damaged):  # one site's damage must not stop another
            theirs = peek(context.store, other.name, shared)
            for url, entry in theirs.entries.items() if theirs else ():
                is_ours = url in frontier.known and frontier.known[url].version
                if entry.version and not (is_ours and context.run.site < other.name):
                    frontier.refuse(url, Reason(Code.OTHER_SITE, other.name))


def with_unread_pages(entries: Entries) -> Entries:
    """Let the reason of a file that is stored in part say so."""
    in_part = {
        url: replace(entry, reason=Reason(Code.STORED, entry.file.unread_pages))
        for url, entry in entries.items()
        if entry.file and entry.file.unread_pages and entry.reason == STORED
    }
    return entries | in_part if in_part else entries


def notes_on_files(before: Entries, after: Entries) -> Iterator[str]:
    """Tell of the files that this run was the first to leave out, in whole or in part."""
    new = sorted(
        (url, entry.reason)
        for url, entry in after.items()
        if entry.is_file or entry.file
        if url not in before or before[url].reason != entry.reason
    )
    for code in BAD_FILE:
        if found := [(url, reason) for url, reason in new if reason.code is code]:
            url, reason = found[0]
            others = f" Others like it: {len(found) - 1:,}." if found[1:] else ""
            yield f"{url} was not read. {str(reason).rstrip('.')}.{others}"
    if in_part := [(url, r) for url, r in new if r.code is Code.STORED and r.detail]:
        yield "Files that are stored in part: {:,}. {} is {}.".format(len(in_part), *in_part[0])
    if hosts := Counter(reason.detail for _, reason in new if reason.code is Code.FILE_HOST):
        named = json.dumps([host for host, _ in hosts.most_common(_MAX_HOSTS)])
        yield f"Files on other hosts: {hosts.total():,}. To take them, set file_hosts = {named}."
