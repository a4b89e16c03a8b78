"""`search`, `ask`, `eval` and `mcp`, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from shared.store.folder import FolderStore
from sitekb.cli import main
from tests.index.pages import address, write
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.website import Website, html

ROOT = Path(__file__).parents[2]
TOKEN = "stand-in-token"
OTTERS = html("Otters", "They live in rivers.", "Otters eat fish, says the --diet option.")
PAGES = {
    "guide/otters": OTTERS,
    "guide/otters/": OTTERS,
    "guide/beavers": html("Beavers", "Beavers build dams in rivers."),
    "api/long": html("Long", *(f"Sentence {number} of a long page." for number in range(1000))),
}
GOLDEN = [
    {"question": "What do otters eat?", "expect": [address("guide/otters/?utm_source=x#food")]},
    {"question": "Who builds dams?", "expect": ["http://www.example.com/guide/beavers"]},
    {"question": "Which rivers cross Peru or Chile?", "expect": []},
]


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. Return its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("golden.json").write_text(json.dumps(GOLDEN))

    def run(*arguments):
        status, (out, err) = main(arguments), capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments else out, err

    return run


@pytest.fixture
def corpus(sitekb):
    rows = [{"url": address(name), "page_html": page} for name, page in PAGES.items()]
    Path("crawl.json").write_text(json.dumps(rows))
    assert sitekb("ingest", "crawl.json", "--site", "zoo")[0] == 0
    return FolderStore(Path("sitekb-data").resolve())


@pytest.fixture
def stack(session, bucket, bedrock, knowledge_base):
    secrets = session.client("secretsmanager")
    arn = secrets.create_secret(Name="token", SecretString=TOKEN)["ARN"]
    outputs = {
        "BucketName": bucket.bucket,
        "StateMachineArn": "unused",
        "KnowledgeBaseId": bedrock.knowledge_base_id,
        "DataSourceId": bedrock.data_source_id,
        "SecretArn": arn,
        "UnlockerZone": "unlocker",
        "SerpZone": "serp",
    }
    template = {"Resources": {}, "Outputs": {k: {"Value": v} for k, v in outputs.items()}}
    stacks = session.client("cloudformation")
    stacks.create_stack(StackName="kb", TemplateBody=json.dumps(template))
    write(bucket, "otters", "What do otters eat? Fish.", title="Otters")
    bedrock.polls = 0
    knowledge_base.job(knowledge_base.start_job("docs", "run-1"))
    yield "--stack", "kb"
    stacks.delete_stack(StackName="kb")
    secrets.delete_secret(SecretId=arn, ForceDeleteWithoutRecovery=True)


@pytest.fixture
def web(monkeypatch):
    pages = {"/peru": html("Peru", "The Amazon is one of the rivers that cross Peru.")}
    with Website(pages) as site, BrightDataStandIn(TOKEN) as bright_data:
        bright_data.search_results = [f"{site.url}/peru"]
        for name, value in bright_data.environ.items():
            monkeypatch.setenv(name, value)
        yield bright_data


def titles(hits):
    return [hit["title"] for hit in hits]


def test_search_prints_hits_and_applies_its_options(sitekb, corpus):
    def found(*arguments):
        status, hits, _ = sitekb("search", *arguments, "--json")
        assert status == 0
        return hits

    (hit,) = found("What do otters eat?")
    assert hit["source_url"].startswith(address("guide/otters"))
    assert (hit["title"], hit["site"], hit["live"]) == ("Otters", "zoo", False)
    assert "eat fish" in hit["text"]
    assert 0 < hit["score"] < 1
    assert titles(found("--diet")) == ["Otters"]
    assert len(found("rivers", "--site", "zoo", "--changed-since", "2001-02-03")) == 2
    assert len(found("rivers", "--limit", "1")) == 1
    assert titles(found("rivers sentence", "--section", "api")) == ["Long"]
    assert found("rivers", "--changed-since", "29990101") == found("") == []


def test_the_terminal_shows_the_matching_paragraph_as_plain_text(sitekb):
    body = "First.\n\nOtters [bold]\x1b[2J eat [fish](https://example.com/fish)."
    write(FolderStore(Path("sitekb-data")), "a", body, title="A\x1b]0;x\x07\nB")
    _, out, _ = sitekb("search", "otters")
    title, url, excerpt = out.strip().splitlines()
    assert title.startswith("1. A\ufffd]0;x\ufffd B (0.")
    assert url.strip() == address("a")
    assert excerpt.strip() == "Otters [bold]\ufffd[2J eat fish."


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "x", "--data", "typo"], "no documents in typo"),
        (["search", "x", "--site", "zo"], "no site 'zo'; it has zoo"),
        (["search", "x", "--rerank"], "needs --stack"),
        (["ask", "x"], "Set SITEKB_MODEL"),
        (["search", "x", "--where", "version"], "KEY=VALUE"),
        (["search", "x", "--where", 'a"b=1'], "KEY=VALUE"),
        (["eval", "absent.json"], "Cannot read absent.json"),
        (["eval", "golden.json", "--data", "typo"], "no documents in typo"),
    ],
)
def test_a_mistake_gets_one_sentence(sitekb, corpus, arguments, cause):
    status, out, err = sitekb(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not Path("typo").exists()


def test_eval_compares_pages_not_spellings(sitekb, corpus):
    status, result, _ = sitekb("eval", "golden.json", "--k", "1", "--min-hit-rate", "1", "--json")
    assert (status, result["hit_rate"], result["mrr"], result["misses"]) == (0, 1, 1, [])
    band = result["band"]
    assert 0 < band["highest_unanswerable"] < result["floor"] < band["lowest_answered"]


def test_eval_under_its_minimum_fails_shows_the_miss_and_stores_no_floor(sitekb, corpus):
    miss = {"question": "Where are the dams?", "expect": [address("guide/rivers")]}
    Path("golden.json").write_text(json.dumps([*GOLDEN, miss]))
    status, out, err = sitekb("eval", "golden.json", "--min-hit-rate", "0.7")
    assert status == 1
    assert f"{address('guide/rivers')} (not in the corpus)" in out
    assert address("guide/beavers") in out
    assert "hit@5 0.667 (2 of 3)" in out
    assert "under the minimum of 0.7" in err
    assert list(corpus.keys("state/floors/")) == []
    status, result, _ = sitekb("eval", "golden.json", "--min-hit-rate", "0.7", "--json")
    assert (status, titles(result["misses"][0]["got"])) == (1, ["Beavers"])


def test_a_question_leaves_only_with_the_flag_and_under_a_stored_floor(sitekb, corpus, web):
    outside = GOLDEN[2]["question"]
    assert "no floor yet" in sitekb("search", outside, "--live")[2]
    sitekb("eval", "golden.json")
    sitekb("search", outside)
    sitekb("search", GOLDEN[0]["question"], "--live")
    assert web.calls == []

    _, hits, _ = sitekb("search", outside, "--live", "--json")
    assert (hits[0]["source_url"], hits[0]["live"]) == (web.search_results[0], True)
    assert [hit["live"] for hit in hits[1:]] == [False, False]
    assert sitekb("search", outside, "--live")[1].startswith("1. [live web] Peru")


def test_ask_cites_pages_by_their_address(sitekb, stack, bedrock):
    bedrock.answer = "Fish [1], and cake [4].\x1b[2J"
    status, out, _ = sitekb("ask", "What do otters eat?", *stack, "--model", "other.model")
    assert status == 0
    assert out == f"Fish [1], and cake.\ufffd[2J\n\n[1] Otters\n    {address('otters')}\n"
    assert bedrock.requests("Converse")[0]["modelId"] == "other.model"


def test_a_local_corpus_answers_through_either_kind_of_model(sitekb, corpus, chat, bedrock):
    chat.answer = bedrock.answer = "Fish [1]."
    _, answer, _ = sitekb("ask", "What do otters eat?", "--json")
    assert (answer["answer"], answer["ending"]) == ("Fish [1].", "complete")
    assert [cited["source_url"] for cited in answer["citations"]] == [address("guide/otters")]
    assert "--diet" in chat.requests[0]["messages"][1]["content"]

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SITEKB_MODEL_URL")
        assert sitekb("ask", "What do otters eat?", "--json")[1] == answer
    assert bedrock.requests("Converse")[0]["modelId"] == chat.model


def test_a_stack_answers_through_a_model_of_your_own(sitekb, stack, chat, bedrock):
    assert sitekb("ask", "What do otters eat?", *stack)[1].startswith(chat.answer)
    assert not bedrock.requests("Converse")


@pytest.mark.parametrize(
    ("reason", "note"), [("length", "was cut off"), ("content_filter", "refused to answer")]
)
def test_ask_says_when_a_reply_is_not_whole(sitekb, corpus, chat, reason, note):
    chat.finish_reason = reason
    assert note in sitekb("ask", "What do otters eat?")[1]


def test_under_the_floor_the_site_has_no_answer(sitekb, corpus, chat):
    _, result, _ = sitekb("eval", "golden.json", "--json")
    assert result["floor_errors"] == {"unanswerable_let_through": 0, "answered_turned_away": 0}
    for arguments, cause in [
        ([GOLDEN[2]["question"]], "under the floor of"),
        ([GOLDEN[0]["question"], "--where", "langauge=en"], "Only pages with langauge=en"),
    ]:
        _, out, err = sitekb("ask", *arguments)
        assert "has no answer" in out
        assert cause in err
    assert chat.requests == []


def test_a_local_model_gets_no_more_than_it_can_read_unless_asked(sitekb, corpus, chat):
    sitekb("ask", "sentence of a long page")
    sitekb("ask", "sentence of a long page", "--limit", "8")
    by_default, asked = (len(request["messages"][1]["content"]) for request in chat.requests)
    assert by_default < 11_000 < asked


def test_a_local_model_gets_fewer_characters_of_japanese(sitekb, chat):
    page = html("川", *(f"{number}: {'カワウソは川に住んでいます。' * 20}" for number in range(60)))
    Path("crawl.json").write_text(json.dumps([{"url": address("ja"), "page_html": page}]))
    sitekb("ingest", "crawl.json", "--site", "zoo")
    sitekb("ask", "カワウソ")
    assert len(chat.requests[0]["messages"][1]["content"]) < 4096


def test_ask_labels_an_answer_from_the_live_web(sitekb, stack, web):
    golden = [{"question": "What do otters eat?", "expect": [address("otters")]}, GOLDEN[2]]
    Path("golden.json").write_text(json.dumps(golden))
    assert sitekb("eval", "golden.json", *stack, "--json")[1]["hit_rate"] == 1
    _, answer, _ = sitekb("ask", GOLDEN[2]["question"], *stack, "--live", "--json")
    assert answer["live"]
    assert answer["citations"] == [
        {"number": 1, "source_url": web.search_results[0], "title": "Peru", "live": True}
    ]


def test_a_throttled_search_is_a_sentence(sitekb, stack, bedrock):
    bedrock.errors["Retrieve"] = ["ThrottlingException"]
    status, _, err = sitekb("search", "otters", *stack)
    assert (status, err.count("\n")) == (1, 1)
    assert "ThrottlingException" in err


def test_an_mcp_client_searches_and_reads(corpus):
    command = ["-m", "sitekb", "mcp", "--data", str(corpus.root)]
    server = StdioServerParameters(command=sys.executable, args=command, cwd=ROOT)

    async def converse():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
                "search": True,
                "list_sites": True,
                "read_page": True,
            }
            (site,) = (await client.call_tool("list_sites")).structured_content["result"]
            assert (site["site"], site["values"]["section"]) == ("zoo", {"guide": 2, "api": 1})
            found = await client.call_tool(
                "search",
                {
                    "query": "sentence rivers",
                    "changed_since": "2001-02-03",
                    "where": {"section": ["api", "x"]},
                },
            )
            (hit,) = found.structured_content["result"]
            parts, offset = [], 0
            while offset is not None:
                page = await client.call_tool(
                    "read_page", {"url": hit["source_url"] + "#top", "offset": offset}
                )
                parts.append(page.structured_content["text"])
                offset = page.structured_content["next_offset"]
            absent = await client.call_tool("read_page", {"url": address("absent")})
            return parts, absent

    parts, absent = anyio.run(converse)
    (key,) = (key for key in corpus.keys("docs/") if "long" in key and key.endswith(".md"))
    assert (len(parts), "".join(parts)) == (2, corpus.get(key).decode())
    assert absent.is_error
    assert "no page at" in absent.content[0].text


def test_mcp_without_its_sdk_says_what_to_install(sitekb, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    status, _, err = sitekb("mcp")
    assert status == 2
    assert "pip install '.[mcp]'" in err


def test_a_local_search_loads_no_network_library(corpus):
    script = (
        "import sys; from sitekb.cli import main;"
        f"assert main(['search', 'otters', '--data', {str(corpus.root)!r}]) == 0;"
        "assert not {'boto3', 'requests', 'mcp'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
