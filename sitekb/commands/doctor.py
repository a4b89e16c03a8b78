"""`sitekb doctor`: what is wrong with a set-up, and how to fix it."""

from dataclasses import asdict
from typing import Annotated

import typer

from shared.errors import Finding, SettingsError, faults
from shared.site.seeds import parse_seed
from sitekb.corpus import Corpus
from sitekb.doctor.settings_checks import check_settings
from sitekb.options import Json
from sitekb.output import one_line, print_json, say

_LABELS = {"unchecked": "could not check"}
_COLORS = {"ok": "green", "warning": "yellow", "unchecked": "yellow", "fault": "red"}


def doctor(
    corpus: Corpus,
    live: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Also send this page through the stack (paid)."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the settings, token, zones and Knowledge Base."""
    facts: dict[str, str] = {}
    if corpus.stack:
        from sitekb.doctor.stack_checks import check_live, check_stack  # boto3 is slow to import

        if live is None:
            findings = check_stack(corpus)
        else:
            findings, facts = check_live(corpus, parse_seed(live))
    elif live is None:
        findings = list(check_settings(corpus))
    else:
        raise SettingsError("--live sends a page through a deployed pipeline: add --stack NAME.")
    failed = bool(faults(findings))
    if as_json:
        listed = [asdict(finding) for finding in findings]
        print_json({"status": "failed" if failed else "ok", "findings": listed, "facts": facts})
    else:
        _print(findings)
        _print_facts(facts)
    raise typer.Exit(int(failed))


def _print(findings: list[Finding]) -> None:
    labels = [_LABELS.get(finding.status, finding.status) for finding in findings]
    label_width, check_width = max(map(len, labels)), max(len(f.check) for f in findings)
    for label, finding in zip(labels, findings, strict=True):
        start = f"{label:<{label_width}}  {finding.check:<{check_width}}  "
        say(start + one_line(finding.detail), color=_COLORS.get(finding.status))
        if finding.fix:
            say(f"{'':<{len(start)}}Fix: {one_line(finding.fix)}")
    summary = f"Faults: {len(faults(findings)) or 'none'}."
    if unchecked := sum(finding.status == "unchecked" for finding in findings):
        summary += f" Checks that could not be made: {unchecked}."
    say(f"\n{summary}", bold=True)


def _print_facts(facts: dict[str, str]) -> None:
    if not facts:
        return
    say("\nWhat the services did", bold=True)
    for question, answer in facts.items():
        say(f"{question:<{max(map(len, facts))}}  {one_line(answer)}")
    say("\nThis result holds no token, account, bucket or address. Paste it into a bug report.")
