"""Build cleaning benchmark sites from Debian 12's documentation packages.

    python benchmarks/cleaning_sites.py FOLDER

Needs apt-get, dpkg-deb and npm. Writes the folders tuning, round-1 and round-2, each with a
delivery and a truth file for every site. The selectors that define the truth are model-labelled.
"""

import argparse
import gzip
import hashlib
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import turbohtml

MAX_PAGES = 120
MAX_PAGE_BYTES = 400_000


class Source(NamedTuple):
    package: str
    pages: str  # a glob below usr/share
    content: str
    less: str = ""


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
}
# Each round was scored once before any rule was changed for it.
ROUND_1 = {
    "aeson": Source(
        "libghc-aeson-doc", "doc/*/html/Data*.html", "#content", "#table-of-contents, #synopsis"
    ),
    "commons-lang": Source("libcommons-lang3-java-doc", "doc/*/api/org/**/*.html", "main"),
    "erlang": Source("erlang-doc", "doc/*/lib/stdlib*/doc/html/*.html", "#content", ".footer"),
    "gimp-fr": Source("gimp-help-fr", "gimp/*/help/fr/*.html", "body", ".navheader, .navfooter"),
    "mkdocs": Source("mkdocs-doc", "doc/mkdocs/html/**/*.html", "[role=main]"),
    "zsh": Source("zsh-doc", "doc/zsh-common/html/*.html", "body > div", "table.header"),
}
ROUND_2 = {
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

# node-html-markdown gives the same Markdown as Bright Data; Turndown writes the truth.
CONVERT = r"""
const { NodeHtmlMarkdown } = require("node-html-markdown");
const turndown = new (require("turndown"))({ headingStyle: "atx" });
turndown.addRule("pre", { filter: "pre", replacement: (_, node) =>
  "\n\n``````\n" + node.textContent.replace(/\n$/, "") + "\n``````\n\n" });
const pages = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(pages.map(([page, content]) =>
  [NodeHtmlMarkdown.translate(page), turndown.turndown(content)])));
"""


def unpack(package: str, work: Path) -> Path:
    if not (work / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=work, check=True)
        subprocess.run(["dpkg-deb", "-x", *work.glob(f"{package}_*"), work / package], check=True)
    return work / package / "usr/share"


def content_of(html: str, source: Source) -> str:
    document = turbohtml.parse(html).remove("script, style")
    if source.less:
        document.remove(source.less)
    for line_break in document.select("pre br"):
        line_break.replace_with(turbohtml.Text("\n"))
    return "".join(element.inner_html for element in document.select(source.content))


def build(name: str, source: Source, work: Path, out: Path) -> None:
    root = unpack(source.package, work)
    files = {
        f"https://{name}.example/{path.relative_to(root)}": path
        for path in root.glob(source.pages)
        if path.is_file() and path.stat().st_size <= MAX_PAGE_BYTES
    }
    pages = {}
    for url in sorted(files, key=lambda url: hashlib.sha256(url.encode()).digest()):
        html = files[url].read_text(errors="replace")
        is_redirect = turbohtml.parse(html).meta_refresh()
        if len(pages) < MAX_PAGES and not is_redirect and (content := content_of(html, source)):
            pages[url] = html, content
    given = json.dumps(list(pages.values())).encode()
    converted = json.loads(subprocess.check_output(["node", "-e", CONVERT], input=given, cwd=work))
    with (
        gzip.open(out / f"{name}.ndjson.gz", "wt") as delivery,
        gzip.open(out / f"{name}.truth.ndjson.gz", "wt") as truths,
    ):
        for (url, (html, _)), (markdown, truth) in zip(pages.items(), converted, strict=True):
            title = turbohtml.parse(html).select_one("title")
            record = {"url": url, "markdown": markdown, "page_title": title and title.text}
            print(json.dumps({**record, "input": {"url": url}, "page_html": html}), file=delivery)
            print(json.dumps({"url": url, "markdown": truth}), file=truths)
    print(f"{name}: {len(pages)} pages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    work = folder / "work"
    work.mkdir(parents=True, exist_ok=True)
    packages = ["node-html-markdown@1.3.0", "turndown@7"]
    subprocess.run(["npm", "install", "--prefix", work, *packages], check=True)
    for group, sources in {"tuning": TUNING, "round-1": ROUND_1, "round-2": ROUND_2}.items():
        (folder / group).mkdir(exist_ok=True)
        for name, source in sources.items():
            build(name, source, work, folder / group)


if __name__ == "__main__":
    main()
