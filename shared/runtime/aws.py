"""A corpus in a deployed stack.

Each model holds what one function is told about the stack, and builds the services that go with
it. A function that lacks a setting fails at once, and names it.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import boto3
from botocore.config import Config as ClientConfig
from pydantic import BaseModel

from shared.errors import Finding, raise_faults
from shared.fetch.brightdata.account import Account, Destination
from shared.fetch.registry import Accounts, FetcherKind
from shared.fetch.secret_values import BRIGHTDATA_TOKEN, SecretValues, decode_secret
from shared.index.bedrock import BedrockIndex
from shared.index.ingestion import Ingestion
from shared.models.choice import choose_model
from shared.run.request import Request
from shared.run.services import Services
from shared.runtime.local import poll_seconds
from shared.runtime.preflight import check_knowledge_base
from shared.runtime.stack_config import stack_config
from shared.store.s3 import PARALLEL_REQUESTS, S3Store

CLIENTS = ClientConfig(
    max_pool_connections=PARALLEL_REQUESTS, retries={"mode": "standard", "max_attempts": 8}
)
_MAX_SUBJECT_CHARS = 99


@lru_cache(maxsize=8)  # making one takes 20 ms
def _client(session: boto3.Session, service: Any) -> Any:
    return session.client(service, config=CLIENTS)


class NormalizeEnvironment(BaseModel, frozen=True):
    stack: str
    bucket: str
    state_machine_arn: str
    schedule: str = ""
    graph_model: str = ""

    def services(self, session: boto3.Session) -> Services:
        store = S3Store(_client(session, "s3"), self.bucket)
        return Services(
            store=store,
            config=cache(lambda: stack_config(store)),
            graph_model=self.graph_model,
            poll_seconds=poll_seconds(),
            stack=self.stack,
            schedule=self.schedule,
            flags=f" --stack {self.stack}",
            is_running=lambda execution: _is_running(session, execution),
            start_run=lambda request: start_execution(session, self.state_machine_arn, request),
        )


class SyncEnvironment(NormalizeEnvironment, frozen=True):
    """What it takes to make a sync, or to see that one is owed."""

    knowledge_base_id: str
    data_source_id: str
    alert_topic_arn: str

    def services(self, session: boto3.Session) -> Services:
        services = super().services(session)
        store = S3Store(_client(session, "s3"), self.bucket)
        index = BedrockIndex(session, store, self.knowledge_base_id, self.data_source_id)
        return replace(
            services,
            index=index,
            model=partial(choose_model, session=session),
            delete_noncurrent=store.delete_noncurrent,
            consumers=[Ingestion(services.store, index)],
            notify=partial(_notify, session, self.alert_topic_arn),
        )


class DispatchEnvironment(SyncEnvironment, frozen=True):
    seeds: str

    def services(self, session: boto3.Session) -> Services:
        services = super().services(session)
        return replace(services, config=cache(lambda: stack_config(services.store, self.seeds)))


class ReconcileEnvironment(SyncEnvironment, frozen=True):
    unlocker_zone: str
    monthly_budget_usd: float | None

    def services(self, session: boto3.Session) -> Services:
        account = Account(unlocker_zone=self.unlocker_zone, stack=self.stack)
        accounts = Accounts(account, SecretValues(stack=self.stack))  # which it may not read
        services = super().services(session)
        config = cache(lambda: stack_config(services.store, budget_usd=self.monthly_budget_usd))
        return replace(services, config=config, accounts=accounts)


class CrawlEnvironment(ReconcileEnvironment, frozen=True):
    seeds: str
    max_pages: int | None
    secret_arn: str
    customer_id: str
    delivery_role_arn: str  # empty without a customer id
    serp_zone: str = ""  # only the command line searches the web

    def services(self, session: boto3.Session) -> Services:
        services, role = super().services(session), self.delivery_role_arn
        destination = Destination(self.bucket, session.region_name, role, self.customer_id)
        secrets = SecretValues(cache(lambda: _read_secret(session, self.secret_arn)), self.stack)
        account = Account(
            read_token=lambda: secrets.get(BRIGHTDATA_TOKEN),
            unlocker_zone=self.unlocker_zone,
            serp_zone=self.serp_zone,
            destination=destination if role else None,
            stack=self.stack,
        )
        accounts = Accounts(account, secrets)
        parameters = self.seeds, self.max_pages, self.monthly_budget_usd

        def preflight(kind: FetcherKind) -> None:
            findings = kind.checks(accounts, {"this run": kind}) if kind.checks else []
            raise_faults(findings + self.check_knowledge_base(session))

        config = cache(lambda: stack_config(services.store, *parameters))
        return replace(services, config=config, accounts=accounts, preflight=preflight)

    def check_knowledge_base(self, session: boto3.Session) -> list[Finding]:
        ids = self.knowledge_base_id, self.data_source_id
        return check_knowledge_base(session, self.bucket, *ids)


def start_execution(session: boto3.Session, state_machine_arn: str, request: Request) -> str:
    """Start a run and return its execution's ARN. Its run id makes a repeat start nothing."""
    client = _client(session, "stepfunctions")
    name = f"{request.site.replace('.', '-')}-{request.run_id}"
    with suppress(client.exceptions.ExecutionAlreadyExists):
        client.start_execution(
            stateMachineArn=state_machine_arn,
            name=name,
            input=request.model_dump_json(exclude_defaults=True),
        )
    return f"{state_machine_arn.replace(':stateMachine:', ':execution:')}:{name}"


def _notify(session: boto3.Session, topic_arn: str, subject: str, message: str) -> None:
    client = _client(session, "sns")
    client.publish(TopicArn=topic_arn, Subject=subject[:_MAX_SUBJECT_CHARS], Message=message)


def _is_running(session: boto3.Session, execution: str) -> bool:
    client = _client(session, "stepfunctions")
    try:
        return bool(client.describe_execution(executionArn=execution)["status"] == "RUNNING")
    except (client.exceptions.ExecutionDoesNotExist, client.exceptions.InvalidArn):
        return False


def _read_secret(session: boto3.Session, arn: str) -> dict[str, str]:
    client = _client(session, "secretsmanager")
    try:
        return decode_secret(client.get_secret_value(SecretId=arn).get("SecretString", ""))
    except client.exceptions.ResourceNotFoundException:
        return {}  # the stack creates it without a value
