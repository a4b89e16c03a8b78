"""What the sites say: the Debian FAQ, dealt out as articles and as forum threads.

The FAQ is copyright Software in the Public Interest, and may be copied and changed with its
notice, which is in the package `debian-faq`. The people, dates, tags and remarks are invented.
"""

import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import turbohtml

PAGES = 45
FIRST_DAY = datetime(2023, 9, 4, 9, 30, tzinfo=UTC)
CHAPTERS = {
    "basic-defs": "Getting started",
    "choosing": "Getting started",
    "compatibility": "Hardware and software",
    "software": "Hardware and software",
    "ftparchives": "Archives",
    "pkg-basics": "Packages",
    "pkgtools": "Packages",
    "uptodate": "Administration",
    "customizing": "Administration",
}
TAGS = ["apt", "dpkg", "kernel", "stable", "testing", "unstable", "source", "install", "upgrade"]
SIGNATURES = {
    "amara": "Debian stable on a ThinkPad X230. Please mark your thread as solved.",
    "bjorn": "",
    "chen": "There are two kinds of people: those who make backups, and those who will.",
    "dolores": "",
    "emeka": "Moderator. I do not answer support questions by private message.",
    "farah": "",
    "gus": "",
}
OPENINGS = [
    "I moved {n} machines over from another distribution last month, and one thing puzzles me.",
    "Sorry if this has been asked before. I read {n} older threads and am none the wiser.",
    "A colleague asked me this today, and after {n} years as a user I could not answer.",
    "We are writing a handbook for our team of {n}, and I want to get this part right.",
]
REMARKS = [
    "Thanks, that worked!",
    "+1",
    "Same here, on {n} of our servers.",
    "Is this still true in the current release?",
    "I tried that and it took about {n} minutes. No errors so far.",
    "Could you post the exact message that you get?",
    "That did not help in my case, but my install is {n} years old.",
    "Good explanation. I have added it to our internal notes.",
]


def _line(element: turbohtml.Element) -> str:
    return " ".join(element.text.split())


def _blocks(section: turbohtml.Element) -> Iterator[str]:
    """Yield a section's paragraphs, list items and code as Markdown."""
    for code in section.select("p code"):
        code.replace_with(turbohtml.Text(f"`{_line(code)}`"))
    for block in section.select("p, pre"):
        if block.tag == "pre":
            yield "```\n" + block.text.strip("\n") + "\n```"
        elif line := _line(block):
            yield f"- {line}" if block.parent.tag == "li" else line


def _answers(faq: Path) -> Iterator[dict]:
    for chapter, category in CHAPTERS.items():
        page = turbohtml.parse((faq / f"{chapter}.en.html").read_text("utf-8"))
        for section in page.select(".chapter > .section"):
            title = re.sub(r"^[\d.]+ ", "", _line(section.select_one(".title")))
            if len(title) < 100 and (blocks := list(_blocks(section))):
                yield {"title": title, "category": category, "blocks": blocks}


def _post(chance: random.Random, text: str) -> dict:
    return {"author": chance.choice(list(SIGNATURES)), "text": text}


def _invented(chance: random.Random, sentences: list[str]) -> str:
    return chance.choice(sentences).format(n=chance.randint(2, 40))


def _thread(chance: random.Random, title: str, blocks: list[str]) -> list[dict]:
    """Ask the question, and spread its answer over replies, with remarks and quotations between."""
    posts = [_post(chance, f"{_invented(chance, OPENINGS)}\n\n{title}")]
    while blocks:
        length = chance.choice([1, 1, 1, 2, 4])
        reply, blocks = blocks[:length], blocks[length:]
        posts.append(_post(chance, "\n\n".join(reply)))
        if chance.random() < 0.5:
            quoted = chance.random() < 0.3 and "\n" not in reply[0]
            quotation = f"> {reply[0]}\n\n" if quoted else ""
            posts.append(_post(chance, quotation + _invented(chance, REMARKS)))
    return posts


def write_content(faq: Path, seed: str) -> dict:
    """Each page is there both as an article with comments and as a thread. A site takes one."""
    chance = random.Random(seed)
    pages = chance.sample(list(_answers(faq)), PAGES)
    for number, page in enumerate(pages):
        words = " ".join(page["blocks"]).lower()
        remarks = range(chance.choice([0, 0, 1, 2, 5]))
        page["author"] = chance.choice(list(SIGNATURES))
        page["date"] = (FIRST_DAY + timedelta(days=11 * number, hours=number)).isoformat()
        page["tags"] = [tag for tag in TAGS if tag in words][:4]
        page["comments"] = [_post(chance, _invented(chance, REMARKS)) for _ in remarks]
        page["thread"] = _thread(chance, page["title"], page["blocks"])
    return {"signatures": SIGNATURES, "pages": pages}
