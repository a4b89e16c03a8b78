"""Checking a deployed stack."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from urllib.parse import urlsplit

from botocore.exceptions import BotoCoreError, ClientError

from shared.errors import Finding, SettingsError, SitekbError, faults
from shared.run.site_settings import site_with_login
from shared.runtime.preflight import asking_aws
from sitekb.corpus import Corpus
from sitekb.deployment import StackCorpus
from sitekb.doctor.facts import Facts
from sitekb.doctor.live import LiveTest
from sitekb.doctor.redaction import redacted
from sitekb.doctor.settings_checks import check_settings
from sitekb.output import say, warn


def check_stack(corpus: Corpus) -> list[Finding]:
    assert isinstance(corpus, StackCorpus)
    findings: list[Finding] = []
    with asking_aws("settings or token", findings):
        findings.extend(check_settings(corpus))
    return findings + corpus.environment.check_knowledge_base(corpus.session)


def check_live(corpus: Corpus, url: str) -> tuple[list[Finding], Facts]:
    """Also send a page through the stack. The result holds no secret, so it can be shared."""
    assert isinstance(corpus, StackCorpus)
    if site := site_with_login(corpus, url):
        raise SettingsError(f"{site.name} has a login, so give --live a page of a public site.")
    findings, test = check_stack(corpus), LiveTest(corpus)
    versions = (f"{name} {version(name)}" for name in ("sitekb", "boto3"))
    test.facts["Versions"] = ", ".join([*versions, f"Python {platform.python_version()}"])
    test.facts["Region"] = corpus.session.region_name
    if faults(findings):
        findings.append(Finding("live", "unchecked", "No page is sent while there is a fault."))
    else:
        _run(test, url, findings)
    hide = partial(redacted, secrets=_secrets(corpus, url))
    findings = [replace(each, detail=hide(each.detail), fix=hide(each.fix)) for each in findings]
    return findings, {question: hide(answer) for question, answer in test.facts.items()}


def _run(test: LiveTest, url: str, findings: list[Finding]) -> None:
    say(f"Sending the page through the stack, as the throw-away site {test.name}.", err=True)
    try:
        with _noting_errors("live", findings):
            findings.extend(test.send(url))
        with _noting_errors("live removal", findings, f"Run `{test.retire_command}`."):
            findings.append(test.remove())
    except BaseException:
        warn(f"Once its run has ended, `{test.retire_command}` removes that site.")
        with suppress(SitekbError, BotoCoreError, ClientError):
            test.probes.delete()  # which no run would
        raise


@contextmanager
def _noting_errors(check: str, findings: list[Finding], fix: str = "") -> Iterator[None]:
    noted: list[Finding] = []
    try:
        with asking_aws(check, noted):
            yield
    except SitekbError as error:
        noted.append(Finding(check, "unchecked", str(error)))
    findings += [replace(each, fix=f"{each.fix} {fix}".strip()) for each in noted]


def _secrets(corpus: StackCorpus, url: str) -> dict[str, str]:
    environment, address, stored = corpus.environment, urlsplit(url), {}
    with suppress(BotoCoreError, ClientError):  # then no message can hold them either
        stored = {name: value.strip() for name, value in corpus.accounts.secrets.read().items()}
    return stored | {
        "host": address.hostname or "",  # a message may give these two without the rest
        "query": address.query and f"?{address.query}",
        "bucket": environment.bucket,
        "account": corpus.workflow_arn.split(":")[4],
        "customer": environment.customer_id,
        "knowledge-base": environment.knowledge_base_id,
        "data-source": environment.data_source_id,
    }
