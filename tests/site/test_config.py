import json
from datetime import timedelta
from pathlib import Path

import pytest

from shared.errors import SettingsError
from shared.runtime.local import read_config
from shared.site.config import check_site_name, load_golden, with_options
from shared.site.settings import Config, Question, Site

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "sites.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_config(path)

    return load


def test_the_example_loads_and_survives_being_stored():
    config = read_config(ROOT / "sites.example.toml")

    assert config.sites["docs"] == Site(name="docs", seeds=("https://example.com/docs/",))
    assert config.sites["help.example.org"].metadata["audience"] == ("customers", "support")
    assert Config.model_validate_json(config.model_dump_json()) == config


@pytest.mark.parametrize("file", ["sites.example.toml", "docs/settings.md"])
def test_every_setting_is_described(file):
    text = (ROOT / file).read_text()

    assert [key for key in [*Site.model_fields, *Config.model_fields] if key not in text] == []


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('seeds = " Example.com/docs "', ("https://example.com/docs",)),
        ('seeds = ["e.com", "https://e.com/"]', ("https://e.com/",)),
        ("exclude = '/old/'", ("/old/",)),
        ('every = "12h"', timedelta(hours=12)),
        ('every = "2 Weeks"', timedelta(days=14)),
        ('every = "weekly"', timedelta(days=7)),
        ('country = "de"', "DE"),
        ('country = "uk"', "GB"),
        ("rate = 0.5", 0.5),
        ("metadata = { v = 2, beta = true, f = 1.5 }", {"v": 2, "beta": True, "f": 1.5}),
    ],
)
def test_settings_are_read_as_people_type_them(load, line, value):
    site = load(f"\ufeff[sites.a]\r\n{line}\r\n").sites["a"]

    assert getattr(site, line.split()[0]) == value
    assert Site.model_validate_json(site.model_dump_json()) == site


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("max_page = 5", "did you mean max_pages"),
        ("Max-Pages = 5", "did you mean max_pages"),
        ('url = "e.com"', "did you mean seeds"),
        ("monthly_budget_usd = 5", "top of the file"),
        ('name = "b"', "named by its table"),
        ("max_pages = 0", "greater than or equal to 1, not 0"),
        ("max_pages = true", "a number"),
        ('max_pages = "many"', "integer, not 'many'"),
        ("depth = -1", "not -1"),
        ("rate = inf", "finite"),
        ("max_removal_share = nan", "not nan"),
        ("max_removal_share = 20", "less than or equal to 1"),
        ('scope = "domain"', "'path', 'host' or 'subdomains'"),
        ('seeds = ["ftp://e.com"]', "not a web address"),
        ("seeds = 5", "a list"),
        ("include = ['(']", "not a regular expression"),
        ("drop_selectors = ['a[']", "not a CSS selector"),
        ('drop_params = "a, b"', "one parameter"),
        ("every = 7", '"7d"'),
        ('every = "1m"', '"7d"'),
        ('every = "0h"', "an hour"),
        ('country = "Germany"', "two-letter"),
        ('user_agent_suffix = "a\\r\\nCookie: b"', "header"),
        ('metadata = { title = "x" }', "own attributes"),
        ('metadata = { x-amz-bedrock-kb = "x" }', "reserves"),
        ('metadata = { _id = "x" }', "reserves"),
        ('metadata = { a = "" }', "empty"),
        ("metadata = { a = [] }", "empty"),
        ("metadata = { a = nan }", "a number"),
        ("metadata = { a = 2026-01-01 }", "in quotes"),
        (f'metadata = {{ a = "{"語" * 100}" }}', "308 bytes"),
        ('golden = "absent.json"', "No such file"),
        ("golden = 5", "name of a JSON file"),
    ],
)
def test_a_mistake_is_reported_with_its_key(load, line, said):
    with pytest.raises(SettingsError) as caught:
        load(f"[sites.a]\n{line}\n")

    assert f"sites.toml: sites.a.{line.split()[0]}: " in str(caught.value)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[site.a]", "did you mean sites"),
        ("[docs]\nseeds = 'e.com'", "[sites.docs]"),
        ("seeds = 'e.com'", "under [sites.NAME]"),
        ("[sites]\nseeds = 'e.com'", "under [sites.NAME]"),
        ("[[sites]]\nname = 'a'", "as [sites.NAME]"),
        ("[sites.example.com]\nseeds = 'e.com'", '[sites."example.com"]'),
        ('[sites."My Docs"]', "cannot name a site"),
        ("monthly_budget_usd = -1", "monthly_budget_usd: "),
        ('[sites.a]\nexclude = ["\\.pdf"]', "single quotes"),
        ("[sites.a]\n[sites.a]", "line 2"),
        ("[sites.a]".encode("utf-16"), "UTF-8"),
        (
            "[sites.all]\nseeds = 'e.com'\n[sites.blog]\nseeds = 'e.com/blog/'",
            "sites.all.seeds and sites.blog.seeds overlap",
        ),
    ],
)
def test_a_mistake_in_the_files_shape_is_explained(load, text, said):
    with pytest.raises(SettingsError) as caught:
        load(text)

    assert said in str(caught.value)


def test_sites_that_share_a_host_but_no_pages_do_not_overlap(load):
    config = load(
        "[sites.rest]\nseeds = 'e.com'\nexclude = '/blog/'\n"
        "[sites.blog]\nseeds = 'e.com/blog/'\n[sites.ingested]"
    )

    assert list(config.sites) == ["rest", "blog", "ingested"]


def test_a_golden_set_is_read_from_beside_the_file(load, tmp_path):
    entries = [{"question": "A?", "expect": "e.com/a", "id": 1}, {"question": "B?", "expect": []}]
    (tmp_path / "golden.json").write_text(json.dumps(entries), "utf-8-sig")

    assert load("[sites.a]\ngolden = 'golden.json'").sites["a"].golden == (
        Question(question="A?", expect=("https://e.com/a",)),
        Question(question="B?", expect=()),
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[", "not valid JSON"),
        ("[]", "one or more"),
        ('{"question": "A?", "expect": []}', "a list"),
        ('[{"question": "A?", "expected": []}]', "entry 1: expect: .*is expected misspelt"),
        ('[{"question": " ", "expect": []}]', "question: it is empty"),
        ('[{"question": "A?", "expect": ["/docs/a"]}]', "not a web address"),
    ],
)
def test_a_mistake_in_a_golden_set_is_explained(tmp_path, text, said):
    (tmp_path / "golden.json").write_text(text)

    with pytest.raises(SettingsError, match=said):
        load_golden(tmp_path / "golden.json")


def test_options_replace_settings_and_are_checked():
    site = Site(name="a", rate=1, max_pages=9, every="7d")

    assert with_options(site, rate=2, max_pages=None) == site.model_copy(update={"rate": 2})
    with pytest.raises(SettingsError, match="rate: it must be greater than 0"):
        with_options(site, rate=0)


@pytest.mark.parametrize("name", ["", "..", "a/b", "Docs", "a\n", "x" * 41])
def test_a_name_that_is_unsafe_in_a_key_is_refused(name):
    assert check_site_name("example.com_docs") == "example.com_docs"
    with pytest.raises(SettingsError, match="cannot name a site"):
        check_site_name(name)
