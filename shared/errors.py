"""Errors that are a user's to read: one sentence that names the cause, and no traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


class SitekbError(Exception):
    """The work cannot go on, and trying again at once would not help."""


class SettingsError(SitekbError):
    """An address, option, setting or file that the user gave is wrong."""


# Only a fault stops anything. "skipped" does not apply here; "unchecked" does, and is unknown.
Status = Literal["ok", "warning", "fault", "unchecked", "skipped"]


@dataclass(frozen=True)
class Finding:
    """The result of one check of a set-up."""

    check: str
    status: Status
    detail: str
    fix: str = ""


def faults(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.status == "fault"]


def raise_faults(findings: Iterable[Finding]) -> None:
    if found := faults(findings):
        causes = " ".join(f"{fault.detail} {fault.fix}" for fault in found)
        raise SitekbError(f"Stopped before paying for anything. {causes}")
