"""What a check found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from shared.errors import SitekbError

# Only a fault stops anything. "skipped" does not apply here; "unchecked" does, and is unknown.
Status = Literal["ok", "warning", "fault", "unchecked", "skipped"]


@dataclass(frozen=True)
class Finding:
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
