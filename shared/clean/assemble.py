"""Putting a page's parts where a browser would, before its main region is chosen."""

import re

from turbohtml import Comment, Document, Element, Node

from shared.clean import markup
from shared.clean.email_mask import unmask_elements
from shared.clean.nearby import make_plain, with_text
from shared.clean.typeset_maths import write_script

MAX_FALLBACK_CHARS = 40

_LOADING = re.compile(r"\W*(?:loading|please wait)\b", re.IGNORECASE)


def assemble(document: Document, html: str) -> None:
    # A query for one tag uses the parser's index, so a page with none of this costs little.
    templates = document.select("template")
    formulas = document.select("script[type^='math/' i]")
    hidden = document.select("div[hidden][id]")
    if any(markup.REACT_ID.fullmatch(each.attr("id") or "") for each in (*templates, *hidden)):
        _place_streamed(document, html)
    roots = [each for each in templates if each.matches("[shadowrootmode], [shadowroot]")]
    firsts = {root.parent: root for root in reversed(roots)}  # only a host's first has slots
    for root in reversed(roots):  # the innermost first
        if firsts.get(root.parent) == root:
            _fill_slots(root)
        root.replace_with(Element("span", None, [node for part in root.children for node in part]))
    for script in formulas:
        write_script(script)
    if markup.EMAIL_MASK_PATH in html or markup.EMAIL_MASK_ATTRIBUTE in html:
        unmask_elements(document)


def _place_streamed(document: Document, html: str) -> None:
    """Move what React sends at the end of the body to the place that waits for it."""
    named = {each.attr("id") or "": each for each in document.select("[id*=':']")}
    targets: dict[str, str] = {}
    for first, second in markup.REACT_MOVE.findall(html):
        targets |= {first: second, second: first}
    strays = []
    for name, segment in named.items():
        match = markup.REACT_ID.fullmatch(name)
        if not match or match["kind"] != "S":
            continue
        names = [targets.get(name), *(f"{match['prefix']}{k}:{match['number']}" for k in "BP")]
        place = next((named[each] for each in names if each in named), None)
        if place and place.parent and place != segment and segment not in place.ancestors:
            for node in _fallback(place):
                node.extract()
            place.replace_with(*segment.children or [Comment("")])
        elif segment.matches("body > [hidden]"):
            strays.append(segment)
    if strays and (main := document.select_one("main:not([hidden] *)")):
        for element in main.select(":is(p, div, span):not(:has(> *))"):
            if _says_loading(element):
                element.extract()
        main.extend([child for segment in strays for child in segment.children])


def _fallback(place: Element) -> list[Node]:
    """Return what is shown until the segment comes. Comments mark its start and end."""
    opener = place.previous_sibling
    if not (isinstance(opener, Comment) and opener.data.startswith("$")):
        return [node for node in with_text(place.next_siblings)[:1] if _says_loading(node)]
    if opener.data == "$":
        return []  # this is the start of finished content
    nodes: list[Node] = []
    depth = 1
    for node in place.next_siblings:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if not depth:
            opener.data = "$"
            return nodes
        nodes.append(node)
    return []


def _says_loading(node: Node) -> bool:
    return len(node.text.strip()) <= MAX_FALLBACK_CHARS and _LOADING.match(node.text) is not None


def _fill_slots(template: Element) -> None:
    """Move the children of a shadow root's host into its slots."""
    own = template.select("slot")
    slots = {slot.attr("name") or "": slot for slot in reversed(own)}
    assigned: dict[str, list[Node]] = {}
    for node in template.parent.children if template.parent else ():
        name = (node.attr("slot") or "") if isinstance(node, Element) else ""
        if node != template and name in slots:
            assigned.setdefault(name, []).append(node)
    for name, nodes in assigned.items():
        if any(isinstance(node, Element) or node.text.strip() for node in nodes):
            slots[name].clear()
            slots[name].extend(nodes)
    for slot in own:
        make_plain(slot)
