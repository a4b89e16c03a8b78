"""Debian's DokuWiki, with namespaces, a sidebar and old revisions. Each article is real."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from any_site import CONTENT, words_of, write_pages

PACKAGES = ["dokuwiki", "php-geshi", "php-phpseclib", "php-random-compat", "libphp-simplepie"]
STOCK_PAGES = ["wiki:dokuwiki", "wiki:syntax", "wiki:welcome", "playground:playground"]
ROOT = Path("root").resolve()
SYSTEM_PATH = re.compile(rb"""(?<=['"])(?=/etc/dokuwiki|/var/lib/dokuwiki|/usr/share/php)""")
SETTINGS = """<?php
$conf['title'] = 'Acme Wiki';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['indexdelay'] = 0;  // Otherwise a page is marked noindex for its first five days.
"""
SAVE_EDITS = """
define('DOKU_INC', getcwd() . '/');
$_SERVER += ['HTTP_HOST' => 'localhost', 'SERVER_PORT' => 80];
require 'inc/init.php';
foreach (json_decode(file_get_contents('php://stdin')) as [$id, $author, $summary, $text]) {
    $_SERVER['REMOTE_USER'] = $author;
    while (@filemtime(wikiFN($id)) >= time()) usleep(100000);  // A revision's name is its second.
    saveWikiText($id, $text, $summary);
    idx_addPage($id);
}
"""


def install() -> None:
    """Unpack the packages under ROOT, and point their absolute paths there."""
    subprocess.run(["apt-get", "-qq", "download", *PACKAGES], check=True)
    for package in sorted(Path().glob("*.deb")):  # DokuWiki first: its libraries replace its links.
        subprocess.run(["dpkg-deb", "-x", package, ROOT], check=True)
    for path in list(ROOT.rglob("*")):
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path.unlink()
            path.symlink_to(f"{ROOT}{target}")
        elif path.suffix == ".php":
            path.write_bytes(SYSTEM_PATH.sub(bytes(ROOT), path.read_bytes()))
    (ROOT / "etc/dokuwiki/local.php").write_text(SETTINGS)
    (ROOT / "etc/dokuwiki/acl.auth.php").write_text("* @ALL 1\n* @user 8\n")
    (ROOT / "etc/dokuwiki/users.auth.php").write_text("")


def slug(words: str) -> str:
    return "_".join(words_of(words))


def id_of(page: dict) -> str:
    return f"{slug(page['category'])}:{slug(page['title'])}"


def links(pages: list[dict]) -> str:
    return "".join(f"  * [[:{id_of(page)}|{page['title']}]]\n" for page in pages)


def wiki_text(block: str) -> str:
    if block.startswith("```"):
        return f"\n<code>{block.strip('`')}</code>\n"
    block = re.sub("`([^`]+)`", r"''%%\1%%''", block)
    return f"  * {block[2:]}\n" if block.startswith("- ") else f"\n{block}\n"


def article(page: dict, related: list[dict]) -> str:
    text = f"====== {page['title']} ======\n"
    if page["tags"]:
        text += f"^ Maintainer | {page['author']} |\n^ Concerns | {', '.join(page['tags'])} |\n"
    for number, block in enumerate(page["blocks"]):
        if number % 6 == 5:
            text += f"\n===== Details, part {number // 6 + 1} =====\n"
        text += wiki_text(block)
    return f"{text}\n===== See also =====\n{links(related)}" if related else text


pages = CONTENT["pages"]
namespaces = {page["category"]: f"{slug(page['category'])}:start" for page in pages}
menu = "".join(f"  * [[:{start}|{name}]]\n" for name, start in namespaces.items())
edits = [
    ("start", "emeka", "", f"====== Acme Wiki ======\nWhat our team knows about Debian.\n{menu}"),
    ("sidebar", "emeka", "", f"**Topics**\n{menu}  * [[:glossary|Glossary]]\n"),
]
for name, start in namespaces.items():
    members = [page for page in pages if page["category"] == name]
    edits.append((start, "emeka", "", f"====== {name} ======\n{links(members)}"))
for page in pages[::3]:
    edits.append((id_of(page), "gus", "draft", article(page | {"blocks": page["blocks"][:-1]}, [])))
for number, page in enumerate(pages):
    related = pages[number + 1 :][: number % 3]
    edits.append((id_of(page), page["author"], "from the FAQ", article(page, related)))

install()
wiki = ROOT / "usr/share/dokuwiki"
php = ["php", "-d", f"include_path=.:{ROOT}/usr/share/php", "-d", f"session.save_path={Path.cwd()}"]
subprocess.run([*php, "-r", SAVE_EDITS], cwd=wiki, input=json.dumps(edits), text=True, check=True)
real = [f"/doku.php?id={id_of(page)}" for page in pages]
others = [f"/doku.php?id={name}" for name in ("start", *namespaces.values(), *STOCK_PAGES)]
write_pages(real, optional=["/", "/doku.php", *others])
os.execvp("php", [*php, "-q", "-S", f"127.0.0.1:{sys.argv[1]}", "-t", wiki])
