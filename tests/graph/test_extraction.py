"""The graph follows the site, through the commands."""

import gzip
import json
import shutil
import threading
from pathlib import Path

import pytest

from shared.graph import asking, backlog, extraction, spending
from shared.run import workflow
from sitekb.cli import main
from tests.graph.claims import asked, claim, find_integrations
from tests.standins.chat import completion


def page(title, *tools, linked_data=None):
    script = f'<script type="application/ld+json">{json.dumps(linked_data)}</script>'
    lines = "".join(f"<p>We connect to {tool}.</p>" for tool in tools)
    main = f"<main><h1>{title}</h1><p>All about {title}.</p>{lines}</main>"
    return script + main if linked_data else main


def connected(*tools):
    return {f"Acme INTEGRATES_WITH {tool}" for tool in tools}


def files_with(text):
    files = {path: path.read_bytes() for path in Path("sitekb-data").rglob("*") if path.is_file()}
    return [
        path
        for path, data in files.items()
        if text in (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    ]


PAGES = {"pay": page("Paying", "Stripe", "Adyen"), "chat": page("Chatting", "Slack")}


@pytest.fixture
def model(chat):
    chat.answer = find_integrations
    return chat


def test_a_fact_carries_its_quote_page_and_version(sitekb, model):
    status, report = sitekb.ingest(PAGES)
    assert (status, report["model_usd"]) == (0, 2 * (100 * 3 + 10 * 15) / 1e6)
    assert "for about $0.0" in sitekb.err
    assert sitekb.facts() == connected("Stripe", "Adyen", "Slack")
    edge = sitekb.graph().edges[1]
    assert (edge.source_url, edge.source_quote) == (
        "https://acme.example/chat",
        "We connect to Slack.",
    )
    assert Path("sitekb-data/state/sites/acme/versions", edge.version).exists()


def test_an_edit_retracts_its_fact_and_a_rollback_costs_no_call(sitekb, model):
    sitekb.ingest(PAGES)
    sitekb.ingest(PAGES)
    assert len(model.requests) == 2
    sitekb.ingest(PAGES | {"pay": page("Paying", "Stripe", "Mollie")})
    assert sitekb.facts() == connected("Stripe", "Mollie", "Slack")
    assert sitekb("rollback", "acme")[0] == 0
    assert sitekb.facts() == connected("Stripe", "Adyen", "Slack")
    assert len(model.requests) == 3


@pytest.mark.parametrize("is_on", [True, False])
def test_a_purge_leaves_no_reply_behind(sitekb, model, monkeypatch, is_on):
    sitekb.ingest(PAGES)
    sitekb.ingest(PAGES | {"pay": page("Paying", "Stripe", "Mollie")})
    assert any("replies" in path.parts for path in files_with(b"Adyen"))
    monkeypatch.delenv("SITEKB_MODEL")
    Path("sites.toml").write_text(f'[sites.acme]\ngraph = {str(is_on).lower()}\ncompany = "Acme"')
    assert sitekb("forget", "https://acme.example/pay", "--purge")[0] == 0
    assert files_with(b"Stripe") + files_with(b"Adyen") == []
    assert sitekb.facts() == (connected("Slack") if is_on else set())


def test_a_reply_that_is_cut_off_halves_its_passage(sitekb, model):
    def short_of_breath(request):
        model.finish_reason = "length" if asked(request)["text"].count("connect") > 3 else "stop"
        return find_integrations(request)

    model.answer, tools = short_of_breath, [f"Tool{number}" for number in range(10)]
    assert sitekb.ingest({"all": page("Tools", *tools)})[0] == 0
    assert sitekb.facts() == connected(*tools)
    calls = len(model.requests)
    assert sitekb("graph", "build")[1]["edges"] == 10
    assert len(model.requests) == calls


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ((200, completion("Sure! Here are the facts.")), 0),
        ((200, completion(None, refusal="No.")), 0),
        ((400, {"error": {"message": "Too long"}}), 1),
    ],
)
def test_one_bad_reply_costs_one_passage_and_is_tried_again(
    sitekb, model, monkeypatch, reply, status
):
    monkeypatch.setattr(extraction, "SLICE_SECONDS", 0)
    model.replies = [reply]
    ended, report = sitekb.ingest(PAGES)
    assert (ended, report["added"], len(model.requests)) == (status, 2, 2)
    assert "acme.example/chat (Some of its facts were not extracted" in report["problems"][0]
    assert sitekb.facts() == connected("Stripe", "Adyen")
    assert sitekb("sync")[0] == 0
    assert (sitekb.facts(), len(model.requests)) == (connected("Stripe", "Adyen", "Slack"), 3)


