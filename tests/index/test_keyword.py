import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shared.corpus.change_feed import SyncJob
from shared.corpus.published import read_published
from shared.errors import SettingsError
from shared.index import keyword
from shared.index.base import Query
from shared.index.keyword import KeywordIndex
from shared.store.folder import FolderStore
from shared.store.keys import is_document_key
from tests.index.pages import names, write

PAGES = {
    "join": "Call os.path.join to combine segments.",
    "apart": "Join the path of the OS. Join a club.",
    "cafe": "Un café à la Straße.",
    "running": "The servers are running. See [the guide](https://example.com/zebra_(x)/okapi).",
    "tokyo": "東京の天気は晴れです。Apacheを設定します。",
    "kyoto": "京都には猫がいます。",
    "chinese": "如何安装数据库：请阅读入门指南。",
    "korean": "서울에서 데이터베이스를 설치합니다.",
    "thai": "วิธีติดตั้งฐานข้อมูล",
    "hindi": "यह किताब अच्छी है",
    "russian": "Установка базы данных",
    "signs": "⚠️Danger: ＷＩＤＥ hy\u00adphen",
}


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path)


@pytest.fixture
def index(store):
    return KeywordIndex(store)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    store = FolderStore(tmp_path_factory.mktemp("corpus"))
    for name, body in PAGES.items():
        write(store, name, body, title="Untitled")
    return KeywordIndex(store)


def sync(index, site):
    index.apply(site, versions(index.store, site), SyncJob(token=""), "run")


def versions(store, site):
    keys = filter(is_document_key, store.keys(f"docs/{site}/"))
    return {key: read_published(store, key).files.version_name() for key in keys}


def found(index, text, **options):
    return names(index.search(Query(text, **options)))


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("os.path.join()", ["join", "apart"]),
        ("How do I combine the segments?", ["join"]),
        ("CAFE", ["cafe"]),
        ("strasse", ["cafe"]),
        ("server runs", ["running"]),
        ("guide", ["running"]),
        ("zebra okapi https", []),
        ("猫", ["kyoto"]),
        ("東京", ["tokyo"]),
        ("猫はどこ？", ["kyoto"]),
        ("apache", ["tokyo"]),
        ("Apacheの設定方法", ["tokyo"]),
        ("怎么安装数据库", ["chinese"]),
        ("서울", ["korean"]),
        ("데이터베이스 설치", ["korean"]),
        ("ฐานข้อมูล", ["thai"]),
        ("किताब", ["hindi"]),
        ("कातिब", []),
        ("УСТАНОВКА", ["russian"]),
        ("danger", ["signs"]),
        ("wide", ["signs"]),
        ("hyphen", ["signs"]),
        ('NEAR("club" AND body:* ^\0', ["apart"]),
        ("?!", []),
        pytest.param("filler " * 50_000 + "club", ["apart"], id="long"),
        pytest.param(" ".join(f"w{n}" for n in range(900)) + " club", ["apart"], id="varied"),
    ],
)
def test_questions_find_their_pages(filled, text, pages):
    assert found(filled, text) == pages


def test_function_words_count_when_there_is_nothing_else(filled):
    assert found(filled, "to") == ["join"]


@given(st.text(st.characters(exclude_categories=())) | st.text('"*^-+:(){} ANDORTa東\u0301'))
@example("\ud800")
def test_any_text_is_a_query(filled, text):
    assert all(0 < hit.score < 1 for hit in filled.search(Query(text)))


def test_a_hit_is_the_best_section_of_its_page_as_written(store, index):
    section = "## Feeding\n\nOtters eat [fish](https://example.com/fish)."
    write(store, "a", f"Otters swim.\n\n{section}\n\n## Sleep\n\nOtters float.", title="Otters")
    (hit,) = index.search(Query("what do otters eat"))
    assert (hit.title, hit.text, hit.site, hit.section) == ("Otters", section, "docs", "guide")


