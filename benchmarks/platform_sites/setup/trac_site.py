"""A Trac project, without the manual that it ships. Each wiki article and ticket is real."""

import gc
import os
import re
from pathlib import Path

from any_site import CONTENT, date_of, serve, words_of
from trac.env import Environment
from trac.ticket.model import Ticket
from trac.web.main import dispatch_request
from trac.wiki.model import WikiPage

ARTICLES = 30

os.environ["TRAC_ENV"] = str(Path("project").resolve())
project = Environment(os.environ["TRAC_ENV"], create=True, options=[("project", "name", "Acme")])
project.db_transaction("DELETE FROM wiki")


def name_of(*titles: str) -> str:
    return "/".join("".join(map(str.title, words_of(title))) for title in titles)


def wiki_text(markdown: str) -> str:
    return re.sub("```(.*?)```", r"{{{\1}}}", markdown, flags=re.DOTALL)


def save(name: str, title: str, blocks: list[str], page: dict, edit: int = 0) -> None:
    article = WikiPage(project, name)
    article.text = wiki_text("\n\n".join([f"= {title} =", *blocks]))
    article.save(page["author"], "from the FAQ", date_of(page, edit))


articles, real = CONTENT["pages"][:ARTICLES], []
sections = {page["category"]: name_of(page["category"]) for page in articles}
menu = [f"- [wiki:{name} {title}]" for title, name in sections.items()]
save("WikiStart", "Acme", ["What our team knows about Debian.", *menu], articles[0])
for title, name in sections.items():
    save(name, title, [f"[[TitleIndex({name}/)]]"], articles[0])
for number, page in enumerate(articles):
    name = name_of(page["category"], page["title"])
    if number % 3 == 0:
        save(name, page["title"], page["blocks"][:-1], page)
    save(name, page["title"], page["blocks"], page, edit=1)
    real.append(f"/wiki/{name}")
for page in CONTENT["pages"][ARTICLES:]:
    question, *replies = page["thread"]
    ticket = Ticket(project)
    ticket.populate(
        {
            "summary": page["title"],
            "reporter": question["author"],
            "description": question["text"],
            "keywords": " ".join(page["tags"]),
            "status": "new",
            "type": "task",
            "priority": "major",
            "component": "component1",
            "milestone": "milestone1",
        }
    )
    real.append(f"/ticket/{ticket.insert(date_of(page))}")
    for number, reply in enumerate(replies, start=1):
        ticket.save_changes(reply["author"], wiki_text(reply["text"]), date_of(page, number))
starts = [f"/wiki/{name}" for name in ("WikiStart", *sections.values())]
milestones = [f"/milestone/milestone{number}" for number in range(1, 5)]
gc.freeze()  # Trac collects garbage after every request.
serve(dispatch_request, real, optional=["/", "/wiki", "/about", *starts, *milestones])
