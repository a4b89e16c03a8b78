from contextlib import ExitStack

import pytest

from tests.stack.rig import TOKEN, Stack
from tests.standins.website import Website, html

ANIMALS = ("otters", "badgers", "herons", "voles", "newts", "stoats")


@pytest.fixture
def site():
    """A front page, a page for each animal, and one that only a second link leads to."""
    pages = {f"/{name}": html(name.title(), f"Where {name} live.") for name in ANIMALS}
    pages["/"] = html("River life", links=list(pages))
    pages["/otters"] = html("Otters", "Otters hold hands as they sleep.", links=["/holts"])
    pages["/holts"] = html("Holts", "A holt is dug into the bank.")
    with Website(pages) as website:
        yield website


@pytest.fixture
def deploy(site):
    with ExitStack() as cleanup:
        yield lambda **parameters: cleanup.enter_context(Stack(Seeds=site.url, **parameters))


@pytest.fixture
def stack(deploy):
    """A stack that fetches through Bright Data and has its token."""
    stack = deploy(CustomerId="hl_1a2b3c4d")
    assert stack.cli("token", stdin=f"{TOKEN}\n").code == 0
    return stack
