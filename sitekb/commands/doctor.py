"""`sitekb doctor`: what is wrong with a set-up, and how to fix it."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

import typer

from shared.errors import Finding, SettingsError, faults
from shared.site.seeds import parse_seed
from sitekb.corpus import Corpus, connect
from sitekb.options import ConfigFile, Data, Json, Stack
from sitekb.output import one_line, print_json, say, warn

if TYPE_CHECKING:
    from sitekb.deployment import Deployment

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
    deployment = corpus.deployment
    findings = _check_stack(corpus, deployment) if deployment else _check_here(corpus)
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


def _check_here(corpus: Corpus) -> list[Finding]:
    from shared.fetch.brightdata.checks import Account  # the HTTP stack is slow to import
    from sitekb.doctor.settings_checks import check_settings

    serp_zone = os.environ.get("BRIGHTDATA_SERP_ZONE", "").strip()
    account = Account(corpus.services.unlocker_zone, serp_zone)
    token = os.environ.get("BRIGHTDATA_TOKEN", "")
    return list(check_settings(corpus.services, account, lambda: token))


def _check_stack(corpus: Corpus, deployment: "Deployment") -> list[Finding]:
    from shared.fetch.brightdata.checks import Account
    from shared.runtime.preflight import asking_aws, check_knowledge_base
    from sitekb.doctor.settings_checks import check_settings

    stack = deployment.stack
    account = Account(stack.unlocker_zone, stack.serp_zone, stack.stack)
    findings: list[Finding] = []
    with asking_aws("settings or token", findings):
        findings.extend(check_settings(corpus.services, account, deployment.token))
    return findings + check_knowledge_base(
        deployment.session, stack.bucket, stack.knowledge_base_id, stack.data_source_id
    )


def _send_page(corpus: Corpus, stack: str, url: str) -> list[Finding]:
    from shared.runtime.preflight import asking_aws
    from sitekb.doctor.smoke_test import SmokeTest

    trial = SmokeTest(corpus.services, corpus.execute, f"doctor-{uuid4().hex[:8]}", stack)
    say(f"Sending {url} through {stack}, as the throw-away site {trial.name}.", err=True)
    findings: list[Finding] = []
    try:
        with asking_aws("live", findings):
            findings.extend(trial.send(url))
        findings.append(trial.remove())
    except BaseException:
        warn(f"Once its run has ended, `{trial.retire_command}` removes that site.")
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
