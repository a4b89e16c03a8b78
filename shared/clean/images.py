"""Finding the real address of an image that is loaded lazily."""

import re
from itertools import islice

from turbohtml import Element

from shared import lazy_re
from shared.clean import markup
from shared.clean.nearby import children

_PLACEHOLDER = lazy_re.compile(
    r"^\s*(?:data:|about:|#|$)|(?:^|[/_-])(?:blank|spacer|placeholder|pixel|transparent|1x1|empty"
    r"|lazy\w*|load(?:ing|er)|spinner|gr[ae]y)[^/]{0,20}\.(?:gif|png|svg|jpe?g|webp)\b",
    re.IGNORECASE,
)
_CANDIDATE = lazy_re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?:\s|$)|\s+(\d+(?:\.\d+)?)[wx]|\s*+(?:,|$))")


def source_of(image: Element) -> str:
    if lazy := next(filter(_is_real, map(image.attr, markup.LAZY_SOURCES)), None):
        return lazy
    source = image.attr("src") or ""
    if _is_real(source) and not source.endswith((".svg", ".gif")):  # as placeholders mostly are
        return source
    picture = image.closest("picture")
    holders = [image, *islice(picture.iter_elements("source") if picture else (), 5)]
    sets = [each.attr(name) or "" for each in holders for name in markup.SOURCE_SETS]
    return next(filter(_is_real, map(_largest, sets)), source)


def _is_real(address: str | None) -> bool:
    return bool(address) and not _PLACEHOLDER.search((address or "")[:500])


def _largest(srcset: str) -> str:
    candidates: list[tuple[str, str]] = _CANDIDATE.findall(srcset[:3000])
    return max(candidates, key=lambda each: float(each[1] or 1), default=("", ""))[0]


def use_noscript_image(noscript: Element) -> None:
    """Take the image that is meant for browsers without scripts, in place of its lazy twin."""
    image = noscript.select_one("img")
    if not image or noscript.text.strip() or image.matches("[width='1'], [width='0']"):
        return
    near = [*islice(noscript.previous_siblings, 2), *islice(noscript.next_siblings, 2)]
    for element in (node for node in near if isinstance(node, Element)):
        twins = children(element)[-1:] if element.tag == "picture" else [element]
        for twin in (each for each in twins if each.tag == "img"):
            if not _is_real(source_of(twin)):
                twin.attrs.update(src=source_of(image), alt=twin.attr("alt") or image.attr("alt"))
            if source_of(twin) == source_of(image) or twin.attr("alt") == image.attr("alt"):
                noscript.extract()
                return
    if image.attr("alt") and noscript.closest("figure, picture, p, a"):  # others count visitors
        noscript.tag = "span"
