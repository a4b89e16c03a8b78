"""Judging one site's sync. Pure.

A job covers every site, and can end COMPLETE having dropped documents without a word. So success
is judged by the failures that name this site's files, and by what the index then lists.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from shared.corpus.sync_state import Refusal
from shared.index.base import Job, Listed

_FEW_DOCUMENTS = 3


@dataclass(frozen=True)
class Verdict:
    refused: dict[str, Refusal]  # the documents that are not indexed
    lingering: list[str]  # indexed, though removed from the corpus
    # Bedrock refuses a bad document in every job, so one refused twice is not among these.
    worth_another_job: list[str]
    unsettled: bool  # the listing may still be catching up with the job


def judge(
    run_id: str,
    job: Job,
    expected: Mapping[str, str],
    listed: Mapping[str, Listed],
    refused_before: Mapping[str, Refusal],
) -> Verdict:
    """`expected` maps the key of each document that should be indexed to its version's digest."""
    named = {key: failure.reason for failure in job.failures for key in failure.keys}
    refused, again, unsettled = {}, [], False
    for key, digest in expected.items():
        state = listed.get(key)
        if key not in named and state and state.status == "indexed":
            continue
        pending = key not in named and state is not None and state.status == "pending"
        unsettled |= pending
        reason = (
            named.get(key) or (state and state.reason) or "the index does not list it as indexed"
        )
        before = refused_before.get(key)
        first = before.first_run if before and before.digest == digest else ""
        first = "" if pending else first or run_id
        refused[key] = Refusal(digest=digest, first_run=first, reason=reason)
        if first in ("", run_id):
            again.append(key)
    if len(refused) > max(_FEW_DOCUMENTS, len(expected) // 2):
        again = list(refused)  # so many are a fault of the index, not of the documents
    extra = {key: state.status for key, state in listed.items() if key not in expected}
    lingering = sorted(key for key, status in extra.items() if status == "indexed")
    return Verdict(refused, lingering, sorted(again) + lingering, unsettled or bool(lingering))
