"""Small things to click, and marks that are no part of the text: buttons, icons, "[edit]"."""

import re
from collections.abc import Iterator

from turbohtml import Element, Text

from shared.clean import markup
from shared.clean.elements import has_price, measure, path_up, size_of, with_text
from shared.clean.icons import is_tick
from shared.clean.markdown import HEADING_TAGS
from shared.clean.prices import SOLD_OUT
from shared.clean.text import words

MAX_BUTTON_CHARS = 25
MAX_NOTE_CHARS = 300  # for a screen reader, or a browser without scripts
MAX_TAGS_CAPTION_CHARS = 20
MAX_BRACKET_CHARS = 3
MAX_TOOLS = 200
JUMP_LINKS = 4  # how many links into the page, from either end of it, may be one

CONTROLS = (
    f"button, noscript, svg, label[for], [aria-hidden=true], {markup.CODE_TOOLBAR},"
    f" {markup.SCREEN_READER_TEXT}"
)
MARKS = f"{markup.PERMALINK_OR_LINE_NUMBER}, {markup.UNSELECTABLE}"

_BUTTON_IS_TEXT_IN = (
    f"{HEADING_TAGS}, dt, summary, p, td, {markup.TABS}, [class*=accordion], [class*=tabbed]"
)
_UNFOLDS_TEXT = "main [aria-expanded]:not([aria-haspopup]):has(+ * p, + [hidden]:not(:has(a, li)))"
_LETTERS = re.compile(r"[^\W\d]{2}")
_COMMAND = re.compile(
    r"(?:add|save|share|(?:de|in)crease|select|view|show|close|open|play|next|previous|load) "
)
_ABOUT_SCRIPTS = re.compile(r"java ?script|\bjs\b|browser|\benable", re.IGNORECASE)
_TOOLS = (
    "a:is([href*=edit i], [href*=review], [href*=cart], [href*=wish], [rel~=tag], [class*=edit])"
)
_SHOP_TOOL = re.compile(r"write a review|add to (?:cart|wish ?list)")
_TAGS_CAPTION = re.compile(r"(?:posted |filed )?(?:in|under)|tags?|tagged|categor(?:y|ies)")
_EDIT = re.compile(
    r"edit(?: source| section| this section)?|bearbeiten|modifier|editar|modifica|bewerken|edytuj"
    r"|править|編集|编辑|편집"
)
_JUMP = re.compile(
    r"(?:skip|jump|back|go|return|scroll) to (?:the )?(?:main |page )?"
    r"(?:content|navigation|search|top|menu|footer|sidebar|main)"
)


def is_permalink_or_line_number(element: Element) -> bool:
    if not element.matches(markup.PERMALINK_OR_LINE_NUMBER):  # so it is only unselectable
        return element.text.strip().isdecimal() and element.closest("pre") is not None
    in_sentence = element.tag == "span" and element.closest("p") and not element.closest("code")
    return not in_sentence and not _LETTERS.search(element.text)


def is_control(element: Element) -> bool:
    if element.tag == "svg":
        return element.select_one("text") is None
    if element.tag == "noscript":  # some forums put the whole thread there
        size = size_of(element)
        return not size or (size < MAX_NOTE_CHARS and bool(_ABOUT_SCRIPTS.search(element.text)))
    if element.tag in ("button", "label"):
        is_command = size_of(element) < MAX_BUTTON_CHARS or _COMMAND.match(words(element.text))
        is_text = not is_command or _states_an_offer(element) or _is_part_of_text(element)
        return not is_text or element.closest("pre") is not None
    if element.matches(markup.SCREEN_READER_TEXT):  # in a cell, it says what a tick means
        return size_of(element) < MAX_NOTE_CHARS and not element.closest("td, th, h1, pre, code")
    # What is hidden from screen readers is an icon, or else a price or a title that is on show.
    is_icon = markup.ICON_CLASS.search(element.attr("class") or "") or not words(element.text)
    return bool(is_icon) and not element.select_one("img[alt]") and not is_tick(element)


def _states_an_offer(button: Element) -> bool:
    """Say whether a button gives the price, or is out of use because nothing is left to buy."""
    is_shown = button.matches("[disabled]:not([hidden], [class*=hid], [style*=none])")
    return has_price(button) or (is_shown and bool(SOLD_OUT.fullmatch(button.text.strip())))


def _is_part_of_text(button: Element) -> bool:
    """Say whether a button is a question that unfolds, a tab's name, or a word in a sentence."""
    if "copy" in (button.attr("class") or ""):
        return False
    beside = (button.previous_sibling, button.next_sibling)
    return (
        "?" in button.text
        or button.closest(_BUTTON_IS_TEXT_IN) is not None
        or any(isinstance(node, Text) and words(node.text) for node in beside)
        or button.matches(_UNFOLDS_TEXT)
    )


def page_tools(root: Element) -> Iterator[Element]:
    """Yield the links that jump past the menus, edit a section, or lead to a post's tags."""
    inward = root.select("a[href^='#']")
    for link in (*inward[:JUMP_LINKS], *inward[-JUMP_LINKS:]):
        if _JUMP.fullmatch(words(link.text)) or link.matches(markup.JUMP_LINK):
            yield link
    for link in root.select(_TOOLS)[:MAX_TOOLS]:
        label = words(link.text)
        if link.matches("[rel~=tag]"):
            line = link.closest("p, li, dd, td")
            if not line or measure(line).unlinked <= MAX_TAGS_CAPTION_CHARS:
                yield from _with_caption(_with_wrappers(link, root, MAX_TAGS_CAPTION_CHARS))
        elif _SHOP_TOOL.fullmatch(label):
            yield link
        elif _EDIT.fullmatch(label) or link.matches(markup.EDIT_LINK):
            yield from _edit_mark(link, root)


def _with_caption(tags: Element) -> list[Element]:
    above = next(with_text(tags.previous_siblings), None)
    return [above, tags] if above and _TAGS_CAPTION.fullmatch(words(above.text)) else [tags]


def _edit_mark(link: Element, root: Element) -> list[Element]:
    """Return a link with its brackets, if it is in a heading that says more, or right after one."""
    heading = link.closest(HEADING_TAGS)
    mark = _with_wrappers(link, heading or root, MAX_BRACKET_CHARS)
    if not heading:
        above = next(with_text(mark.previous_siblings), None)
        return [mark] if above and above.matches(HEADING_TAGS) else []
    if size_of(heading) == size_of(mark):
        return []
    left, right = mark.previous_sibling, mark.next_sibling
    if isinstance(left, Text) and isinstance(right, Text) and right.data.strip() == "]":
        left.data, right.data = left.data.rstrip().removesuffix("["), ""
    return [mark]


def _with_wrappers(link: Element, root: Element, max_chars: int) -> Element:
    """Return the widest element around a link that adds only links, and brackets or a caption."""
    for wrapper in path_up(link, root)[1:]:
        if measure(wrapper).unlinked > max_chars or wrapper.select_one(
            f"time, img, {HEADING_TAGS}"
        ):
            break
        if any(text.isdigit() for text in words(wrapper.text).split()):
            break
        link = wrapper
    return link
