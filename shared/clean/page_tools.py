"""Pagers, page tools and comment forms, known wherever they stand by their wording and links."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from shared.clean.line_features import SENTENCE_ENDS
from shared.clean.link_lines import QUICK_LINK, LinkLine, above
from shared.clean.markdown import is_code, visible
from shared.clean.text import count_words, words

MAX_PAGER_CHARS = 1000
MAX_FIELD_WORDS = 4
MAX_FORM_LINES = 40

PAGER_HINTS = ("Prev", "Next ", "Older", "←", "«", "‹")  # quicker to look for than the patterns

_MARKS = r"[\s\\*_#>\[-]{0,12}+"
_KIND = r"(?i:post|page|article|chapter|topic|story)"
_NOT_A_PHRASE = rf"(?![a-z.,]| (?!{_KIND})[a-z])"  # such as "Next steps" or "Previous releases"
_PREVIOUS = rf"[←«‹]|(?:Previous|Prev|Older){_NOT_A_PHRASE}"
_NEXT = rf"(?:Next|Newer){_NOT_A_PHRASE}|[^\[\]]{{1,201}}+(?<=[→»›])\]\("
_PAGER_HALF = re.compile(rf"{_MARKS}(?:(?P<previous>{_PREVIOUS})|{_NEXT})")
_NEXT_BESIDE = re.compile(rf"\)[\s|·]*+{_MARKS}(?:{_NEXT})")
_NAMES_A_PAGE = re.compile(rf"(?:Previous|Next) {_KIND}(?![a-z])")
_TOOL = re.compile(
    r"(?:skip|jump) to(?: \w+){1,3}|(?:back|return|go) to (?:the )?top(?: of \w+)?"
    r"|(?:edit|print|improve|share) this(?: \w+)?|edit(?: on \w+| source)?"
    r"|(?:view|show)(?: page)? source|write a review|cancel reply"
)
_EDIT_LINK = re.compile(
    r" ?\\\[ ?\[edit(?: source)?\]\([^\s()]*+\)(?: ?\| ?\[[^\]]*+\]\([^\s()]*+\))? ?\\?\]$"
)
_COMMENT_COUNT = re.compile(
    r"(?: ?[·•|/–—])? ?(\()?\[(?:(?:\d+|[Nn]o|[Oo]ne) [Cc]omments?|Comments?:? \(?\d+\)?"
    r"|(?:Leave|Add) (?:a|new) [Cc]omment)\]\([^\s()#]*+#[^\s()]*+\)(?(1)\))"
)
_FORM = re.compile(
    r"[#*\[ ]*+(?:(?:Leave|Add|Post|Write) a (?i:reply|comment)|Schreibe einen Kommentar"
    r"|Laisser un commentaire|Deja (?:un comentario|una respuesta))\b(?! [a-z])"
)
_FORM_NOTE = re.compile(r"email address will not|save my name|logged in to|fields are marked")
_COMMENTS = re.compile(
    r"(?:\d+ |one )?(?:comments?|kommentare?|commentaires?|comentarios?)(?: \d+)?"
    r"|(?:\d+|one) (?:comments? on|thoughts? on|responses? to|repl(?:y|ies) to) .*"
)


def pagers(lines: Sequence[str], url: str) -> Iterator[range]:
    """Yield "Previous" with "Next", or one of them that names a post or page, with their links."""
    halves = [
        (number, match["previous"], stop)
        for number, line in enumerate(lines)
        if line
        and (match := _PAGER_HALF.match(line))
        and (stop := _end_of_link(lines, number, url))
    ]
    for index, (start, is_previous, stop) in enumerate(halves):
        neighbours = [*halves[max(0, index - 1) : index], *halves[index + 1 : index + 2]]
        has_other = any(
            bool(other) != bool(is_previous) and at - 1 <= stop and start <= end + 1
            for at, other, end in neighbours
        )
        line = lines[start]
        has_both = is_previous and _NEXT_BESIDE.search(line)
        if has_other or has_both or _NAMES_A_PAGE.search(line[:40]):
            yield range(start, stop)


def _end_of_link(lines: Sequence[str], number: int, url: str) -> int:
    """Return the end of this line, or of the next if this is only a caption; 0 for no link."""
    if "](" not in lines[number] and len(lines[number]) < 30:
        number = next((n for n in range(number + 1, len(lines))[:2] if lines[n]), number)
    line = lines[number]
    is_text = len(line) > MAX_PAGER_CHARS or line.endswith(SENTENCE_ENDS) or is_code(line)
    return number + 1 if "](" in line and f"]({url}#" not in line and not is_text else 0


def tool_lines(linked: Sequence[LinkLine]) -> Iterator[range]:
    """Yield the lines that are only links, and open with one like "Jump to navigation"."""
    for number, label, _, rest in linked:
        if (
            len(label) < 30
            and _TOOL.fullmatch(words(label))
            and not words(QUICK_LINK.sub("", rest))
        ):
            yield range(number, number + 1)


def without_comment_counts(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the new text of each line that links to comments by their number."""
    for number, line in enumerate(lines):
        if "omment" in line and not is_code(line) and not line.endswith(SENTENCE_ENDS):
            text, found = _COMMENT_COUNT.subn("", line)
            if found:
                yield number, text if words(text) else ""


def reply_headings(lines: Sequence[str], title: str) -> Iterator[range]:
    """Yield the headings "Re: <the title>", which a forum puts on each reply."""
    for number, line in enumerate(lines):
        if "Re: " in line and line[0] == "#":
            subject = words(visible(line)).removeprefix("re ")
            if subject and subject in words(title):
                yield range(number, number + 1)


def without_edit_links(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the new text of each heading that ends in a wiki's "[edit]"."""
    for number, line in enumerate(lines):
        if "[edit" in line and line[0] == "#":
            yield number, _EDIT_LINK.sub("", line)


def comments(lines: Sequence[str]) -> Iterator[range]:
    """Yield a comment form, with the visitors' comments if a heading above it names them."""
    form = next((n for n, line in enumerate(lines) if line and _FORM.match(line)), None)
    if form is None:
        return
    rest = takewhile(lambda n: _is_field(lines[n]), range(form + 1, len(lines))[:MAX_FORM_LINES])
    fields = [number for number in rest if lines[number]]
    if not any(_FORM_NOTE.search(lines[number].lower()) for number in fields):
        return  # a section about how to leave a comment
    start = form
    for number in (n for n in above(lines, form, form) if lines[n].startswith("#")):
        if _COMMENTS.fullmatch(words(visible(lines[number]))):
            start = number
        elif not lines[number].startswith("####"):
            break
    yield range(start, fields[-1] + 1)


def _is_field(line: str) -> bool:
    is_label = count_words(words(line)) <= MAX_FIELD_WORDS and not line.startswith("#")
    return (is_label and "](" not in line) or _FORM_NOTE.search(line.lower()) is not None
