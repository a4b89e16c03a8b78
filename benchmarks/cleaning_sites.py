"""Build the cleaning benchmark's sites from Debian 12's documentation packages.

    python -m benchmarks.cleaning_sites FOLDER [--tuning]

Needs apt-get and dpkg-deb, and installs nothing. For each site it writes a delivery,
NAME.ndjson.gz, and the true content of its pages as HTML, NAME.truth.ndjson.gz.

The selectors that define the true content are model-labelled.
"""

import argparse
import gzip
import hashlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import turbohtml

MAX_PAGES = 100
MAX_PAGE_BYTES = 400_000


class Source(NamedTuple):
    package: str
    pages: str  # a glob below usr/share
    content: str  # a CSS selector for the true content
    boilerplate: str = ""  # and one for the boilerplate inside it


# No rule was written or changed for these sites, and they were labelled before they were scored.
# If you change a rule for one, move it to TUNING and put a new site in its place.
HELD_OUT = {
    "cppreference": Source(  # MediaWiki
        "cppreference-doc-en-html",
        "cppreference/doc/html/en/cpp/**/*.html",
        "#firstHeading, #mw-content-text",
        ".t-navbar, .t-example-live-link, .editsection, #toc",
    ),
    "git-annex": Source(  # ikiwiki
        "git-annex", "doc/git-annex/html/**/*.html", ".pageheader .title, #content", ".toc"
    ),
    "grass": Source(  # the project's own scripts
        "grass-doc",
        "doc/grass-doc/html/*.*.html",
        "#container",
        ".toc, p:has(> a[href='full_index.html']), p:has(> a[href='full_index.html']) + p",
    ),
    "nim": Source(
        "nim-doc", "doc/nim/html/*.html", "h1.title, #content", ".link-seesrc"
    ),  # nim doc
    "twisted": Source(  # pydoctor
        "twisted-doc",
        "doc/twisted-doc/html/api/twisted*.html",
        "#main",
        "#current-docs-container, #search-results-container, #showPrivate, .sourceLink",
    ),
    "yard": Source(  # YARD
        "yard-doc",
        "doc/yard/doc/**/[A-Z]*.html",
        "#content",
        ".summary_toggle, .inheritanceTree, pre.lines",
    ),
}
# The rules were written against these sites, so their scores only show whether a change does harm.
TUNING = {
    "boost": Source(
        "libboost1.74-doc",
        "doc/*/doc/html/*/*.html",
        "body",
        "body > table, .spirit-nav, .copyright-footer",
    ),
    "django": Source("python-django-doc", "doc/python-django-doc/html/[rt]*/*.html", "#yui-main"),
    "gio": Source("libglib2.0-doc", "gtk-doc/html/gio/*.html", "body", ".navigation, .footer"),
    "handbook-zh": Source(
        "debian-handbook", "doc/*/html/zh-CN/*.html", "body", "#banner, #title, .docnav"
    ),
    "jsoncpp": Source("libjsoncpp-doc", "doc/*/[cdns]*[!e].html", ".headertitle, body > .contents"),
    "nodejs": Source("nodejs-doc", "doc/nodejs/api/*.html", "#apicontent", "a.mark"),
    "octave": Source(
        "octave-doc", "doc/octave/octave.html/[A-W]*.html", "body", ".header, .nav-panel"
    ),
    "reference-de": Source(
        "debian-reference-de",
        "debian-reference/*.de.html",
        "body",
        ".navheader, .navfooter, .chapter .toc, .appendix .toc, .preface .toc",
    ),
    "rustdoc": Source("rust-doc", "doc/rust-doc/html/std/[fin][eos]*/*.html", "#main-content"),
    "sqlite": Source(
        "sqlite3-doc",
        "doc/sqlite3/[a-z]*.html",
        "body",
        "body > .nosearch:first-child, .fancy_toc, p[align=center]:has(> small > i)",
    ),
    "aeson": Source(
        "libghc-aeson-doc", "doc/*/html/Data*.html", "#content", "#table-of-contents, #synopsis"
    ),
    "commons-lang": Source("libcommons-lang3-java-doc", "doc/*/api/org/**/*.html", "main"),
    "erlang": Source("erlang-doc", "doc/*/lib/stdlib*/doc/html/*.html", "#content", ".footer"),
    "gimp-fr": Source("gimp-help-fr", "gimp/*/help/fr/*.html", "body", ".navheader, .navfooter"),
    "mkdocs": Source("mkdocs-doc", "doc/mkdocs/html/**/*.html", "[role=main]"),
    "zsh": Source("zsh-doc", "doc/zsh-common/html/*.html", "body > div", "table.header"),
    "exim": Source("exim4-doc-html", "doc/*/spec_html/ch-*.html", "#chapter"),
    "gnuplot": Source("gnuplot-doc", "doc/gnuplot/htmldocs/node*.html", "body", ".navigation"),
    "gtk4": Source("libgtk-4-doc", "doc/libgtk-4-doc/gtk4/*.html", "section#main"),
    "libreoffice-ja": Source(
        "libreoffice-help-ja", "libreoffice/help/ja/text/**/*.html", "#DisplayArea"
    ),
    "lilypond-de": Source(
        "lilypond-doc-html-de", "doc/*/html/*/notation/*.de.html", "#main", ".nav_table, #footer"
    ),
    "qt": Source("qtbase5-doc-html", "qt5/doc/qtcore/*.html", ".mainContent", ".sidebar"),
    "racket": Source(
        "racket-doc",
        "doc/racket/reference/*.html",
        ".maincolumn",
        ".navsettop, .navsetbottom, .versionbox",
    ),
    "tomcat": Source(
        "tomcat10-docs",
        "tomcat10-docs/docs/*.html",
        "#content",
        "#Table_of_Contents + div, #Table_of_Contents",
    ),
    "wx": Source("wx3.2-doc", "doc/wx3.2-doc/html/classwx*.html", ".headertitle, .contents"),
}


