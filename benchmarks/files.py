"""Convert each file of a folder's subfolders, and print the outcomes and the CPU time a page.

    python -m benchmarks.files FOLDER OUT

OUT/NAME.md is each file's Markdown without its page marks, for a scorer to read.
"""

import os
import sys
from pathlib import Path

from shared.clean.files.convert import Converter
from shared.clean.files.page_marks import MARK
from shared.clean.files.result import Unconvertible
from shared.codes import Reason
from shared.site.file_types import MEDIA_TYPES, type_by_extension


def main(folder: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    converter, pages = Converter(), 0
    for path in sorted(folder.glob("*/*")):
        if (claimed := type_by_extension(path.name)) in ("", "md"):
            continue
        try:
            file = converter.convert(path.read_bytes(), MEDIA_TYPES, claimed)
        except Unconvertible as error:
            print(f"{path.name}: {Reason(error.code, error.detail)}")
            continue
        pages += len(set(MARK.findall(file.markdown)))
        text = MARK.sub("", file.markdown)
        (out / f"{path.stem}.md").write_text(text, encoding="utf-8")
        unread = f", and no text on page {file.unread_pages}" if file.unread_pages else ""
        print(f"{path.name}: {len(text.split()):,} words{unread}")
    converter.close()
    seconds = os.times().children_user + os.times().children_system
    print(f"{pages} PDF pages with text, {1000 * seconds / max(pages, 1):.1f} ms of CPU each")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
