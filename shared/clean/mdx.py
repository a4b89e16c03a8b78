"""Plain Markdown from MDX: imports and component tags go, their text and all code stay."""

import re
from dataclasses import dataclass, field

from shared.clean.markdown import FENCE_MARKS

MAX_NESTING = 50

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:#.*\n)*[\w\"'-]+:(?:.*\n)+?)---[ \t]*(?:\n|\Z)")
_SETTING = re.compile(r"^(\w+):[ \t]*([^\s>|].*)", re.MULTILINE)
_EXPRESSION = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,2000}+\}){0,2000}+\}){0,2000}+\}"
# MDX has no indented code, so unlike in `fenced_blocks` a fence closes at any indentation.
_TOKEN = re.compile(
    rf"""
    (?P<code>
        ^[ \t>*+\d.-]{{0,40}}(?P<fence>{FENCE_MARKS})
        (?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)
      | (?<!`)(?P<ticks>`{{1,3}}+)[^\n]{{1,1000}}?(?<!`)(?P=ticks)(?!`)
    )
    | (?P<script>
        ^import\s[\w\s{{}},*$]{{0,2000}}+['"][^'"\n]+['"];?[ \t]*$
      | ^export[ ](?:const|default|function|let)\b.*(?:\n(?:\n*+[ \t}})\]].*))*+
      | \{{/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/\}}
    )
    | <(?P<closing>/?)(?P<name>[A-Z][\w.]*+)
      (?P<attributes>(?:[^<>"'{{}}]|"[^"]*+"|'[^']*+'|{_EXPRESSION}){{0,2000}}+)>
    """,
    re.MULTILINE | re.VERBOSE,
)
_LABEL = re.compile(r"""\b(?:title|label|caption|name|path|query|body)=(?:"([^"]+)"|'([^']+)')""")


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the one-line settings of a YAML front matter, and the text after it."""
    text = text.replace("\r\n", "\n")
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    settings = {name: value.strip().strip("\"'") for name, value in _SETTING.findall(match[1])}
    return settings, text[match.end() :]


@dataclass
class _Component:
    name: str = ""
    label: str = ""
    indent: str = ""
    parts: list[str] = field(default_factory=list)

    def text(self) -> str:
        """Return the content at the tag's own indentation: any deeper, it would read as code."""
        first, *lines = "".join(self.parts).split("\n")
        if not lines:
            return f"{self.label}: {first}" if self.label and first else self.label or first
        depth = min((len(x) - len(x.lstrip()) for x in lines if x.strip()), default=0)
        under_label = [self.indent + first] if first else []
        head = [self.label, "", *under_label] if self.label else [first]
        return "\n".join(head + [self.indent + x[depth:] if x[depth:] else "" for x in lines])


def plain_markdown(mdx: str) -> str:
    tokens = list(_TOKEN.finditer(mdx))
    # `List<String>` and `<YOUR_KEY>` are prose: a component is closed somewhere.
    closed = {token["name"] for token in tokens if token["closing"]}
    stack, position = [_Component()], 0
    for token in tokens:
        stack[-1].parts.append(mdx[position : token.start()])
        position = token.end()
        if token["name"]:
            _take_tag(token, stack, closed)
        elif token["code"]:
            stack[-1].parts.append(token[0])
    stack[-1].parts.append(mdx[position:])
    while len(stack) > 1:
        _close(stack)
    return "".join(stack[0].parts).lstrip("\n").rstrip()


def _take_tag(tag: re.Match[str], stack: list[_Component], closed: set[str]) -> None:
    before = tag.string[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    indent = before[: len(before) - len(before.lstrip())]
    is_empty = tag["attributes"].endswith("/")
    is_indented_code = len(stack) == 1 and len(indent.expandtabs(4)) >= 4
    label = "".join(next(iter(_LABEL.findall(tag["attributes"])), ()))
    if is_indented_code or not (is_empty or tag["name"] in closed):
        stack[-1].parts.append(tag[0])
    elif is_empty:
        stack[-1].parts.append(label)
    elif tag["closing"]:
        if stack[-1].name == tag["name"]:
            _close(stack)
    elif len(stack) <= MAX_NESTING:
        stack.append(_Component(tag["name"], label, indent))


def _close(stack: list[_Component]) -> None:
    text = stack.pop().text()
    stack[-1].parts.append(text)
