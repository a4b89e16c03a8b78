"""Links whose words or markup say that they log out or change something."""

from turbohtml import Document, Element

from shared import lazy_re
from shared.site.action_addresses import DESTRUCTIVE, LOGOUT, letters

# A script sends these by another method, or asks first. The same address may be a page as well.
_SCRIPTED = ", ".join(
    [
        *(f"[{name}]:not([{name}=get i])" for name in ("data-method", "data-turbo-method")),
        *(f"[{name}]" for name in ("data-confirm", "data-turbo-confirm", "data-remote")),
        *(f"[hx-{name}]" for name in ("post", "put", "patch", "delete", "confirm")),
        "[onclick*='confirm(']",
    ]
)
_SAYS_SO = lazy_re.compile(
    rf"(?:{LOGOUT})(?:now|everywhere)?|(?:{DESTRUCTIVE})(?:all|(?:this|my)\w+)?"
)
_USER_NAME = lazy_re.compile(r"[(\[].*|\S+@\S+")  # as in "Log out (ann)"
_ARTICLE = lazy_re.compile(
    r"[^?]*/(?:(?:[^\W_]+-){2,}[^\W\d_]+"  # how-to-log-out
    r"|(?:help|support|docs|kb|faqs?|guides?|articles?|answer)/(?:\d+|[^\W_]+(?:-[^\W_]+)+))"
    r"(?:\.html?)?/?(?:#.*)?"
)
_LOGOUT_ICON = lazy_re.compile(r"(?i)(?<![a-z])(?:log|sign)[-_]?o(?:ut|ff)")
_MARKDOWN_LINK = lazy_re.compile(r"\[([^\[\]\n]{1,60})\]\(([^\s()]*)[^()\n]{0,200}\)")
_MAX_LABEL_CHARS = 60


def unlink_actions(document: Document) -> set[str]:
    """Take the addresses off such links, so that none is followed or stored, and return them."""
    links = [*document.select("a[href]"), *document.select("area[href]")]
    scripted = [link for link in links if link.matches(_SCRIPTED)]
    acting = {link.attr("href") for link in links if _acts(link) and not link.matches(_SCRIPTED)}
    unlinked = [*scripted, *(link for link in links if link.attr("href") in acting)]
    return {str(link.attrs.pop("href", "")) for link in unlinked}


def without_action_links(markdown: str) -> str:
    return _MARKDOWN_LINK.sub(lambda m: m[1] if _says_so(m[1], m[2]) else m[0], markdown)


def _acts(link: Element) -> bool:
    labels = [link.text, link.attr("aria-label"), link.attr("title"), link.attr("rel")]
    if not link.text.strip():
        labels += [link.attr("alt"), *(image.attr("alt") for image in link.select("img"))]
        marks = (each.attr(name) for each in (link, *link.select("*")) for name in ("class", "id"))
        labels += ["Log out" for mark in marks if mark and _LOGOUT_ICON.search(mark)]
    return any(_says_so(label, link.attr("href") or "") for label in labels if label)


def _says_so(label: str, href: str) -> bool:
    if len(label := label.strip()) > _MAX_LABEL_CHARS:
        return False
    is_command = _SAYS_SO.fullmatch(letters(_USER_NAME.sub("", label) or label))
    return bool(is_command) and not _ARTICLE.fullmatch(f"/{href}")
