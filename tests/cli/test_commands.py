"""The command line's promises: JSON on stdout, exit statuses, and one sentence for a mistake."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from sitekb.cli import main
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.corpus import error, ndjson, page, pages
from tests.standins.website import Website, html

ROOT = Path(__file__).parents[2]
COUNTS = {"fetched", "added", "changed", "unchanged", "removed", "duplicates", "rejected", "failed"}


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return (
            status,
            json.loads(out) if "--json" in arguments or "invoke" in arguments else out,
            err,
        )

    return call


@pytest.fixture
def ingest(sitekb):
    def call(records, *options):
        Path("crawl.jsonl").write_bytes(ndjson(records))
        return sitekb("ingest", "crawl.jsonl", "--site", "shop", "--json", *options)

    return call


def test_a_site_is_crawled_by_address_then_by_name_and_searched(sitekb):
    with Website({"/docs/": html("Docs", links=["a"]), "/docs/a": html("Descaling")}) as web:
        status, report, _ = sitekb("run", f"{web.url}/docs/", "--rate", 500, "--json")
        assert (status, report["added"]) == (0, 2)
        assert report.keys() >= COUNTS | {"run_id", "status"}
        assert sitekb("run", report["site"], "--rate", 500, "--json")[1]["unchanged"] == 2
        assert sitekb("search", "descaling", "--json")[1][0]["source_url"] == f"{web.url}/docs/a"


def test_without_an_address_the_configured_sites_that_are_due_run(sitekb):
    with Website({"/a/": html("A"), "/b/": html("B")}) as web:
        site = '[sites.{0}]\nseeds = ["{1}/{0}/"]\nrate = 500\n'
        Path("sites.toml").write_text(
            f'{site.format("a", web.url)}every = "1d"\n{site.format("b", web.url)}'
        )
        ran = [[report["site"] for report in sitekb("run", "--json")[1]] for _ in range(2)]
        assert ran == [["a", "b"], ["b"]]
        assert sitekb("run", f"{web.url}/a", "--json")[1]["site"] == "a"
        sitekb("pause", "b")
        assert sitekb("run", "--json")[1] == []
        sitekb("resume", "b")
        assert sitekb("run", "b")[0] == 0


def test_one_site_without_its_token_does_not_stop_the_others_and_shows_in_status(sitekb):
    with Website({"/b/": html("B")}) as web:
        paid = f'[sites.a]\nseeds = ["{web.url}/a/"]\nfetcher = "crawl-api"\n'
        Path("sites.toml").write_text(f'{paid}[sites.b]\nseeds = ["{web.url}/b/"]\nrate = 500\n')
        status, reports, _ = sitekb("run", "--json")
    assert (status, [report["status"] for report in reports]) == (1, ["failed", "ok"])
    assert "BRIGHTDATA_TOKEN" in sitekb("status")[1]


def test_a_long_section_can_be_searched(sitekb, ingest):
    ingest([page(f"/{'x' * 50}/a", "Otters."), page("/b", "Otters too.")])
    assert len(sitekb("search", "otters", "--section", "x" * 50, "--json")[1]) == 1


def test_a_held_run_exits_3_and_names_the_command_that_approves_it(sitekb, ingest):
    ingest(pages(10), "--data", "kb")
    ingest(pages(2), "--data", "kb")
    status, report, err = ingest(pages(2), "--data", "kb")
    assert (status, report["status"]) == (3, "held")
    assert "sitekb approve shop --data kb" in err
    assert sitekb("approve", "shop", "--data", "kb", "--json")[1]["removed"] == 8


def test_a_dry_run_prints_its_plan_with_reasons(ingest):
    ingest(pages(3))
    records = [page("/p0", "Edited."), error("/p1", "dead_page"), page("/p2"), page("/new")]
    ingest([page("/p0"), *records[1:3]])
    _, report, err = ingest(records, "--dry-run")
    assert [change["action"] for change in report["plan"]] == ["add", "change", "remove"]
    assert "remove https://example.com/p1 (The page is gone: It went wrong (dead_page))" in err


def test_crawled_text_cannot_act_on_the_terminal(ingest):
    _, _, err = ingest([error("/a", "timeout") | {"error": "\x1b]0;owned\x07\x9b2J\r"}])
    assert "owned" in err
    assert err.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("run ftp://example.com", 2, "not a web address"),
        ("run nosuchsite", 2, "no site named nosuchsite"),
        ("run 127.0.0.1 --max-pages 0", 2, "max_pages"),
        ("run 127.0.0.1 --site ../up", 2, "name"),
        ("run 127.0.0.1 --fetcher crawl-api", 2, "BRIGHTDATA_TOKEN"),
        ("run 127.0.0.1 --config absent.toml", 2, "absent.toml"),
        ("run 127.0.0.1 --data page.html", 2, "is a file"),
        ("run 127.0.0.1 --data here --stack there", 2, "not both"),
        ("ingest absent.jsonl --site a", 2, "does not exist"),
        ("ingest page.html --site a", 2, "HTML"),
        ("rollback nosuchsite", 2, "no site named"),
        ("sync", 2, "no site yet"),
    ],
)
def test_a_mistake_gets_one_sentence_and_changes_nothing(sitekb, arguments, status, cause):
    Path("page.html").write_text(html("A page"))
    got, _, err = sitekb(*arguments.split())
    assert (got, cause in err, err.count("\n")) == (status, True, 1), err
    assert not Path("sitekb-data/docs").exists()


def test_a_wrong_token_is_named_and_not_repeated(sitekb, monkeypatch):
    with Website({"/": html("Home")}) as web, BrightDataStandIn() as vendor:
        monkeypatch.setenv("BRIGHTDATA_API_URL", vendor.url)
        monkeypatch.setenv("BRIGHTDATA_TOKEN", "not-the-right-one")
        status, report, err = sitekb("run", web.url, "--fetcher", "crawl-api", "--json")
    assert (status, "token" in report["error"]) == (1, True)
    assert "not-the-right-one" not in err


def test_retiring_needs_confirmation(sitekb, ingest):
    ingest(pages(2))
    assert sitekb("retire", "shop")[0] == 2
    assert sitekb("retire", "shop", "--yes", "--json")[1]["removed"] == 2


@pytest.mark.parametrize(
    ("function", "result", "documents"),
    [
        ("normalize", '"rows": 1', 1),
        ("crawl", '"next": "reconcile"', 0),
        ("reconcile", '"status": "ok"', 3),
        ("dispatch", '"started": []', 0),
    ],
)
def test_every_sample_event_runs_its_real_handler(sitekb, function, result, documents):
    status, printed, _ = sitekb("invoke", function, ROOT / f"events/{function}.json")
    assert (status, result in json.dumps(printed)) == (0, True)
    assert len(list(Path().glob("sitekb-data/docs/example/*.md"))) == documents


def test_the_normalizer_ignores_a_test_event_and_decodes_keys(sitekb):
    Path("test.json").write_text('{"Event": "s3:TestEvent"}')
    assert sitekb("invoke", "normalize", "test.json")[1] == {"files": []}
    Path("sitekb-data/landing/shop").mkdir(parents=True)
    Path("sitekb-data/landing/shop/a b+c.jsonl").write_bytes(ndjson(pages(2)))
    event = {"Records": [{"s3": {"object": {"key": "landing/shop/a+b%2Bc.jsonl"}}}]}
    Path("put.json").write_text(json.dumps(event))
    assert sitekb("invoke", "NormalizeFunction", "put.json")[1]["files"][0]["rows"] == 2


def test_ingest_imports_nothing_that_it_does_not_use(tmp_path):
    (tmp_path / "crawl.jsonl").write_bytes(ndjson(pages(1)))
    script = "import sys, sitekb.cli as c; c.main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "ingest", "crawl.jsonl", "--site", "a"]
    out = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "1 added" in out
    assert not {"boto3", "requests", "aws_lambda_powertools", "rich"} & set(out.split())
    assert [name for name in out.split() if ".commands." in name] == ["sitekb.commands.run"]


def test_the_demo_ends_with_the_edited_text():
    out = subprocess.check_output([sys.executable, "-m", "demo"], cwd=ROOT, text=True)
    assert "1 removed" in out
    assert "five years" in out
