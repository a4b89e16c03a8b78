"""The commands that give a stack its settings and its token."""

import sys
from typing import Annotated

import typer

from shared.errors import SettingsError
from shared.fetch.registry import chosen_kind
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
        if setting := chosen_kind(site, corpus.accounts).lacks(corpus.accounts):
            key = "render" if site.render else "fetcher"
            raise SettingsError(f"{path}: sites.{name}.{key}: that needs {setting}.")
    publish_config(corpus.store, settings)
    say(f"Published to {stack}: {names}.")
    for name in sorted(set(corpus.store.folders("docs/")).difference(settings.sites)):
        warn(
            f"{name} is not in {path}, so its documents stay and are no longer refreshed: "
            f"`sitekb retire {name} --stack {stack}` removes them."
        )


def token(stack: Annotated[str, typer.Option(metavar="NAME", help="A deployed stack.")]) -> None:
    """Store the Bright Data API token in a stack's secret. It is asked for, or read from stdin."""
    from sitekb.deployment import StackCorpus  # boto3 is slow to import

    corpus = StackCorpus.find(stack)
    if sys.stdin.isatty():
        typed = typer.prompt("Bright Data API token", hide_input=True, err=True)
    else:
        typed = sys.stdin.read()
    words = typed.lstrip("\ufeff").split()
    if len(words) != 1:
        raise SettingsError("A token is one word, with nothing before or after it.")
    secrets = corpus.session.client("secretsmanager")
    secrets.put_secret_value(SecretId=corpus.environment.secret_arn, SecretString=words[0])
    say(f"Stored. `sitekb doctor --stack {stack}` checks it.")
