import gzip
import json
from pathlib import Path

import pytest

from benchmarks.platform_sites.record import label, walk
from benchmarks.platforms import Figures, Run, measure, replay, score

HOST = "blog.example.com"
KETTLE = "A kettle boils a litre of water in three minutes, and then turns itself off."
TOASTER = "The toaster has six settings, of which only the second makes anything edible."


def page(path, main, links=()):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    body = f"<nav>{menu}</nav><main>{main}</main>"
    return {"path": path, "status": 200, "headers": {"content-type": "text/html"}, "body": body}


SITE = [
    page("/", "Welcome to a blog about the things in our kitchen.", ["/kettle/#top", "old"]),
    page("/kettle/", f"<p>{KETTLE}</p><button>Share</button>", ["https://other.example.com/"]),
    {"path": "/old", "status": 301, "headers": {"location": f"https://{HOST}/kettle/"}, "body": ""},
]
TRUTH = [
    {"path": "/kettle/", "aliases": ["/old"], "markdown": KETTLE},
    {"path": "/", "optional": True},
]


def test_a_second_copy_and_a_listing_are_junk_and_an_optional_page_is_not():
    truth = [*TRUTH, {"path": "/toaster", "aliases": [], "markdown": TOASTER}]
    documents = [(f"http://site{path}", KETTLE) for path in ("/", "/kettle", "/old", "/tag/tea")]
    figures = score(truth, documents, Run(10, {}), Run(3, {}))
    assert figures == Figures(0.5, 0.5, 5, 1.5, 1, 1, 0)


def test_a_page_is_found_under_an_alias_and_scored_by_its_words():
    truth = [{"path": "/a", "aliases": ["/?p=a b&v=1"], "markdown": "one two three four five six"}]
    documents = [
        ("http://site/?v=1&p=a%20b", "# One [two](/2)[three](/3)\n\n[Share](/four/five/six)")
    ]
    figures = score(truth, documents, Run(1, {}), Run(1, {}))
    assert (figures.real_pages_found, figures.content_kept, figures.precision) == (1, 0.5, 0.75)


def test_changed_added_and_removed_files_count_as_rewritten():
    first = Run(1, {Path("same"): 1, Path("changed"): 1, Path("removed"): 1})
    second = Run(1, {Path("same"): 1, Path("changed"): 2, Path("added"): 2})
    assert score(TRUTH, [], first, second).rewritten == 3


def test_a_site_is_walked_and_labelled():
    with replay(SITE, "https://unchanged.example.com") as server:
        answers = walk(server.server_port, HOST)
    assert server.fetched == ["/", "/kettle/", "/old"]
    assert [answer for answer in answers if answer["status"] != 404] == SITE
    assert (
        label(answers, HOST, {"real": ["/kettle/"], "optional": ["/"]}, "main", "button") == TRUTH
    )


def test_a_real_page_that_the_walk_missed_is_an_error():
    with pytest.raises(LookupError, match="/toaster"):
        label(SITE, HOST, {"real": ["/toaster"], "optional": []}, "main", "")


@pytest.mark.slow
def test_a_recording_is_crawled_twice(tmp_path):
    for name, records in {"blog.ndjson.gz": SITE, "blog.truth.ndjson.gz": TRUTH}.items():
        (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    figures = measure(tmp_path, "blog", tmp_path / "data")
    assert (figures.real_pages_found, figures.junk_documents, figures.rewritten) == (1, 0, 0)
    assert figures.content_kept == 1
    assert figures.first_run_fetches >= figures.second_run_fetches >= 2