def test_titles_and_headings_weigh_more_than_text(store, index):
    write(store, "a-text", "## Other\n\nSome backup words.", title="Plain")
    write(store, "heading", "## Backup\n\nSome more words.", title="Plain")
    write(store, "title", "## Other\n\nSome more words.", title="Backup")
    assert found(index, "backup")[2] == "a-text"


@pytest.mark.parametrize("others", [0, 1, 2, 30])
def test_scores_tell_answers_from_accidents_in_a_corpus_of_any_size(store, index, others):
    write(store, "a", "Reset your password in the account settings.")
    for number in range(others):
        write(store, f"other-{number}", "The account has an invoice.")
    answer = index.search(Query("How do I reset my account password?"))[0]
    accident = index.search(Query("Which settings suit a camera at night?"))[0]
    assert answer.score > 0.1 > 0.05 > accident.score


def test_filters_apply_before_the_limit(store, index):
    write(store, "old", "Otters, otters.", date=20250101)
    write(store, "api", "Otters swim far.", section="api")
    write(store, "post", "Otters swim far.", site="blog", date=20250101)
    assert found(index, "otters", limit=1) == ["old"]
    assert found(index, "otters", limit=1, site="blog") == ["post"]
    assert found(index, "otters", limit=1, section="api") == ["api"]
    assert found(index, "otters", limit=1, changed_since=20260101) == ["api"]


@pytest.mark.parametrize(
    ("filters", "pages"),
    [
        ({"where": {"version": ["2"]}}, ["number", "text"]),
        ({"where": {"version": ["2.0"]}}, ["number"]),
        ({"where": {"version": ["2.10", "3"]}}, ["other"]),
        ({"where": {"beta": ["True"]}}, ["number"]),
        ({"where": {"für.wen": ["Käufer"]}}, ["text"]),
        ({"where": {"version": ["2"], "beta": ["false"]}}, ["text"]),
        ({"where": {"title": ["Page other"]}}, ["other"]),
        ({"where": {"version": ["2' OR 1=1 --"]}}, []),
        ({"where": {"absent": ["2"]}}, []),
        ({"published_since": 20260301}, ["number"]),
    ],
)
def test_any_attribute_can_be_filtered_by(store, index, filters, pages):
    write(store, "number", "Otters.", version=2, beta=True, published_date=20260301)
    write(store, "text", "Otters.", version="2", beta=False, **{"für.wen": ["Käufer", "alle"]})
    write(store, "other", "Otters.", version="2.10", published_date=20260228)
    assert found(index, "otters", **filters) == pages


def test_several_passages_may_come_from_one_page(store, index):
    write(store, "a", "## Food\n\nOtters eat.\n\n## Sleep\n\nOtters float.", title="Otters")
    write(store, "b", "Beavers do not like otters much.")
    passages = index.passages(Query("otters"))
    assert names(passages) == ["a", "a", "b"]
    assert passages[0] == index.search(Query("otters"))[0]


def test_an_index_of_format_1_keeps_its_identity_and_so_its_floors(store, index):
    write(store, "a", "Otters.")
    sync(index, "docs")
    before = index.identity()
    run_sql("ALTER TABLE pages DROP attributes; PRAGMA user_version = 1")(index.database.path)
    assert (found(index, "otters"), index.identity()) == (["a"], before)


def test_a_job_reads_only_what_changed(store, index, monkeypatch):
    kept, changed, moved, gone = (write(store, name, "Otters.") for name in "abcd")
    assert found(index, "otters") == list("abcd")
    document = store.get(moved)
    write(store, "b", "Beaver.")
    store.put(f"{moved}.metadata.json", store.get(f"{moved}.metadata.json").replace(b"guide", b"x"))
    store.delete([gone, f"{gone}.metadata.json"])
    added = write(store, "e", "Otters.")
    read, get, wanted = [], store.get, versions(store, "docs")
    monkeypatch.setattr(store, "get", lambda key: read.append(key) or get(key))

    index.apply("docs", wanted, SyncJob(token=""), "run")

    assert {key for key in read if key.endswith(".md")} == {changed, moved, added}
    assert set(index.applied("docs")) == {kept, changed, moved, added}
    assert found(index, "otters") == ["a", "c", "e"]
    assert found(index, "beaver") == ["b"]
    assert index.search(Query("otters", section="x"))[0].text == document.decode().strip()