def test_a_busy_model_is_asked_again_and_a_broken_one_is_not_asked_for_ever(sitekb, model):
    model.replies = [(429, {})]
    assert sitekb.ingest(PAGES)[0] == 0
    model.requests.clear()
    model.replies = [(401, {})] * 20
    assert sitekb.ingest(PAGES | {str(n): page(f"Page {n}") for n in range(9)})[0] == 1
    assert len(model.requests) == asking.MAX_ERRORS_IN_A_ROW


def test_a_model_that_hangs_is_left_behind_and_counted_as_billed(sitekb, model, monkeypatch):
    lambda_seconds, margin = 900, 120
    longest = workflow.SLICE_SECONDS + extraction.SLICE_SECONDS + spending.BATCH_SECONDS
    assert longest + margin < lambda_seconds

    monkeypatch.setattr(spending, "BATCH_SECONDS", 0)
    release = threading.Event()
    model.answer = lambda request: str(release.wait())
    status, report = sitekb.ingest({"chat": PAGES["chat"]})
    release.set()
    assert (status, "did not answer" in report["error"]) == (1, True)
    assert report["model_usd"] > 3000 * 15 / 1e6


def test_the_shortest_slices_come_to_the_same_graph(sitekb, model, monkeypatch):
    monkeypatch.setattr(extraction, "SLICE_SECONDS", 0)
    for module in (backlog, extraction):
        monkeypatch.setattr(module, "PAGES_AT_ONCE", 1)
    assert sitekb.ingest(PAGES)[0] == 0
    assert (sitekb.facts(), len(model.requests)) == (connected("Stripe", "Adyen", "Slack"), 2)


def test_one_bad_fact_costs_no_other(sitekb, model):
    good = claim("Acme", "INTEGRATES_WITH", "Slack", "We connect to Slack.")
    facts = [good, good | {"object": None}, good | {"quote": "Made up."}]
    model.answer = f"```json\n{json.dumps({'facts': facts})}\n```"
    sitekb.ingest({"chat": PAGES["chat"]})
    result = sitekb("graph", "build")[1]
    assert (result["edges"], result["dropped"]) == (1, {"malformed": 1, "quote_not_found": 1})


def test_explain_shows_what_was_kept_dropped_and_not_read(sitekb, model, capsys):
    good = claim("Acme", "INTEGRATES_WITH", "Stripe", "We connect to Stripe.")
    model.answer = json.dumps({"facts": [good, good | {"object": "Xero\x1b[2J"}]})
    model.replies = [(200, completion("?"))]
    sitekb.ingest(PAGES)

    graph = sitekb("explain", "acme.example/pay")[1]["graph"]
    assert good.items() < graph["kept"][0].items()
    assert ([each["code"] for each in graph["dropped"]], graph["unread"]) == (["name_not_near"], [])
    for path in PAGES:
        main(["explain", f"acme.example/{path}"])
    text = capsys.readouterr().out
    assert "  Acme INTEGRATES_WITH Stripe, from model\n    > We connect to Stripe.\n" in text
    assert "Xero\ufffd[2J: a name is neither in its quote nor just above it" in text
    assert "not a list of facts\n    > # Chatting All about" in text


def test_the_budget_stops_extraction_and_a_price_lets_it_go_on(sitekb, model):
    settings = Path("sites.toml").read_text()
    Path("sites.toml").write_text(f"monthly_budget_usd = 0.001\n{settings}")
    status, report = sitekb.ingest(PAGES)
    assert (status, report["added"], model.requests) == (1, 2, [])
    assert "budget" in report["error"]
    assert sitekb("graph", "build", "--dry-run")[1]["passages"] == 2
    free = "[graph]\nusd_per_million_input_tokens = 0\nusd_per_million_output_tokens = 0\n"
    Path("sites.toml").write_text(f"monthly_budget_usd = 0\n{free}{settings}")
    assert sitekb("graph", "build")[1]["edges"] == 3


