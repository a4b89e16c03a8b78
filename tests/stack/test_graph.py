"""The graph in a stack, under the template's own grants."""

import json

import pytest
from botocore.exceptions import ClientError

from sitekb.deployment import StackCorpus
from sitekb.graph.corpus_graph import load_graph
from tests.graph.claims import integrations_in
from tests.stack.iam import READER, Iam
from tests.stack.scenes import run
from tests.stack.test_template import deploy as template_with
from tests.standins.website import html

MODEL = "amazon.nova-pro-v1:0"


@pytest.mark.parametrize("given", ["", MODEL, f"us.{MODEL}"])
def test_only_reconcile_may_call_a_model_and_only_the_one_that_is_given(given):
    iam, allowed = Iam(template_with(GraphModel=given)), set()
    for role in ("Crawl", "Dispatch", "Normalize", "Reconcile"):
        for model in (MODEL, f"us.{MODEL}", "amazon.nova-lite-v1:0", "us.amazon.nova-lite-v1:0"):
            try:
                iam.check(f"{role}FunctionRole", "bedrock-runtime", "Converse", {"modelId": model})
            except ClientError:
                continue
            allowed.add((role, model))

    assert allowed == ({("Reconcile", given)} if given else set())


@pytest.fixture
def with_graph(deploy, site, tmp_path):
    def start(**parameters):
        site.pages["/otters"] = html("Otters", "We connect to Stripe.", "We connect to Slack.")
        stack = deploy(GraphModel=f"us.{MODEL}", **parameters)
        stack.bedrock.answer = lambda request: integrations_in(
            json.loads(request["messages"][0]["content"][0]["text"])
        )
        (config := tmp_path / "sites.toml").write_text(
            f'[sites.river]\nseeds = ["{site.url}/"]\ninclude = ["otters"]\ngraph = true\n'
        )
        assert stack.cli("publish", "--config", config).code == 0
        return stack

    return start


@pytest.mark.slow
def test_a_run_extracts_facts_that_a_reader_sees_and_an_edit_retracts(with_graph, site):
    stack, page = with_graph(), f"{site.url}/otters"

    def tools():
        graph = stack.cli("explain", page, "--json").json["graph"]
        return [fact["object"] for fact in graph["kept"]]

    assert run(stack)["model_usd"] > 0
    assert tools() == ["Stripe", "Slack"]
    site.pages["/otters"] = html("Otters", "We connect to Stripe.", "We connect to Teams.")
    run(stack)
    assert tools() == ["Stripe", "Teams"]

    built = stack.cli("graph", "build", "--json")
    assert (built.json["edges"], built.json["passages"]) == (2, 0)
    assert f"us.{MODEL}" in built.err
    assert len(stack.bedrock.requests("Converse")) == 3
    with stack.acting_with(READER):
        corpus = StackCorpus.find(stack.deployment.name)
        assert len(load_graph(corpus).edges) == 2


@pytest.mark.slow
def test_the_stacks_budget_holds_for_extraction(with_graph):
    stack = with_graph(MonthlyBudgetUsd=0)

    assert "budget of $0" in run(stack)["error"]
    assert stack.bedrock.requests("Converse") == []