def unpack(package: str, work: Path) -> Path:
    subprocess.run(["apt-get", "-qq", "download", package], cwd=work, check=True)
    subprocess.run(["dpkg-deb", "-x", *work.glob("*.deb"), work], check=True)
    return work / "usr/share"


def content_of(html: str, source: Source) -> str:
    document = turbohtml.parse(html)
    if source.boilerplate:
        document.remove(source.boilerplate)
    return "".join(f"<div>{part.inner_html}</div>" for part in document.select(source.content))


def labelled_pages(name: str, source: Source, root: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each page's address, HTML and true content, in a fixed but shuffled order."""
    files = {
        f"https://{name}.example/{path.relative_to(root)}": path
        for path in root.glob(source.pages)
        if path.is_file() and path.stat().st_size <= MAX_PAGE_BYTES
    }
    for url in sorted(files, key=lambda url: hashlib.sha256(url.encode()).digest()):
        html = files[url].read_text("utf-8", errors="replace")
        if not turbohtml.parse(html).meta_refresh() and (content := content_of(html, source)):
            yield url, html, content


def build(name: str, source: Source, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        root = unpack(source.package, Path(work))
        pages = list(islice(labelled_pages(name, source, root), MAX_PAGES))
    with (
        gzip.open(folder / f"{name}.ndjson.gz", "wt") as delivery,
        gzip.open(folder / f"{name}.truth.ndjson.gz", "wt") as truth,
    ):
        for url, html, content in pages:
            print(json.dumps({"url": url, "page_html": html}), file=delivery)
            print(json.dumps({"url": url, "html": content}), file=truth)
    print(f"{name}: {len(pages)} pages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true", help="the sites that the rules have seen")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, source in (TUNING if args.tuning else HELD_OUT).items():
        build(name, source, args.folder)


if __name__ == "__main__":
    main()
