"""Fetching a linked file. It is converted at once, so only its Markdown lands."""

from collections.abc import Mapping
from email.message import Message

from shared.clean.files.convert import FILE_LIMIT, MAX_FILE_BYTES, convert
from shared.clean.files.result import Unconvertible
from shared.codes import Code, Reason
from shared.fetch import direct
from shared.fetch.base import Row, Target, failure, success
from shared.fetch.http.client import HttpClient, RequestOptions
from shared.fetch.http.reply import Reply, is_challenge
from shared.site.file_types import NAMES, type_by_extension

WORKERS = 2  # one downloads while the other converts


def _may_fit(reply: Reply) -> bool:
    length = reply.headers.get("Content-Length", "")
    return not (length.isdecimal() and float(length) > MAX_FILE_BYTES)


_FILE = RequestOptions(max_bytes=MAX_FILE_BYTES, wants_body=_may_fit)


def fetch_file(
    http: HttpClient, refusal: direct.AddressCheck, types: tuple[str, ...], target: Target
) -> Row:
    """A file keeps the address that is linked: where that redirects to is often signed anew."""

    def read(target: Target, reply: Reply) -> Row:
        if reply.is_cut or not _may_fit(reply):
            return failure(target, Code.FILE_TOO_BIG, f"larger than {FILE_LIMIT}")
        fields = direct.header_fields(reply)
        if reply.url != target.url:  # the validators are not those of the address that is asked
            fields = {"x_robots_tag": fields.get("x_robots_tag", "")}
        return file_row(target, reply.body, reply.headers, types) | fields

    refused: list[Reason] = []

    def check(url: str, spelling: str) -> Reason | None:
        if reason := refusal(url, spelling):
            refused.append(reason)
        return reason

    row = direct.fetch(http, check, target, _FILE, read)
    if refused and refused[0].code is Code.FILE_HOST and row["error_code"] != Code.LOCKED:
        row = failure(target, Code.FILE_HOST, refused[0].detail)
    elif row.get("not_modified") and target.if_unchanged:
        validators = {"etag": target.etag, "last_modified": target.last_modified}
        row = failure(target, target.if_unchanged, "") | validators
    return row | {"is_file": True, "temporary_redirect": False}


def file_row(
    target: Target, body: bytes, headers: Mapping[str, str], types: tuple[str, ...]
) -> Row:
    """Convert what a server has sent for a file, by whichever way."""
    described = Message()
    for header in ("Content-Type", "Content-Disposition"):
        described[header] = headers.get(header, "")
    name = described.get_filename("")
    claimed = type_by_extension(target.url) or type_by_extension(name)
    media_type = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    try:
        file = convert(body, types, claimed or NAMES.get(media_type, ""))
    except Unconvertible as error:
        is_checked = error.code is Code.WEB_PAGE and is_challenge(body)
        return failure(target, Code.CHALLENGE if is_checked else error.code, error.detail)
    return success(
        target,
        target.url,
        is_file=True,
        markdown=file.markdown,
        media_type=file.media_type,
        page_title=file.title,
        file_name=name,
        link_text=target.link_text,
        unread_pages=file.unread_pages,
    )
