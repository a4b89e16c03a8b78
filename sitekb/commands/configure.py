"""The commands that give a stack its settings and its secret."""

import sys
from typing import Annotated

import typer

from shared.errors import SettingsError
from shared.fetch.choosing import chosen_kind
from shared.fetch.secret_values import BRIGHTDATA_TOKEN, NAME, encode_secret
from shared.runtime.local import read_config
from shared.runtime.stack_config import publish_config
from sitekb.options import DEFAULT_CONFIG, ConfigFile, Stack, connect
from sitekb.output import say, warn


def publish(config: ConfigFile = None, stack: Stack = None) -> None:
    """Check sites.toml and, with --stack, publish it."""
    path = config or DEFAULT_CONFIG
    settings = read_config(path)
    if not settings.sites:
        raise SettingsError(f"{path} describes no site: add a [sites.NAME] table.")
    names = ", ".join(settings.sites)
    if stack is None:
        say(f"{path} is valid. Its sites: {names}.")
        return

    corpus = connect(stack=stack)
    for name, site in settings.sites.items():
        if remedy := chosen_kind(site, corpus.accounts).lacks(corpus.accounts):
            key = "render" if site.render else "fetcher"
            raise SettingsError(f"{path}: sites.{name}.{key}: that is not set up: {remedy}.")
    publish_config(corpus.store, settings)
    say(f"Published to {stack}: {names}.")
    secrets = corpus.accounts.secrets
    for name in dict.fromkeys(name for site in settings.sites.values() for name in site.variables):
        if not secrets.get(name):
            warn(f"{name} has no value yet: {secrets.how_to_set(name)}.")
    for name in sorted(set(corpus.store.folders("docs/")).difference(settings.sites)):
        warn(
            f"{name} is not in {path}, so its documents stay and are no longer refreshed: "
            f"`sitekb retire {name} --stack {stack}` removes them."
        )


def token(
    stack: Annotated[str, typer.Option(metavar="NAME", help="A deployed stack.")],
    name: Annotated[
        str, typer.Option(metavar="VARIABLE", help="The variable that holds the value locally.")
    ] = BRIGHTDATA_TOKEN,
    delete: Annotated[bool, typer.Option("--delete", help="Take it out of the secret.")] = False,
) -> None:
    """Store a token or password in a stack's secret. It is asked for, or read from stdin."""
    from sitekb.deployment import StackCorpus  # boto3 is slow to import

    if not NAME.fullmatch(name):  # it is not shown, in case it is the value
        raise SettingsError("--name takes a variable's name, such as CRAWLBASE_TOKEN.")
    corpus = StackCorpus.find(stack)
    value = "" if delete else _read_value(name)
    values = dict(corpus.accounts.secrets.read())
    if not delete:
        values[name] = value
    elif values.pop(name, None) is None:
        raise SettingsError(f"{stack} has no {name}. It has: {', '.join(values) or 'nothing'}.")
    corpus.session.client("secretsmanager").put_secret_value(
        SecretId=corpus.environment.secret_arn, SecretString=encode_secret(values)
    )
    say("Deleted." if delete else f"Stored. `sitekb doctor --stack {stack}` checks it.")


def _read_value(name: str) -> str:
    is_token = name == BRIGHTDATA_TOKEN
    if sys.stdin.isatty():
        prompt = "Bright Data API token" if is_token else name
        typed: str = typer.prompt(prompt, hide_input=True, err=True)
    else:
        typed = sys.stdin.read()
    value = typed.lstrip("\ufeff").strip()
    if is_token and len(value.split()) != 1:
        raise SettingsError("A token is one word, with nothing before or after it.")
    if len(value.splitlines()) != 1:
        raise SettingsError(f"The value of {name} must be one line.")
    return value
