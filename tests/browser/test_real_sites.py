"""Whole runs over a Docsify site and a Swagger UI."""

import json
from dataclasses import replace

import pytest

from shared.fetch.registry import Accounts
from shared.store.folder import FolderStore
from sitekb.cli import main
from tests.standins.corpus import Corpus
from tests.standins.website import Reply, html

pytestmark = pytest.mark.slow

DOCSIFY = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Weir</title>
<link rel="stylesheet" href="core.css"></head><body><div id="app"></div>
<script>window.$docsify = {name: "Weir", loadSidebar: true, subMaxLevel: 2}</script>
<script src="docsify.js"></script></body></html>"""
SWAGGER_UI = """<!doctype html><html lang="en"><head><title>Swagger UI</title>
<link rel="stylesheet" href="ui.css"></head><body><div id="swagger-ui"></div>
<script src="ui.js"></script><script>
SwaggerUIBundle({url: "openapi.json", dom_id: "#swagger-ui", deepLinking: true})
</script></body></html>"""


def markdown(text):
    return Reply(text, headers={"Content-Type": "text/markdown"})


@pytest.fixture
def corpus(tmp_path, chromium):
    corpus = Corpus(FolderStore(tmp_path))
    corpus.services = replace(corpus.services, accounts=Accounts(browser=lambda: chromium))
    return corpus


def test_docsify_s_routes_are_documents_that_follow_their_markdown(corpus, web, npm):
    install = "# Install\n\nUnpack the gauge.\n\n## Mounting\n\nBolt it to the weir with {} bolts."
    web.pages = {
        "/": html("Home", links=["/docs/"]),
        "/docs/": Reply(DOCSIFY, headers={"ETag": '"never changes"'}),
        "/docs/docsify.js": npm("docsify/dist/docsify.min.js"),
        "/docs/core.css": npm("docsify/dist/themes/core.min.css"),
        "/docs/_sidebar.md": markdown("- [Start](/)\n- [Install](install.md)"),
        "/docs/README.md": markdown(
            "# Weir\n\nIt measures a river's flow. ![A gauge](gauge.png)\n\n## Next\n\n"
            "Read about [mounting](install.md#mounting) before you order one."
        ),
        "/docs/install.md": markdown(install.format("four")),
    }
    corpus.configure(seeds=[web.url])

    report = corpus.run()
    texts = corpus.texts()
    assert (sorted(texts), report.problems) == (["/", "/docs/", "/docs/#/install"], [])
    assert "It measures a river's flow." in texts["/docs/"]
    assert "# Install\n\nUnpack the gauge.\n\n## Mounting\n\nBolt" in texts["/docs/#/install"]
    assert "Start" not in texts["/docs/#/install"]
    assert (web.requests.count("/"), "/docs/gauge.png" in web.requests) == (1, False)

    web.pages["/docs/install.md"] = markdown(install.format("six"))
    assert corpus.run().changed == 1
    assert corpus.texts() == texts | {
        "/docs/#/install": texts["/docs/#/install"].replace("four", "six")
    }

    del web.pages["/docs/install.md"]
    corpus.run("refresh", urls=[f"{web.url}/docs/#/install"])
    assert corpus.entry(f"{web.url}/docs/#/install").reason.code == "not_found"


def test_swagger_ui_is_one_document_with_its_operations_unfolded(corpus, web, npm):
    limit = {"name": "limit", "in": "query", "description": "The most otters to list."}
    operation = {
        "tags": ["otters"],
        "summary": "List the otters",
        "description": "Sleeping otters are listed last.",
        "parameters": [limit | {"schema": {"type": "integer"}}],
        "responses": {"200": {"description": "A raft of otters."}},
    }
    about = {"title": "River API", "version": "1", "description": "Who lives in the river."}
    spec = {"openapi": "3.0.3", "info": about, "paths": {"/otters": {"get": operation}}}
    web.pages = {
        "/": SWAGGER_UI,
        "/ui.js": npm("swagger-ui-dist/swagger-ui-bundle.js"),
        "/ui.css": npm("swagger-ui-dist/swagger-ui.css"),
        "/openapi.json": Reply(json.dumps(spec), headers={"Content-Type": "application/json"}),
    }
    corpus.configure(seeds=[web.url], fetcher="browser")

    corpus.run()
    [(path, text)] = corpus.texts().items()
    assert text.startswith("# River API\n")
    assert "### GET /otters\n\nList the otters\n" in text
    assert (path, web.requests.count("/")) == ("/", 1)
    for words in ("Who lives", "listed last", "The most otters", "A raft"):
        assert words in text


def test_render_check_finds_that_the_browser_is_enough(web, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = "Otters hold hands as they sleep. " * 5
    web.pages["/"] = f'<div id="root"></div><script>root.innerHTML = "<p>{words}"</script>'

    assert main(["render-check", web.url, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"] == 'fetcher = "browser"'
