"""`sitekb doctor`: what is wrong with a set-up, and how to fix it."""

from dataclasses import asdict
from typing import Annotated
from uuid import uuid4

import typer

from shared.errors import Finding, SettingsError, faults
from shared.site.seeds import parse_seed
from sitekb.corpus import Corpus, connect
from sitekb.doctor.settings_checks import check_settings
from sitekb.doctor.smoke_test import SmokeTest
from sitekb.options import ConfigFile, Data, Json, Stack
from sitekb.output import one_line, print_json, say, warn

_LABELS = {"unchecked": "could not check"}
_COLORS = {"ok": "green", "warning": "yellow", "unchecked": "yellow", "fault": "red"}


def doctor(
    live: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Also send this page through the stack (paid)."),
    ] = None,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Check the settings, token, zones and Knowledge Base."""
    if live is not None and stack is None:
        raise SettingsError("--live sends a page through a deployed pipeline: add --stack NAME.")
    url = None if live is None else parse_seed(live)
    corpus = connect(data, stack, config)
    findings = _check(corpus)
    if url and stack:
        if faults(findings):
            findings.append(Finding("live", "unchecked", "No page is sent while there is a fault."))
        else:
            findings += _send_page(corpus, stack, url)
    failed = bool(faults(findings))
    if as_json:
        listed = [asdict(finding) for finding in findings]
        print_json({"status": "failed" if failed else "ok", "findings": listed})
    else:
        _print(findings)
    raise typer.Exit(int(failed))


def _check(corpus: Corpus) -> list[Finding]:
    if not corpus.deployment:
        return list(check_settings(corpus.services))
    from shared.runtime.preflight import asking_aws, check_knowledge_base

    session, stack = corpus.deployment.session, corpus.deployment.stack
    findings: list[Finding] = []
    with asking_aws("settings or token", findings):
        findings.extend(check_settings(corpus.services))
    ids = stack.knowledge_base_id, stack.data_source_id
    return findings + check_knowledge_base(session, stack.bucket, *ids)


def _send_page(corpus: Corpus, stack: str, url: str) -> list[Finding]:
    from shared.runtime.preflight import asking_aws

    test = SmokeTest(corpus.services, corpus.execute, f"doctor-{uuid4().hex[:8]}", stack)
    say(f"Sending {url} through {stack}, as the throw-away site {test.name}.", err=True)
    findings: list[Finding] = []
    try:
        with asking_aws("live", findings):
            findings.extend(test.send(url))
        findings.append(test.remove())
    except BaseException:
        warn(f"Once its run has ended, `{test.retire_command}` removes that site.")
        raise
    return findings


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