def test_a_retired_site_leaves_the_index(store, index):
    write(store, "a", "Otters.")
    write(store, "b", "Otters.", site="blog")
    assert found(index, "otters") == ["a", "b"]
    store.delete(list(store.keys("docs/blog/")))
    assert found(index, "otters") == ["a"]


def test_foreign_files_are_ignored(store, index):
    key = write(store, "a", "Otters.")
    for name in ("README.md", "docs/notes.md", "docs/other.md", "docs/folder.md/x.md", "mine/y.md"):
        store.put(f"docs/{name}", b"# Otters")
    store.put("docs/docs/other.md.metadata.json", b'{"metadataAttributes": {"a": 1}}')
    assert found(index, "otters") == ["a"]
    assert list(index.applied("docs")) == [key]


def test_an_address_that_the_sidecar_cut_comes_back_whole(store, index):
    write(store, "x" * 1500, "Otters.", title="Long")
    assert found(index, "otters") == ["x" * 1500]


def run_sql(sql):
    def damage(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(sql)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:6000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x")),
        lambda path: path.write_bytes(path.read_bytes().replace(b"CREATE", b"CR\xffATE")),
        run_sql("PRAGMA user_version = 99"),
        run_sql("DROP TABLE pages"),
    ],
    ids=["lost", "empty", "foreign", "cut", "overwritten", "garbled", "outdated", "incomplete"],
)
def test_a_broken_database_is_rebuilt_under_a_new_identity(store, index, damage):
    write(store, "a", "Otters.")
    write(store, "b", "Otters.", site="blog")
    sync(index, "docs")
    before = index.identity()
    assert KeywordIndex(store).identity() == before
    damage(index.database.path)
    assert found(index, "otters") == ["a", "b"]
    assert index.identity() != before


def test_an_interrupted_build_is_finished_by_the_next_search(store, index, monkeypatch):
    *_, last = (write(store, name, "Otters.") for name in "abcde")
    get = store.get

    def get_until_last(key):
        if key == last:
            raise KeyboardInterrupt
        return get(key)

    with monkeypatch.context() as patch:
        patch.setattr(keyword, "_PAGES_PER_COMMIT", 3)
        patch.setattr(store, "get", get_until_last)
        with pytest.raises(KeyboardInterrupt):
            found(index, "otters")
    assert len(index.applied("docs")) == 3
    assert found(index, "otters") == list("abcde")


def test_sites_can_be_synced_at_the_same_time(store):
    sites = [f"site-{number}" for number in range(6)]
    for site in sites:
        for number in range(20):
            write(store, f"{site}/{number}", "Otters.", site=site)

    def sync_one(site):
        index = KeywordIndex(store)
        sync(index, site)
        return index.identity(), len(index.applied(site))

    with ThreadPoolExecutor(len(sites)) as pool:
        assert set(pool.map(sync_one, sites)) == {(KeywordIndex(store).identity(), 20)}


def test_searching_where_there_is_no_corpus_creates_nothing(tmp_path):
    with pytest.raises(SettingsError, match="no documents in"):
        KeywordIndex(FolderStore(tmp_path / "typo")).search(Query("otters"))
    assert list(tmp_path.iterdir()) == []


def test_reranking_says_that_it_needs_a_stack(filled):
    with pytest.raises(SettingsError, match="--stack"):
        filled.search(Query("otters", rerank=True))
