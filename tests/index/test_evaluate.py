from dataclasses import dataclass

import pytest

from shared.index.base import Hit
from shared.index.evaluate import Band, choose_floor, evaluate, load_floor, save_floor
from shared.site.settings import Question
from shared.store.folder import FolderStore
from tests.index.pages import address, names


@dataclass
class Scripted:
    """An index that answers "a:0.9 b:0.5" with the pages a and b at those scores."""

    name: str = "first"

    def identity(self):
        return self.name

    def search(self, query):
        pairs = [word.split(":") for word in query.text.split() if ":" in word][: query.limit]
        return [Hit(address(name), name, "", float(score)) for name, score in pairs]


def run(*questions, k=3, resolve=str, **options):
    golden = [Question(question=text, expect=map(address, pages)) for text, *pages in questions]
    return evaluate(Scripted(), golden, k=k, resolve=resolve, **options)


def test_hit_rate_and_mrr_leave_out_unanswerable_questions():
    result = run(
        ("a:0.9 b:0.5", "a"),
        ("a:0.7 b:0.5", "z", "b"),
        ("a:0.8 b:0.7 c:0.6 d:0.5", "d"),
        ("nothing", "a"),
        ("a:0.3",),
        ("nothing",),
    )
    assert (result.hit_rate, result.mrr) == (0.5, 0.375)
    assert (result.answerable, result.unanswerable) == (4, 2)
    assert [names(miss.got) for miss in result.misses] == [["a", "b", "c"], []]
    assert result.band == Band(highest_unanswerable=0.3, lowest_answered=0.7)
    assert result.floor == 0.5
    assert result.falls_under(0.51)
    assert not result.falls_under(0.5)


def test_ranks_count_pages():
    assert run(("a:0.9 a:0.8 b:0.7", "b")).mrr == 0.5


def test_addresses_are_compared_by_page_identity():
    assert run(("a:0.9", "x/../a?utm_source=mail#top")).hit_rate == 1
    assert run(("a:0.9", "a/")).hit_rate == 0
    assert run(("a:0.9", "a/"), resolve=lambda url: url.rstrip("/")).hit_rate == 1


def test_only_unanswerable_questions_give_a_floor_and_no_rate():
    result = run(("a:0.3",))
    assert (result.hit_rate, result.mrr) == (None, None)
    assert result.floor > 0.3
    assert not result.falls_under(1)


@pytest.mark.parametrize(
    ("answered", "unanswerable", "floor"),
    [
        ([0.9], [], None),
        ([0.85, 0.9], [0.6, 0.55], 0.725),
        ([0.4], [0.0], 0.2),
        ([0.1, 0.7, 0.8], [0.2, 0.3], 0.5),
        ([0.4, 0.8], [0.2, 0.6], 0.3),
        ([0.5, 0.6], [0.9], 0.5),
        ([0.1, 0.2, *[0.8] * 8], [0.3], 0.55),  # a fifth of one kind, against all of the other
    ],
)
def test_the_floor_weighs_both_kinds_of_error_equally(answered, unanswerable, floor):
    assert choose_floor(answered, unanswerable) == pytest.approx(floor)


def test_a_floor_holds_only_for_its_index_and_kind_of_score(tmp_path):
    store = FolderStore(tmp_path)
    assert load_floor(store, Scripted()) is None
    save_floor(store, Scripted(), run(("a:0.75", "a"), ("a:0.25",)))
    save_floor(store, Scripted(), run(("a:0.75", "a")))
    store.put("state/floors/damaged.json", b"{")
    assert load_floor(store, Scripted()) == 0.5
    assert load_floor(store, Scripted(), rerank=True) is None
    assert load_floor(store, Scripted("second")) is None


def test_each_site_keeps_its_floor_and_the_lowest_serves_the_rest(tmp_path):
    store = FolderStore(tmp_path)
    save_floor(store, Scripted(), run(("a:1", "a"), ("a:0.5",), site="docs"))
    save_floor(store, Scripted(), run(("a:0.5", "a"), ("nothing",), site="blog"))
    floors = [load_floor(store, Scripted(), site=site) for site in ("docs", "blog", "shop", None)]
    assert floors == [0.75, 0.25, 0.25, 0.25]
