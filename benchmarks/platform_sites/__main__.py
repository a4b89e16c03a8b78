"""Install real platforms in a temporary folder, fill them, and record them on loopback.

    python -m benchmarks.platform_sites FOLDER [NAME...]

Writes FOLDER/tuning and FOLDER/held-out, for `benchmarks.platforms`. Needs Debian 12's apt-get,
dpkg-deb, php-cli and php-xml. Which pages are real, and the selectors, are model-labelled.
"""

import argparse
import gzip
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.cleaning_sites import unpack
from benchmarks.platform_sites.content import write_content
from benchmarks.platform_sites.record import MAX_ADDRESSES, label, walk

SETUP = Path(__file__).parent / "setup"


class Platform(NamedTuple):
    """Its script in setup/ reads content.json, writes pages.json, and serves the site."""

    group: str
    requirements: list[str]  # from PyPI
    content: str  # a CSS selector for the true content
    boilerplate: str = ""  # and one for the boilerplate inside it
    max_addresses: int = MAX_ADDRESSES


# If you change a rule for a held-out platform, move it to "tuning" and put a new one in its place.
PLATFORMS = {
    "machina": Platform("tuning", ["django-machina==1.3.1", "django==5.2.*"], "h1, .post-content"),
    "dokuwiki": Platform("tuning", [], "#dokuwiki__content .page", "#dw__toc, .secedit"),
    "spirit": Platform("tuning", ["django-spirit==0.14.3"], "h1, .comment__text"),
    "mezzanine": Platform(
        "tuning",
        ["mezzanine==6.1.1", "markdown"],
        "h1, .middle",
        ".post-meta, p:has(> [href='#comments']), .tags, .rating, .btn, .pager,"
        "#related-posts, #comments",
    ),
    "pelican": Platform("tuning", ["pelican[markdown]==4.12.0"], "#content", ".post-info"),
    "trac": Platform(
        "tuning",
        ["trac==1.6", "setuptools<80"],
        "#wikipage, #ticket .summary, #ticket .properties,"
        "#ticket .description .searchable, #changelog .comment",
        max_addresses=800,
    ),
    "puput": Platform(
        "held-out",
        ["puput==2.2.0", "wagtail==6.4.2"],
        "article.page-content > header, article.page-content > section:nth-of-type(2)",
        "article.page-content > section > .row",
    ),
    "punkweb": Platform("held-out", ["punkweb-bb==0.5.2", "django==5.2.*"], "h1, .thread__content"),
}


def install(requirements: list[str], work: Path) -> Path:
    """Return a Python that has the requirements."""
    if not requirements:
        return Path(sys.executable)
    python = work / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
    pip = [python, "-m", "pip", "install", "-q", "--no-compile", "--disable-pip-version-check"]
    subprocess.run([*pip, *requirements], check=True)
    return python


@contextmanager
def serve(name: str, python: Path, work: Path) -> Iterator[int]:
    """Run a platform's script, and yield its port once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with subprocess.Popen([python, SETUP / f"{name}_site.py", str(port)], cwd=work) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    sys.exit(f"{name} did not start")
                time.sleep(0.5)
            yield port
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_lines(path: Path, records: list[dict]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)


def build(name: str, folder: Path, work: Path) -> None:
    platform, host = PLATFORMS[name], f"{name}.example.com"
    faq = unpack("debian-faq", work) / "doc/debian/FAQ"
    (work / "content.json").write_text(json.dumps(write_content(faq, seed=name)))
    with serve(name, install(platform.requirements, work), work) as port:
        answers = walk(port, host, platform.max_addresses)
    pages = json.loads((work / "pages.json").read_text())
    truth = label(answers, host, pages, platform.content, platform.boilerplate)
    write_lines(folder / platform.group / f"{name}.ndjson.gz", answers)
    write_lines(folder / platform.group / f"{name}.truth.ndjson.gz", truth)
    print(f"{name}: {len(answers)} addresses, {len(pages['real'])} real pages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(PLATFORMS)}")
    args = parser.parse_args()
    if unknown := set(args.names) - set(PLATFORMS):
        parser.error(f"no such platform: {', '.join(sorted(unknown))}")
    for name in args.names or PLATFORMS:
        with tempfile.TemporaryDirectory() as work:
            build(name, args.folder, Path(work))


if __name__ == "__main__":
    main()
