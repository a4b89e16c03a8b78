"""The part of a page that is being cleaned, with the look-ups that several rules share."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from turbohtml import Element, Node

from shared.clean.elements import Size, holds, labels_of, measure, path_up, size_of
from shared.clean.labels import Label, label_of_heading, labels_in_name
from shared.clean.page_kind import PageKind

MAX_FOUND = 500  # by one look-up. Judging each may read all the text around it
BODY_SHARE = 0.7  # of the text in paragraphs, that an article's body holds
MIN_BODY_CHARS = 600

IN_CONTENT = "main, article, section, [role=main]"

_BLOCKS = "div, article, section, aside, ul, ol, table, p, address, details"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_FIELDS = ("input", "textarea")
_NO_FIELD = "[type=hidden], [type=checkbox][disabled]"
_CONTACT_FIELD = "textarea, [type=email], [type=password], [name*=mail i], [placeholder*=mail i]"
_OTHERS = ("article", "button", "img", "noscript")


class Index:
    """The elements that the rules start from. It is made once, since each walk takes long."""

    def __init__(self, root: Element) -> None:
        self.tagged: defaultdict[str, list[Element]] = defaultdict(list)
        self.named: defaultdict[Label, list[Element]] = defaultdict(list)
        self.headed: defaultdict[Label, list[Element]] = defaultdict(list)
        for element in root.iter_elements((*_HEADINGS, *_FIELDS, *_OTHERS)):
            self.tagged[element.tag].append(element)
        for block in root.select(f":is({_BLOCKS}):is([class], [id])"):
            if labels_in_name(block.attr("class") or "") or labels_in_name(block.attr("id") or ""):
                for label in labels_of(block):
                    self.named[label].append(block)
        self.subheadings = [heading for tag in _HEADINGS[1:] for heading in self.tagged[tag]]
        for heading in self.subheadings:
            if heading_label := label_of_heading(heading.text):
                self.headed[heading_label].append(heading)
        fields = [e for tag in _FIELDS for e in self.tagged[tag] if not e.matches(_NO_FIELD)]
        self.holds_field = {holder for each in fields for holder in each.ancestors}
        contacts = [each for each in fields if each.matches(_CONTACT_FIELD)]
        self.asks_for_contact = {holder for each in contacts for holder in each.ancestors}
        self.holds_button = {holder for each in self.tagged["button"] for holder in each.ancestors}


@dataclass(frozen=True)
class Outline:
    root: Element
    kind: PageKind
    url: str
    has_main: bool
    index: Index = field(repr=False)

    def named(self, *labels: Label) -> list[Element]:
        """Return the blocks whose class or id has one of these labels."""
        return self._still_here([e for label in labels for e in self.index.named[label]])

    def headed(self, *labels: Label) -> list[Element]:
        """Return the headings below the title that say one of these."""
        return self._still_here([e for label in labels for e in self.index.headed[label]])

    def tagged(self, tag: str) -> list[Element]:
        return self._still_here(self.index.tagged[tag])

    def _still_here(self, elements: list[Element]) -> list[Element]:
        return [e for e in elements[:MAX_FOUND] if self.root in e.ancestors]

    @cached_property
    def size(self) -> Size:
        return measure(self.root)

    @cached_property
    def titles(self) -> list[Element]:
        return [e for e in self.tagged("h1") if not is_site_name(e)]

    @property
    def title(self) -> Element | None:
        return self.titles[0] if self.titles else None

    def holds_title(self, *elements: Element) -> bool:
        return any(holds(element, title) for title in self.titles[:1] for element in elements)

    @cached_property
    def article_body(self) -> Element | None:
        """The innermost element that holds most of an article's paragraphs."""
        if self.kind is not PageKind.ARTICLE:
            return None
        direct: Counter[Node | None] = Counter()
        for paragraph in self.root.select("p"):
            direct[paragraph.parent] += size_of(paragraph)
        held: Counter[Element] = Counter()
        for parent, size in direct.items():
            if isinstance(parent, Element):
                held.update(dict.fromkeys(path_up(parent, self.root), size))
        needed = max(MIN_BODY_CHARS, BODY_SHARE * direct.total())
        bodies = [element for element, size in held.items() if size >= needed]
        return max(bodies, key=lambda body: len(path_up(body, self.root)), default=None)


def is_site_name(title: Element) -> bool:
    """Say whether an <h1> is the site's name, which links away, or else says nothing."""
    link = title.select_one("a[href]") or title.closest("a[href]")
    away = link is not None and not (link.attr("href") or "").startswith("#")
    return not title.text.strip() or (away and not title.closest(IN_CONTENT))
