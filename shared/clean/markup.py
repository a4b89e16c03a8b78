"""The parts of a page that generators mark in ways of their own, as `generators.toml` has them."""

import re
import tomllib
from importlib.resources import files

_GENERATORS = tomllib.loads(files("shared.clean").joinpath("generators.toml").read_text("utf-8"))


def _any_generators(*parts: str) -> str:
    """Return a selector for these parts of a page, whichever generator made it."""
    return ", ".join(each[part] for part in parts for each in _GENERATORS.values() if part in each)


def _any_pattern(part: str) -> str:
    """Return a regular expression for this part of a page, whichever generator made it."""
    return "|".join(each[part] for each in _GENERATORS.values() if part in each)


# Code listings
DOXYGEN_LISTING = _any_generators("listing")  # one that is not a <pre>
DOXYGEN_TOOLTIP = _any_generators("listing_tooltip")
GITHUB_CODE_LINE = _any_generators("code_line")  # a table's cell
NUMBERED_LISTING = _any_generators("numbered_listing")  # a table of the numbers and the code
PERMALINK_OR_LINE_NUMBER = _any_generators("permalink", "line_number")
CODE_TOOLBAR = _any_generators("code_toolbar")  # a copy button, or the name of the language
CODE_LINE = _any_generators("listing_row")  # an element for one line in a <pre>
ADDED_LINE = _any_generators("added_line")
REMOVED_LINE = _any_generators("removed_line")
CHANGED_LINE_CLASS = _any_pattern("changed_line_class")  # one that each of those two has
UNSELECTABLE = "span[style*=user-select]"  # line numbers, when styles are inline
LANGUAGE_CLASS = re.compile(
    rf"(?:^|\s)(?:{_any_pattern('language_prefix')})([\w+#-]{{1,30}})", re.ASCII
)
ICON_CLASS = re.compile(r"icon|material-symbols|copy|^(?:toolbar|lang)$")

# Layout
TEXINFO_MENU = _any_generators("chapter_menu")  # a chapter's list of its sections
DOCBOOK_SECTION = _any_generators("section")
DOCBOOK_TITLE = _any_generators("title")  # a heading that has no heading's tag
TABS = "[role=tablist], [role=tab], " + _any_generators("tabs")
SCREEN_READER_TEXT = ":is(span, div, p):is(.sr-only, .visually-hidden, .screen-reader-text)"
TAB_STRIP_CLASS = _any_pattern("tab_strip_class")
TAB_TARGETS = ("aria-controls", "href", "data-bs-target", "data-target", "data-tab")

# What a generator adds to the content
CHROME_CLASS = _any_pattern("chrome_class")  # a block with this class or id is never content
AROUND_A_POST = _any_generators("around_a_post")  # in a thread
BLOG_COMMENTS = _any_generators("blog_comments")  # which no forum has
EDIT_LINK = _any_generators("edit_link")
JUMP_LINK = _any_generators("jump_link")

# Kinds of page, by their <body> or a <meta>
ARTICLE_PAGE = _any_generators("article_page")
PRODUCT_PAGE = _any_generators("product_page")
THREAD_PAGE = _any_generators("thread_page")

# Styles
HIDDEN_CLASS = _any_pattern("hidden_class")
SHOWN_AT_SOME_WIDTH = re.compile(r"\b(?:\w\w:|d-\w\w-)(?:block|inline|flex|grid|table)")
SCREEN_READER_CLASS = _any_pattern("screen_reader_class")
STRUCK_CLASS = _any_pattern("struck_class")
CENTS_CLASS = _any_pattern("cents_class")
ROW_CLASS = _any_pattern("row_class")  # its children stand apart
APART_CLASS = _any_pattern("apart_class")  # it stands apart from its siblings

# Icons and images
ICON_FONT_CLASS = "material-"
TICK_OR_CROSS_CLASS = (
    r"(?:(?:fa|bi|bx|ph|pi|ri|ti|mdi|ion|lucide|feather|dashicons|[\w-]*icon)[-_]+"
    r"(?:circle-|square-)?|(?=(?:check|checkmark|tick|yes|cross|no)$))"
    r"(?:(?P<tick>check(?:mark|2)?|tick|yes|done)|(?P<cross>x|xmark|times|cross|close|cancel|ban|no)"
    r"|(?P<dash>minus|dash))(?:[-_](?:circle|square|fill|line|lg|o|alt|solid|outline|bold|mark))*"
    r"|(?:check|tick)[-_]?icon"
)
LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload")
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")

# Formulas
FORMULA_CLASS = _any_pattern("formula_class")
KATEX_STACKS = _any_generators("stacked_formula")
MATHJAX = "mjx-container"
MATHJAX_2_OUTPUT = _any_generators("drawn_formula")  # before the <script> that has its source

# What a script puts in place
REACT_ID = re.compile(r"(?P<prefix>.{0,40})(?P<kind>[BPS]):(?P<number>[0-9a-f]+)")
REACT_MOVE = re.compile(r"""\$R[CRS]\(["']([^"']{1,60})["'], ?["']([^"']{1,60})["']""")
EMAIL_MASK_PATH = "/cdn-cgi/l/email-protection"  # Cloudflare
EMAIL_MASK_ATTRIBUTE = "data-cfemail"

# Pages without content
LISTING_BODY = _any_generators("listing_body")  # like the next two, it matches the page's <body>
ATTACHMENT_BODY = _any_generators("attachment_body")
WIKI_TOOL_BODY = _any_generators("wiki_tool_body")  # a talk, user, template or special page
CHALLENGE_SCRIPT = re.compile(_any_pattern("challenge_script"))
APP_ROOTS = (_any_generators("app_root"),)  # what a script fills
