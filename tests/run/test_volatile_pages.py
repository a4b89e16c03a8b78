"""A site whose pages differ at every load."""

import random

import pytest
import turbohtml

from tests.standins.corpus import page
from tests.standins.website import html

NAMES = ["Kettle", "Toaster", "Blender", "Grinder", "Juicer", "Scales"]


def load(name, chance, price, date):
    key = chance.randrange(256)
    mask = bytes([key, *(byte ^ key for byte in b"help@example.com")]).hex()
    others = chance.sample([other for other in NAMES if other != name], 3)
    return html(
        name,
        f"Posted {chance.randrange(2, 30)} days ago · {chance.randrange(9999):,} views",
        f"The {name} costs {price}, and we will send it to you on {date}.",
        f'Write to <a href="/cdn-cgi/l/email-protection#{mask}">us</a>, or read'
        f' <a href="/{name}.pdf?token={chance.getrandbits(96):024x}">the manual</a>.',
        "<h2>You may also like</h2>"
        + "".join(f'<div><h3><a href="/{other}">{other}</a></h3>$9</div>' for other in others),
        links=[f"/{other}" for other in NAMES],
    )


@pytest.mark.slow
@pytest.mark.parametrize("source", ["crawl", "markdown"])
def test_only_a_changed_price_or_date_is_written(corpus, quick_web, source):
    chance = random.Random(1)
    corpus.configure(**{"seeds": [f"{quick_web.url}/"]} if source == "crawl" else {})

    def run(**changed):
        facts = {name: changed.get(name, ("$25", "4 May")) for name in NAMES}
        pages = {f"/{name}": load(name, chance, *facts[name]) for name in NAMES}
        if source == "crawl":
            quick_web.pages = {"/": html("Shop", links=pages), **pages}
            return corpus.run()
        as_markdown = {path: turbohtml.parse(text).to_markdown() for path, text in pages.items()}
        return corpus.ingest([page(p, page_html=None, markdown=m) for p, m in as_markdown.items()])

    run()
    assert sum("mailto:help@example.com" in text for text in corpus.texts().values()) == len(NAMES)
    assert run().unchanged >= len(NAMES)
    assert corpus.document_writes == []
    assert run(Kettle=("$26", "4 May"), Scales=("$25", "5 May")).changed == 2