def test_a_new_model_or_schema_reads_again_and_an_alias_does_not(sitekb, model, monkeypatch):
    sitekb.ingest(PAGES)
    with Path("sites.toml").open("a") as settings:
        settings.write('[graph.aliases]\n"Slack Technologies" = "Slack"\n')
    assert sitekb("graph", "build")[1]["passages"] == 0
    assert connected("Slack Technologies") < sitekb.facts()

    model.model, model.answer, model.replies = "other", '{"facts": []}', [(200, completion("?"))]
    monkeypatch.setenv("SITEKB_MODEL", "other")
    assert sitekb("graph", "build")[1]["passages"] == 2
    assert sitekb.facts() == connected("Slack Technologies")  # until the new one has read that too
    sitekb("graph", "build")
    assert sitekb.facts() == set()

    with Path("sites.toml").open("a") as settings:
        settings.write(
            '[graph]\nlabels = "Award"\nrelations.WON = {subjects = "Company", objects = "Award"}'
        )
    model.answer = json.dumps(
        {
            "facts": [
                claim("Acme", "OFFERS", "Slack", "Slack", object_label="Award")
                | {"relation": "WON"}
            ]
        }
    )
    assert sitekb("graph", "build")[1]["passages"] == 2
    assert sitekb.facts() == {"Acme WON Slack Technologies"}


def organization(city, **more):
    address = {"addressLocality": city, "addressCountry": {"@type": "Country", "name": "PT"}}
    return {
        "@graph": [
            {"@type": "Organization", "@id": "#us", "name": "Acme Ltd", "address": address, **more},
            {"@type": "Person", "name": "Ada", "jobTitle": "CTO", "worksFor": {"@id": "#us"}},
            {"@type": "Product", "name": "Anvil", "brand": "Acme", "review": {"author": "Bob"}},
        ]
    }


def test_json_ld_needs_no_model_and_follows_its_page(sitekb):
    settings = Path("sites.toml").read_text()
    Path("sites.toml").write_text("")
    sitekb.ingest({"": page("Home", linked_data=organization("Porto"))})
    assert not Path("sitekb-data/state/sites/acme/graph").exists()
    assert "graph = true" in sitekb("graph", "build")[1]["error"]

    Path("sites.toml").write_text(settings)
    assert sitekb("graph", "build")[0] == 0
    stated = {"Ada WORKS_AT Acme", "Acme OFFERS Anvil"}
    assert sitekb.facts() == stated | {"Acme LOCATED_IN Porto"}
    assert {edge.source for edge in sitekb.graph().edges} == {"json-ld"}

    dated = organization("Porto", dateModified="2027-01-01")
    assert sitekb.ingest({"": page("Home", linked_data=dated)})[1]["changed"] == 0
    sitekb.ingest({"": page("Home", linked_data=organization("Braga"))})
    assert sitekb.facts() == stated | {"Acme LOCATED_IN Braga"}
    sitekb("rollback", "acme")
    assert sitekb.facts() == stated | {"Acme LOCATED_IN Porto"}


