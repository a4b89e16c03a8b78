"""The subcommands of `sitekb graph`."""

from collections.abc import Callable

from sitekb.graph import build, evaluate, push, query
from sitekb.graph.view.command import view

GRAPH_COMMANDS: dict[str, Callable[..., None]] = {
    "build": build.build,
    "query": query.query,
    "ask": query.ask,
    "view": view,
    "push": push.push,
    "eval": evaluate.evaluate,
}
