"""The parts of a page that generators mark in ways of their own, as `generators.toml` has them."""

import re
import tomllib
from importlib.resources import files

_GENERATORS = tomllib.loads(files("shared.clean").joinpath("generators.toml").read_text("utf-8"))


def _any_generators(*parts: str) -> str:
    """Return a selector for these parts of a page, whichever generator made it."""
    return ", ".join(each[part] for part in parts for each in _GENERATORS.values() if part in each)


# Code listings
DOXYGEN_LISTING = _any_generators("listing")  # one that is not a <pre>
DOXYGEN_TOOLTIP = _any_generators("listing_tooltip")
GITHUB_CODE_LINE = _any_generators("code_line")  # a table's cell
NUMBERED_LISTING = _any_generators("numbered_listing")  # a table of the numbers and the code
PERMALINK_OR_LINE_NUMBER = _any_generators("permalink", "line_number")
CODE_TOOLBAR = _any_generators("code_toolbar")  # a copy button, or the name of the language
UNSELECTABLE = "span[style*=user-select]"  # line numbers, when styles are inline
LANGUAGE_CLASS = re.compile(  # Prism, Sphinx, GitHub, SyntaxHighlighter, Pandoc, Org, highlight.js
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-"
    r"|hljs (?=\w+$))([\w+#-]{1,30})",
    re.ASCII,
)
ICON_CLASS = re.compile(r"icon|material-symbols|copy|katex-html|^(?:toolbar|lang)$")

# Layout
TEXINFO_MENU = _any_generators("chapter_menu")  # a chapter's list of its sections
DOCBOOK_SECTION = _any_generators("section")
DOCBOOK_TITLE = _any_generators("title")  # a heading that has no heading's tag
TABS = "[role=tablist], [role=tab], " + _any_generators("tabs")
SCREEN_READER_TEXT = "span:is(.sr-only, .visually-hidden, .screen-reader-text)"

# Pages without content
CHALLENGE_SCRIPT = re.compile(  # Cloudflare, PerimeterX, DataDome, Imperva, AWS WAF
    r"_cf_chl_opt|_pxCaptcha|px-captcha|captcha-delivery|_Incapsula_Resource\?CWU|awswaf"
)
APP_ROOTS = (_any_generators("app_root"),)  # what a script fills