def test_patterns_choose_the_pages_to_read(sitekb, model):
    Path("sites.toml").write_text("[sites.acme]\ngraph = ['/chat']")
    sitekb.ingest(PAGES)
    assert (sitekb.facts(), len(model.requests)) == (connected("Slack"), 1)
    assert sitekb("status")[1]["sites"][0]["sync_owed"] is False


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("graph = true", "for each site"),
        ('[sites.acme]\ngraph = "true"', "without quotes"),
        ("[graph]\nlabels = ['A`) DETACH DELETE']", "must be a capital"),
        ("[graph]\nlabels = ['COMPANY']", "apart from its case"),
        ("[graph.relations.WON]\nsubjects = 'Company'\nobjects = 'Award'", "add that to `labels`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(sitekb, settings, cause):
    Path("sites.toml").write_text(settings)
    status, result = sitekb("graph", "build")
    assert status == 2
    assert cause in result["error"]


@pytest.mark.parametrize("finish_reason", ["length", "content_filter"])
def test_a_model_that_never_gives_facts_is_not_paid_for_ever(
    sitekb, model, monkeypatch, finish_reason
):
    monkeypatch.setattr(asking, "MAX_USELESS_IN_A_ROW", 3)
    model.finish_reason = finish_reason
    status, report = sitekb.ingest({f"{n}": page(f"Page {n}", *"ABCDEFGHIJ") for n in range(4)})
    assert (status, len(model.requests)) == (1, 3)
    assert "asked no more" in report["error"]


def test_passages_that_always_fail_keep_no_other_from_its_turn(sitekb, model, monkeypatch):
    def reply(path, key, request):
        model.requests.append(request)
        is_failing = any(tool in asked(request)["text"] for tool in failing)
        return (400, {}) if is_failing else (200, completion(find_integrations(request)))

    monkeypatch.setattr(asking, "MAX_ERRORS_IN_A_ROW", 2)
    model.reply, failing = reply, ["Bad", "Slack"]
    pages = {"a": page("A", "Bad1"), "b": page("B", "Bad2")} | PAGES
    sitekb.ingest(pages)
    assert (sitekb.facts(), len(model.requests)) == (set(), 2)
    sitekb("sync")
    assert sitekb.facts() == connected("Stripe", "Adyen")
    failing.remove("Slack")
    sitekb("sync")
    assert sitekb.facts() == connected("Stripe", "Adyen", "Slack")


def test_away_from_sites_toml_the_graph_is_the_same_and_costs_no_call(sitekb, model):
    with Path("sites.toml").open("a") as settings:
        settings.write(
            '[graph]\nrelations.USES = {subjects = "Company", objects = "Integration"}\n'
            'aliases.Chatter = "Slack"'
        )
    model.answer = lambda request: find_integrations(request).replace("INTEGRATES_WITH", "USES")
    sitekb.ingest({"chat": PAGES["chat"]})
    Path("sites.toml").write_text("")
    assert sitekb("graph", "build")[1]["edges"] == 1
    assert (sitekb.facts(), len(model.requests)) == ({"Acme USES Chatter"}, 1)


def test_away_from_sites_toml_a_site_is_read_as_its_last_build_read_it(sitekb, model):
    Path("sites.toml").write_text("[sites.acme]\ngraph = ['/pay']")
    sitekb.ingest(PAGES)
    Path("sites.toml").write_text("[sites.acme]\ngraph = ['/chat']\ncompany = 'Anvils'")
    sitekb("graph", "build")
    Path("sites.toml").write_text("")
    assert sitekb("sync")[0] == 0
    assert (sitekb.facts(), len(model.requests)) == ({"Anvils INTEGRATES_WITH Slack"}, 2)


def test_build_needs_no_landed_file(sitekb, model):
    settings = Path("sites.toml").read_text()
    Path("sites.toml").write_text("")
    sitekb.ingest(PAGES)
    shutil.rmtree("sitekb-data/landing")
    Path("sites.toml").write_text(settings)
    assert sitekb("graph", "build")[0] == 0
    assert sitekb.facts() == connected("Stripe", "Adyen", "Slack")


def test_a_retired_site_has_no_facts_and_build_brings_none_back(sitekb, model):
    sitekb.ingest(PAGES)
    assert sitekb("retire", "acme", "--yes")[0] == 0
    assert sitekb("graph", "build")[1]["edges"] == 0


def test_going_back_to_a_model_costs_no_call(sitekb, model, monkeypatch):
    sitekb.ingest({"chat": PAGES["chat"]})
    for name, facts in [("other", set()), ("small-model", connected("Slack"))]:
        model.model, model.answer = name, '{"facts": []}'
        monkeypatch.setenv("SITEKB_MODEL", name)
        sitekb("graph", "build")
        assert (sitekb.facts(), len(model.requests)) == (facts, 2)
