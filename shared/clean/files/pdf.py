"""PDF files: liteparse finds headings and tables, and PDFium gives a second reading to check by."""

import re
from collections import defaultdict
from contextlib import closing, suppress
from itertools import groupby
from typing import Any

from shared.clean.files.page_marks import with_page_marks
from shared.clean.files.pdf_repair import PdfPage, repaired
from shared.clean.files.result import MAX_PAGES, Converted, Unconvertible
from shared.codes import Code

_PICTURE_SHARE = 0.5  # of a page, which a picture covers if it is a scan
_MAX_STAMP_WORDS = 12  # a scanner's stamp or a page number is not the page's text
_MAX_MARGIN_CHARS = 1000  # a page with more text than this is no scan, wherever that text is
_MARGIN = 0.1  # of a page's height, where a header or footer may have been put on a scan
_MAX_BOOKMARK_DEPTH = 6
_MAX_RULES = 100  # more shapes than this, and no text, are letters that were turned into outlines
_END_BYTES = 2048
_IMAGE = 3  # FPDF_PAGEOBJ_IMAGE


def convert(data: bytes) -> Converted:
    # Imported here, as they take 0.15 s that an office file need not wait.
    import liteparse
    import pypdfium2  # type: ignore[import-untyped]

    parser = liteparse.LiteParse(
        output_format="markdown",
        ocr_enabled=False,
        extract_links=False,  # its links split words
        image_mode="off",
        keep_headers_footers=True,  # it takes "Price: 5" and "Price: 7" for one footer
        max_pages=MAX_PAGES,  # or it stops at 1,000 without a word
        num_workers=1,
        quiet=True,
    )
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise Unconvertible(Code.FILE_TOO_BIG, f"it has over {MAX_PAGES:,} pages")
            title, bookmarks = _title(document), _bookmarks(document)
            texts, scans = zip(*(_read(page) for page in document), strict=True)
        parsed = {
            page.page_num: (page.markdown, page.text)
            for batch in parser.parse_batches(data)
            for page in batch.result.pages
        }
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unconvertible(Code.NEEDS_PASSWORD) from None
        raise Unconvertible(Code.DAMAGED, "it is cut off or corrupt") from None
    except liteparse.ParseError as error:
        raise Unconvertible(Code.DAMAGED, str(error)) from None

    pages = [
        PdfPage(*parsed.get(number, ("", "")), text, bookmarks[number])
        for number, text in enumerate(texts, 1)
    ]
    unread = [number for number, is_scan in enumerate(scans, 1) if is_scan]
    with_text = sum(
        bool(text.strip()) and not scan for text, scan in zip(texts, scans, strict=True)
    )
    if unread and not with_text:
        raise Unconvertible(Code.SCAN)
    # PDFium mends a file that is cut off, and shows the pages that it has lost as blank.
    if with_text + len(unread) < len(pages) and b"%%EOF" not in data[-_END_BYTES:]:
        raise Unconvertible(Code.DAMAGED, "it is cut off")
    return Converted(with_page_marks(repaired(pages)), title, _ranges(unread))


def _title(document: Any) -> str:
    with suppress(UnicodeError):
        return str(document.get_metadata_value("Title"))
    return ""


def _bookmarks(document: Any) -> defaultdict[int, list[tuple[int, str]]]:
    """Return the level and title of each page's bookmarks."""
    found = defaultdict(list)
    for bookmark in document.get_toc(max_depth=_MAX_BOOKMARK_DEPTH):
        if (place := bookmark.get_dest()) and (index := place.get_index()) is not None:
            with suppress(UnicodeError):
                found[index + 1].append((bookmark.level + 1, bookmark.get_title()))
    return found


def _read(page: Any) -> tuple[str, bool]:
    """Return a page's text in the order in which it was written, and whether it is a scan."""
    with closing(page):
        letters = page.get_textpage()
        text = letters.get_text_range()
        if len(text) > _MAX_MARGIN_CHARS:
            return text, False
        _, foot, _, head = page.get_bbox()
        margin = _MARGIN * (head - foot)
        body = letters.get_text_bounded(bottom=foot + margin, top=head - margin)
        if len(re.findall(r"\w{1,8}", body)) > _MAX_STAMP_WORDS:
            return text, False
        objects = list(page.get_objects())
        boxes = [each.get_bounds() for each in objects if each.type == _IMAGE]
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        is_covered = covered > _PICTURE_SHARE * page.get_width() * page.get_height()
        return text, is_covered or (not text.strip() and (bool(boxes) or len(objects) > _MAX_RULES))


def _ranges(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
