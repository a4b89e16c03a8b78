"""What the steps need, in a deployed stack."""

from collections.abc import Callable
from functools import cache

import boto3
from botocore.config import Config as ClientConfig
from pydantic import BaseModel

from shared.errors import SettingsError, raise_faults
from shared.fetch.brightdata.checks import Account, check_account
from shared.fetch.brightdata.crawl_api import Destination
from shared.index.bedrock import BedrockIndex
from shared.run.services import Services, connect_brightdata, poll_seconds_from_environment
from shared.runtime.preflight import check_knowledge_base
from shared.site.config import with_options
from shared.site.scope import Scope
from shared.site.seeds import parse_seed, seed_folder
from shared.site.settings import Config, Site
from shared.store.base import Store
from shared.store.codec import FORMAT, Stored, load
from shared.store.keys import CONFIG
from shared.store.s3 import PARALLEL_REQUESTS, S3Store
from shared.urls import default_site_name

CLIENTS = ClientConfig(
    max_pool_connections=PARALLEL_REQUESTS, retries={"mode": "standard", "max_attempts": 8}
)


class Stack(BaseModel, frozen=True):
    """A stack's resources and parameters. Each function is told only those that it uses."""

    bucket: str
    stack: str
    state_machine_arn: str = ""
    knowledge_base_id: str = ""
    data_source_id: str = ""
    secret_arn: str = ""
    alert_topic_arn: str = ""
    delivery_role_arn: str = ""
    customer_id: str = ""
    unlocker_zone: str = ""
    serp_zone: str = ""
    seeds: str = ""
    max_pages: int = Site.model_fields["max_pages"].default
    monthly_budget_usd: float | None = None


class Published(Stored):
    config: Config


def publish_config(store: Store, config: Config) -> None:
    # Without what the file leaves unset, so that the stack's budget holds unless the file has one.
    published = Published(format=FORMAT, config=config)
    store.put(CONFIG, published.model_dump_json(exclude_unset=True).encode())


def stack_config(store: Store, stack: Stack) -> Config:
    """Return the published settings or, until there are any, a site for each seed parameter."""
    if published := load(store, CONFIG, Published):
        config = published.config
    else:
        config = Config(sites={site.name: site for site in _sites_from_seeds(stack)})
    if stack.monthly_budget_usd is None or "monthly_budget_usd" in config.model_fields_set:
        return config
    return config.model_copy(update={"monthly_budget_usd": stack.monthly_budget_usd})


def _sites_from_seeds(stack: Stack) -> list[Site]:
    """A seed inside another's scope joins that site, so that no page is paid for twice."""
    sites: list[Site] = []
    for seed in sorted({parse_seed(s) for s in stack.seeds.split(",") if s.strip()}, key=_width):
        site = Site(name=default_site_name(seed), seeds=(seed,), max_pages=stack.max_pages)
        wider = next((other for other in sites if Scope(other).overlaps(Scope(site))), None)
        if wider:
            sites[sites.index(wider)] = with_options(wider, seeds=(*wider.seeds, seed))
        else:
            sites.append(site)
    return sites


def _width(seed: str) -> tuple[int, str]:
    return len(seed_folder(seed)), seed


def hosted_services(
    session: boto3.Session, stack: Stack, read_token: Callable[[], str]
) -> Services:
    store = S3Store(session.client("s3", config=CLIENTS), stack.bucket)

    def token() -> str:
        if secret := read_token().strip():
            return secret
        raise SettingsError(
            f"The stack has no Bright Data token yet: run `sitekb token --stack {stack.stack}`."
        )

    def is_running(execution: str) -> bool:
        client = session.client("stepfunctions", config=CLIENTS)
        try:
            return client.describe_execution(executionArn=execution)["status"] == "RUNNING"
        except (client.exceptions.ExecutionDoesNotExist, client.exceptions.InvalidArn):
            return False

    def preflight() -> None:
        account = Account(stack.unlocker_zone, stack=stack.stack)
        ids = stack.knowledge_base_id, stack.data_source_id
        raise_faults(
            check_account(account, read_token(), needed_by="this run")
            + check_knowledge_base(session, stack.bucket, *ids)
        )

    role = stack.delivery_role_arn
    return Services(
        store=store,
        index=BedrockIndex(session, stack.bucket, stack.knowledge_base_id, stack.data_source_id),
        config=cache(lambda: stack_config(store, stack)),
        brightdata=cache(lambda: connect_brightdata(token(), stack.unlocker_zone, stack.serp_zone)),
        unlocker_zone=stack.unlocker_zone,
        poll_seconds=poll_seconds_from_environment(),
        hosted=True,
        destination=Destination(stack.bucket, session.region_name, role, stack.customer_id)
        if role
        else None,
        is_running=is_running,
        preflight=preflight,
    )


def read_secret(session: boto3.Session, arn: str) -> str:
    client = session.client("secretsmanager", config=CLIENTS)
    try:
        return client.get_secret_value(SecretId=arn).get("SecretString", "")
    except client.exceptions.ResourceNotFoundException:
        return ""  # the stack creates it without a value
