import json

import pytest

from shared.clean.boilerplate import Boilerplate
from shared.clean.extract import extract
from shared.corpus.document import read_sidecar
from shared.normalize.observe import Recipe, observe
from shared.records.record import Record
from shared.site.scope import Scope
from shared.site.settings import Site
from tests.clean.cleaning import URL, about


def record(markup="", html="<html>"):
    page = f"{html}<body>{markup}<p>{about('Billing')}</p></body></html>"
    return Record(requested=URL, served=URL, html=page, timestamp="2026-03-10T08:00:00Z")


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def published(value):
    return f'<meta property="article:published_time" content="{value}">'


@pytest.mark.parametrize(
    ("html", "markup", "language"),
    [
        ('<html lang="pt-BR">', "", "pt"),
        ('<html lang=" EN ">', '<meta property="og:locale" content="de_DE">', "en"),
        ('<html lang="und">', '<meta property="og:locale" content="de_DE">', "de"),
        ("<html>", '<meta http-equiv="Content-Language" content="fr">', "fr"),
        ("<html>", json_ld({"inLanguage": "ja"}), "ja"),
        ('<html lang="{{ lang }}">', '<p lang="it">Ciao</p>', ""),
    ],
)
def test_language(html, markup, language):
    assert extract(record(markup, html), Site(name="s")).stated.language == language


@pytest.mark.parametrize(
    ("markup", "date"),
    [
        (published("2024-05-17T23:30:00-07:00"), 20240517),
        (published("2026-03-10T06:00:00Z"), 20260310),
        (json_ld({"@graph": [{"@type": "Article", "datePublished": "2024-05-17"}]}), 20240517),
        ('<article><h1>A</h1><time datetime="2024-05-17">17 May</time></article>', 20240517),
        (
            '<article><p>Updated <time datetime="2025-01-01">1 Jan</time></p>'
            '<p>Posted <time datetime="2024-05-17">17 May</time></p></article>',
            20240517,
        ),
        (published("2026-03-10T09:00:01+01:00"), 0),  # the time of the request
        (published("2026-03-10"), 0),
        (published("2024-13-45"), 0),
        (json_ld([1, {"@type": "Review", "datePublished": "2024-05-17"}]), 0),
        ('<script type="application/ld+json">{</script>', 0),
        ('<footer><time datetime="2024-05-17">17 May</time></footer>', 0),
        ('<article><div class="comment"><time datetime="2024-05-17">x</time></div></article>', 0),
        (
            "<article><p>The old interface will be switched off for everyone on "
            '<time datetime="2024-05-17">17 May</time>.</p></article>',
            0,
        ),
        ("".join(f'<article><time datetime="2024-05-1{n}">x</time></article>' for n in "12"), 0),
    ],
)
def test_published_date(markup, date):
    assert extract(record(markup), Site(name="s")).stated.published_date == date


@pytest.mark.parametrize(("metadata", "language"), [({}, "en"), ({"language": "Rust"}, "Rust")])
def test_the_sidecar_has_both_unless_the_site_sets_its_own(metadata, language):
    site = Site(name="s", metadata=metadata)
    page = record(published("2024-05-17"), '<html lang="en">')
    [(seen, draft)] = observe(page, site, Scope(site), "file", crawling=False)
    _, files = Recipe(site, Scope(site), Boilerplate()).finish(seen, draft, 20260310)
    attributes = read_sidecar(files.sidecar)
    assert (attributes["language"], attributes["published_date"]) == (language, 20240517)
