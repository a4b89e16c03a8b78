"""Errors that are a user's to read: one sentence that names the cause, and no traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


class SitekbError(Exception):
    """The work cannot go on, and trying again at once would not help."""


class SettingsError(SitekbError):
    """An address, option, setting or file that the user gave is wrong."""


class Busy(SitekbError):
    """This cannot be done now, because of another job or a rate limit. Ask again later."""


class SiteBusy(SitekbError):
    """Another run of the site is in progress."""


def how_to_install(extra: str) -> str:
    return f"run `pip install '.[{extra}]'` in sitekb's checkout"


def user_message(error: Exception) -> str | None:
    """Return what a user should read, or None for a bug, whose traceback is of use."""
    if isinstance(error, SitekbError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    # Recognized by their module's name, because boto3 takes 0.17 s to import.
    if any(kind.__module__.startswith(("botocore", "boto3")) for kind in type(error).__mro__):
        return f"AWS: {str(error).rstrip('.')}."
    return None


# Only a fault stops anything. A skipped check does not apply; an unchecked one could not be made.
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
