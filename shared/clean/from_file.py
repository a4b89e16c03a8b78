"""The draft of a converted file. No rule about menus, boilerplate or error pages applies to it."""

from urllib.parse import unquote, urlsplit

from shared import lazy_re
from shared.clean import links
from shared.clean.from_markdown import sanitize
from shared.clean.markdown import first_heading, join_lines
from shared.clean.model import Draft, FileFacts
from shared.clean.titles import choose_title
from shared.records.record import Record

# What programs put into a file's metadata when its author has not.
_NO_TITLE = lazy_re.compile(
    r"(?i)microsoft \w+ - .*|.*\.\w{3,4}|(untitled|document|presentation|slide|book)\W*\d*"
    r"|powerpoint presentation"
)


def draft_of_file(record: Record) -> Draft:
    lines, _ = sanitize(record.markdown, links.Resolver(record.served))
    own = "" if _NO_TITLE.fullmatch(record.title) else record.title
    name = record.file_name or unquote(urlsplit(record.served).path).rstrip("/").rpartition("/")[2]
    titles = [record.link_text, own, first_heading(lines[:10]), name]
    return Draft(
        url=record.served,
        title=choose_title(titles, [], record.served),
        body=join_lines(lines),
        noindex="noindex" in links.robots_directives([record.x_robots_tag]),
        file=FileFacts(record.media_type, record.link_text, record.unread_pages),
    )
