"""Hybrid search, through the commands. Only the last tests load a real model."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants, try_to_load_from_cache

from shared.index import vectors
from shared.index.base import Query
from shared.models import embedder
from shared.runtime.local import local_services
from shared.site.embedding import DEFAULT_MODEL
from sitekb.cli import main
from tests.index.pages import address

PAGES = {
    "cars": "# Cars\n\nWash the car on Sundays.\n\n## Fuel\n\nFill the tank with petrol.",
    "dogs": "# Dogs\n\nFeed the dog twice a day.",
    "codes": "# Codes\n\nThe error E4711 means that the printer is empty.",
}
MEANINGS = ["car automobile vehicle", "dog puppy", "petrol gasoline", "error fault"]


class Thesaurus:
    """A model that knows four things, and no language but English."""

    def __init__(self):
        self.embedded = []
        self.dies_after = None

    def knows(self, text):
        return text.isascii()

    def embed_query(self, text):
        words = set(re.findall(r"\w+", text.lower()))
        vector = np.array([bool(words & set(each.split())) for each in MEANINGS] + [0.01], "f4")
        return vector / np.linalg.norm(vector)

    def embed_passage(self, text):
        if len(self.embedded) == self.dies_after:
            raise KeyboardInterrupt
        self.embedded.append(text)
        return self.embed_query(text)


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    Path("sites.toml").write_text('search = "hybrid"')

    def run(*arguments):
        status, (out, run.err) = main([*arguments, "--json"]), capsys.readouterr()
        return status, json.loads(out or "null")

    def ingest(pages):
        rows = [{"url": address(name), "markdown": text} for name, text in pages.items()]
        Path("crawl.json").write_text(json.dumps(rows))
        return run("ingest", "crawl.json", "--site", "zoo")[0]

    def found(*arguments):
        return [hit["source_url"].removeprefix(address("")) for hit in run("search", *arguments)[1]]

    run.ingest, run.found = ingest, found
    return run


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(embedder.Embedder, "model", Thesaurus())
    return embedder.Embedder.model


def count_vectors():
    with closing(sqlite3.connect("sitekb-data/state/vectors.sqlite")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_it_finds_by_meaning_and_by_word(sitekb, model):
    assert sitekb.ingest(PAGES) == 0
    assert sitekb.found("puppy")[0] == "dogs"
    assert sitekb.found("E4711")[0] == "codes"
    assert sitekb("search", "gasoline")[1][0]["text"].startswith("## Fuel")
    assert sitekb.found("puppy", "--where", "title=Cars") == ["cars"]
    assert sitekb.err == ""


def test_the_best_passage_scores_what_its_page_does(sitekb, model):
    sitekb.ingest(PAGES)
    index, query = (
        local_services(Path("sitekb-data"), Path("sites.toml")).index,
        Query("wash petrol"),
    )
    passages = index.passages(query)
    assert [hit.title for hit in passages[:2]] == ["Cars", "Cars"]
    assert passages[0] == index.search(query)[0]


def test_only_new_text_is_embedded_and_an_open_index_follows(sitekb, model):
    sitekb.ingest(PAGES)
    index = local_services(Path("sitekb-data"), Path("sites.toml")).index
    assert index.search(Query("gasoline"))[0].score > 0.1
    model.embedded.clear()
    sitekb.ingest(PAGES | {"cars": PAGES["cars"].replace("petrol", "diesel")})
    assert model.embedded == ["Cars. Fuel\n## Fuel\n\nFill the tank with diesel."]
    assert count_vectors() == 4
    assert index.search(Query("gasoline"))[0].score < 0.1


def test_an_open_index_takes_up_its_first_vectors(sitekb, model):
    warnings = []
    index = local_services(Path("sitekb-data"), Path("sites.toml"), warn=warnings.append).index
    Path("sites.toml").write_text("")
    sitekb.ingest(PAGES)
    assert index.search(Query("puppy")) == []
    Path("sites.toml").write_text('search = "hybrid"')
    sitekb("sync")
    assert index.search(Query("puppy"))[0].title == "Dogs"
    assert warnings == ["Search is by keyword, until `sitekb sync` has embedded the pages."]


def test_a_job_shows_progress_and_resumes_after_a_kill(sitekb, model, monkeypatch):
    monkeypatch.setattr(vectors, "SLICE_SECONDS", 0)
    model.dies_after = 3
    assert sitekb.ingest(PAGES) != 0
    assert "Embedding pages: 1 of 3" in sitekb.err
    assert sitekb.found("printer")[0] == "codes"
    assert "sitekb sync" in sitekb.err
    model.dies_after = None
    assert sitekb("sync")[0] == 0
    assert len(model.embedded) == len(set(model.embedded)) == 4


def test_a_language_that_the_model_does_not_know_ranks_as_by_keyword(sitekb, model):
    sitekb.ingest(PAGES | {"wagen": "# Wägen\n\nDer Wagen (car) braucht Benzin, Benzin, Benzin."})
    questions = ["Wägen car", "Benzin car"]
    hybrid = [sitekb("search", question) for question in questions]
    Path("sites.toml").unlink()
    assert hybrid == [sitekb("search", question) for question in questions]
    assert len(model.embedded) == 4


def test_a_page_without_vectors_keeps_the_place_that_keywords_give_it(sitekb, model):
    pages = {
        "a": "# Wash\n\nWash the car, and wash it again.",
        "wagen": "# Wägen\n\nDer Wagen braucht ein car wash, aber nur am Sonntag.",
        "b": "# Vehicles\n\nAn automobile needs no more than a wash in each week of the year.",
    }
    sitekb.ingest(pages)
    hits = sitekb("search", "car wash")[1]
    assert [hit["title"] for hit in hits] == ["Wash", "Wägen", "Vehicles"]
    assert hits[0]["score"] >= hits[1]["score"] >= hits[2]["score"]


def test_an_identifier_is_ranked_by_keyword_alone(sitekb, model):
    sitekb.ingest(PAGES | {"api": "# Options\n\nCall `car_wash` or `carWash` first."})
    names = ["car_wash", "car.wash", "--car", "carWash", "car::wash"]
    hybrid, keyword = (
        local_services(Path("sitekb-data"), config).index for config in (Path("sites.toml"), None)
    )
    for query in map(Query, names):
        assert hybrid.search(query) == keyword.search(query) != []


def test_vectors_that_cannot_be_read_leave_search_by_keyword(sitekb, model):
    sitekb.ingest(PAGES)
    file = Path("sitekb-data/state/vectors.sqlite")
    file.unlink()
    file.mkdir()
    assert sitekb.found("dog") == ["dogs"]
    assert "vectors cannot be read" in sitekb.err


@pytest.mark.parametrize("settings", ['search = "hybrid"', ""])
def test_a_forgotten_page_takes_its_vectors_with_it_whatever_the_setting(sitekb, model, settings):
    sitekb.ingest(PAGES)
    vector = model.embed_query("dog").astype(vectors.NUMBER_TYPE).tobytes()
    file = Path("sitekb-data/state/vectors.sqlite")
    assert vector in file.read_bytes()
    Path("sites.toml").write_text(settings)
    assert sitekb("forget", address("dogs"))[0] == 0
    assert vector not in file.read_bytes()
    assert count_vectors() == 3
    sitekb.ingest(PAGES | {"new": "# New\n\nA page about nothing else."})
    assert sitekb("status")[1]["sites"][0]["sync_owed"] is False


def test_a_damaged_keyword_index_costs_no_vector(sitekb, model):
    sitekb.ingest(PAGES)
    with closing(sqlite3.connect("sitekb-data/state/index.sqlite")) as db:
        db.execute("ALTER TABLE pages DROP stamp")
    assert (sitekb.found("puppy")[0], count_vectors()) == ("dogs", 4)


def test_another_model_embeds_again_and_has_its_own_floor(sitekb, model):
    sitekb.ingest(PAGES)
    before = local_services(Path("sitekb-data"), Path("sites.toml")).index.identity()
    Path("sites.toml").write_text('search = "hybrid"\n[embedding]\npooling = "cls"')
    assert sitekb("sync")[0] == 0
    assert (len(model.embedded), count_vectors()) == (8, 4)
    assert local_services(Path("sitekb-data"), Path("sites.toml")).index.identity() != before


@pytest.mark.parametrize(
    ("lacking", "advice"),
    [
        (None, "pip install '.[hybrid]'"),
        ("./absent", "correct `model` or `file`"),
        (f"nobody/nothing@{'0' * 40}", "could not be downloaded"),
    ],
)
def test_without_the_extra_or_the_model_nothing_is_lost(sitekb, monkeypatch, lacking, advice):
    if lacking:
        Path("sites.toml").write_text(f'search = "hybrid"\n[embedding]\nmodel = "{lacking}"')
    else:
        monkeypatch.setattr(embedder, "find_spec", lambda name: None)
    assert sitekb.ingest(PAGES) == 1
    assert advice in sitekb.err
    assert sitekb.found("dog") == ["dogs"]
    assert advice in sitekb.err


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('model = "owner/name"', "OWNER/NAME@COMMIT"),
        ('model = "~models/small"', "must be a folder"),
        ('modle = "./x"', "did you mean model"),
    ],
)
def test_a_mistake_in_the_model_is_named(sitekb, setting, cause):
    Path("sites.toml").write_text(f'search = "hybrid"\n[embedding]\n{setting}')
    assert sitekb("status")[0] == 2
    assert cause in sitekb.err


@pytest.fixture
def model_folder():
    repository, commit = DEFAULT_MODEL.split("@")
    if not (cached := try_to_load_from_cache(repository, "tokenizer.json", revision=commit)):
        pytest.skip("the model has not been downloaded, as .ci/run does")
    return Path(cached).parent


@pytest.mark.slow
def test_neither_code_nor_english_names_make_a_page_english(sitekb, model_folder):
    code = "```\n" + "print('open the file and read each line')\n" * 20 + "```"
    pages = {
        "ja": "# 設定\n\nこの server module は user の request を受け付けて、記録を残します。",
        "hi": "# सेटिंग\n\nयह server module हर user के request को स्वीकार करता है और जवाब भेजता है।",
        "fr": f"# Lecture\n\nOuvrez le fichier, puis affichez chaque ligne.\n\n{code}",
        "en": "# Running\n\nType these commands.\n\n```\n" + "kubectl rllib venv\n" * 20 + "```",
    }
    assert sitekb.ingest(pages) == 0
    assert count_vectors() == 1
    assert sitekb.found("What should I enter?") == ["en"]


@pytest.mark.slow
def test_a_model_that_loads_and_cannot_embed_is_named(sitekb, model_folder):
    tokenizer = json.loads((model_folder / "tokenizer.json").read_text())
    tokenizer["post_processor"]["special_tokens"]["[CLS]"]["ids"] = [99_999]  # of another model
    Path("tokenizer.json").write_text(json.dumps(tokenizer))
    Path("onnx").symlink_to(model_folder / "onnx")
    Path("sites.toml").write_text('search = "hybrid"\n[embedding]\nmodel = "."')
    assert sitekb.ingest(PAGES) == 1
    assert "cannot be used" in sitekb.err
    assert sitekb.found("dog") == ["dogs"]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["hub", "folder"])
def test_the_default_model_knows_what_a_question_means(sitekb, model_folder, source):
    if source == "folder":
        settings = f'search = "hybrid"\n[embedding]\nmodel = "{model_folder}"'
        Path("sites.toml").write_text(settings)
    assert (
        sitekb.ingest(PAGES | {"hunde": "# Hunde\n\nFüttern Sie Ihren Hund zweimal täglich."}) == 0
    )
    assert count_vectors() == 4
    assert sitekb.found("How often should my puppy eat?")[0] == "dogs"
    assert sitekb.found("Wie oft füttern?") == ["hunde"]
    assert sitekb.found("E4711 \udcff")[0] == "codes"
