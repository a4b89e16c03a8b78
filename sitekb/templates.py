"""Jinja, set up for pages that hold crawled text and allow only their own scripts."""

import base64
import hashlib

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitekb.output import terminal_safe


def templates_of(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup, a subclass of str, is the templates' own output and must stay as it is.
        finalize=lambda value: terminal_safe(value) if type(value) is str else value,
    )
    templates.filters["sha256"] = _sha256
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
