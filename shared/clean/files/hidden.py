"""Taking out of an office file what its reader does not see, where anydoc would not. Pure."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, fromstring, tostring

_WORD_TEXT = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_NOTES = re.compile(r"ppt/notesSlides/[^/]+\.xml")
_FALSE = ("0", "false", "off")


def without_hidden(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    word_styles = _hidden_word_styles(parts.get("word/styles.xml", b""))
    shown = dict(parts)
    for name, content in parts.items():
        if name == "content.xml":
            hidden = list(_in_open_document(root := fromstring(content)))
        elif _NOTES.fullmatch(name):
            hidden = _shapes(root := fromstring(content))
        elif _SLIDE.fullmatch(name):
            hidden = _in_slide(root := fromstring(content))
        elif _WORD_TEXT.fullmatch(name) and (word_styles or b"vanish" in content):
            hidden = list(_in_word(root := fromstring(content), word_styles))
        else:
            continue
        for element in hidden:
            _empty(element)
        if hidden:
            shown[name] = tostring(root)
    return shown


def _empty(element: Element) -> None:
    """A cell keeps its place, and the text that follows a comment is not part of it."""
    tail, repeats = element.tail, {k: v for k, v in element.items() if k.endswith("-repeated")}
    element.clear()
    element.tail = tail
    element.attrib.update(repeats)
    if _tag(element) != "table-cell":
        element.tag = "left-out"


def _shapes(slide: Element) -> list[Element]:
    return slide.findall(".//{*}spTree/*")


def _in_slide(slide: Element) -> list[Element]:
    if slide.get("show") in _FALSE:
        return _shapes(slide)
    return [
        shape
        for shape in slide.iter()
        for properties in shape.findall("*/{*}cNvPr")
        if properties.get("hidden", "0") not in _FALSE
    ]


def _hidden_word_styles(styles: bytes) -> set[str]:
    found = fromstring(styles).findall("{*}style") if b"vanish" in styles else []
    return {_attribute(style, "styleId") for style in found if _vanishes(style)}


def _in_word(root: Element, hidden_styles: set[str]) -> Iterator[Element]:
    """Yield the runs of text that are formatted as hidden."""

    def has_hidden_style(element: Element, path: str) -> bool:
        return any(_attribute(style, "val") in hidden_styles for style in element.findall(path))

    for paragraph in root.iterfind(".//{*}p"):
        is_hidden = has_hidden_style(paragraph, "{*}pPr/{*}pStyle")
        for run in paragraph.iterfind(".//{*}r"):
            by_style = is_hidden or has_hidden_style(run, "{*}rPr/{*}rStyle")
            if _vanishes(run, by_default=by_style):
                yield run


def _vanishes(element: Element, *, by_default: bool = False) -> bool:
    flag = element.find("{*}rPr/{*}vanish")
    return by_default if flag is None else _attribute(flag, "val") not in _FALSE


def _in_open_document(root: Element) -> Iterator[Element]:
    hidden_styles = {
        _attribute(style, "name")
        for style in root.iterfind(".//{*}style")
        for properties in style
        if _attribute(properties, "display") in ("false", "none")
        or _attribute(properties, "visibility") == "hidden"
    }
    for element in root.iter():
        tag = _tag(element)
        if (
            tag in ("notes", "annotation")  # speaker notes, and comments
            or (hidden_styles and _attribute(element, "style-name") in hidden_styles)
            or (tag == "section" and _attribute(element, "display") == "none")
            or (tag == "table-row" and _is_collapsed(element))
        ):
            yield element
        elif tag == "table":
            yield from _cells_of_hidden_columns(element)


def _cells_of_hidden_columns(table: Element) -> Iterator[Element]:
    columns = _spans(table.findall(".//{*}table-column"))
    hidden = [span for column, span in columns if _is_collapsed(column)]
    for row in table.iterfind(".//{*}table-row") if hidden else ():
        for cell, span in _spans(list(row)):
            if all(any(end in each for each in hidden) for end in (span[0], span[-1])):
                yield cell


def _spans(elements: list[Element]) -> Iterator[tuple[Element, range]]:
    """Yield each column or cell with the positions that it fills."""
    start = 0
    for element in elements:
        end = start + max(1, int(_attribute(element, "number-columns-repeated") or 1))
        yield element, range(start, end)
        start = end


def _is_collapsed(element: Element) -> bool:
    return _attribute(element, "visibility") in ("collapse", "filter")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")
