"""Which records are the same page, and which one becomes its document."""

import json
import random

import pytest

from shared.store.folder import FolderStore
from tests.standins.corpus import BASE, Corpus, error, page, pages


def copies(*urls, text='Read the <a href="guide">guide</a> first.'):
    return [page("", text, "One page") | {"input": {"url": url}, "url": url} for url in urls]


@pytest.mark.parametrize(
    ("urls", "chosen"),
    [
        ([BASE, f"{BASE}/", f"{BASE}/#main", f"{BASE}/#footer"], "/"),
        (
            [
                f"{BASE}/post/",
                f"{BASE}/post/index.html",
                "https://www.example.com/post",
                f"{BASE}/post",
            ],
            "/post",
        ),
    ],
)
def test_one_text_at_several_addresses_is_one_document(corpus, urls, chosen):
    report = corpus.ingest(*([record] for record in copies(*urls)))
    assert list(corpus.texts()) == [chosen]
    assert (report.fetched, report.added, report.duplicates) == (4, 1, 3)


def test_a_www_copy_loses_the_same_footer_and_so_is_a_duplicate(corpus):
    def record(url, name):
        return {"url": url, "markdown": f"# {name}\n\nAll about {name}.\n\n[Legal](/l) [Terms](/t)"}

    records = [record(f"{BASE}/{name}", name) for name in ("otters", "voles", "newts", "eels")]
    report = corpus.ingest([*records, record("https://www.example.com/eels", "eels")])
    assert (report.added, report.duplicates) == (4, 1)
    assert "Terms" not in corpus.texts()["/eels"]


def test_tracking_and_configured_parameters_do_not_make_a_page(corpus):
    corpus.configure(drop_params=["sort*"])
    one, two = "The first item.", "The second item."
    corpus.ingest([page("/p?id=1&utm_source=a", one, "A"), page("/p?sort_by=x&id=2", two, "B")])
    assert sorted(corpus.texts()) == ["/p?id=1", "/p?id=2"]


def test_addresses_that_look_alike_but_differ_in_text_stay_apart(corpus):
    paths = ["/post", "/post/", "/Post", "/post.html", "/post/index.html", "/#/post"]
    corpus.ingest([page(path, f"Text number {n}.") for n, path in enumerate(paths)])
    assert sorted(corpus.texts()) == sorted(paths)


@pytest.mark.parametrize(
    ("titles", "repeats", "documents"),
    [(("Office Leeds", "Office York"), 1, 2), (("Hours", "Print view"), 20, 1), (("", ""), 1, 1)],
)
def test_a_title_sets_apart_only_pages_with_little_text(corpus, titles, repeats, documents):
    text = "Open Monday to Friday, nine to five. " * repeats
    corpus.ingest(
        [page(f"/p{n}", page_html=f"<title>{t}</title><p>{text}") for n, t in enumerate(titles)]
    )
    assert len(corpus.texts()) == documents


def test_a_non_ascii_page_gets_an_ascii_key(either):
    either.ingest([page("/über", "这是正文。", "入门指南")])
    document, sidecar = either.files().items()
    assert document[0].isascii()
    assert (
        json.loads(sidecar[1])["metadataAttributes"]["title"]["value"]["stringValue"] == "入门指南"
    )


def test_the_current_document_stays_when_a_plainer_duplicate_appears(corpus):
    corpus.ingest(copies(f"{BASE}/long/address"))
    corpus.ingest(copies(f"{BASE}/a", f"{BASE}/long/address"))
    assert corpus.document_writes == []
    assert str(corpus.entry("/a").reason) == f"same text as {BASE}/long/address"


def test_a_duplicate_takes_over_even_when_it_failed_that_night(either):
    either.ingest(copies(f"{BASE}/a", f"{BASE}/b", text="The old text."))
    either.ingest([page("/a", "The new text."), error("/b", "timeout")])
    assert "The new text." in either.texts()["/a"]
    assert "The old text." in either.texts()["/b"]


def test_a_page_that_becomes_a_duplicate_loses_its_old_text_at_once(either):
    either.ingest([*pages(3), page("/old", "Soon to vanish.")])
    report = either.ingest(
        [*pages(3), page("/p1") | {"input": {"url": f"{BASE}/old"}, "url": f"{BASE}/old"}]
    )
    assert report.removed == 1
    assert sorted(either.texts()) == ["/p0", "/p1", "/p2"]


def test_near_duplicates_merge_only_when_asked(corpus):
    words = " ".join(f"word{number}" for number in range(300))
    records = [page("/a", f"{words} red", "T"), page("/b", f"{words} blue", "T"), page("/c")]
    corpus.ingest(records)
    assert len(corpus.texts()) == 3
    corpus.configure(near_duplicates=True)
    corpus.ingest(records)
    assert sorted(corpus.texts()) == ["/a", "/c"]


@pytest.mark.parametrize("seed", range(6))
def test_the_order_and_split_of_records_do_not_change_the_corpus(tmp_path, seed):
    records = [
        *pages(8),
        *copies(f"{BASE}/x", f"{BASE}/x/", f"{BASE}/y"),
        page("/twice", "One reading."),
        page("/twice", "Another reading."),
        error("/p3", "timeout"),
        page("/moved") | {"input": {"url": f"{BASE}/from"}},
    ]
    plain, mixed = Corpus(FolderStore(tmp_path / "a")), Corpus(FolderStore(tmp_path / "b"))
    plain.ingest(records)
    chance = random.Random(seed)
    for _ in range(2):
        chance.shuffle(records)
        cut = chance.randrange(1, len(records))
        mixed.ingest(records[:cut], records[cut:])
        assert mixed.files() == plain.files()
    assert mixed.document_writes == []
