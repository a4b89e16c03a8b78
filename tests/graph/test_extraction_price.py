from pathlib import Path

import pytest

from sitekb.cli import main
from tests.standins.website import Website, html


@pytest.mark.slow
def test_an_estimate_prices_extraction_and_asks_no_model(sitekb, chat, capsys):
    with Website({"/": html("Home"), "/about": html("About")}) as site:
        site.pages["/sitemap.xml"] = f"<urlset><url><loc>{site.url}/about</loc></url></urlset>"
        settings = f'monthly_budget_usd = 0.1\n[sites.acme]\nseeds = ["{site.url}/"]\nrate = 1000\n'
        Path("sites.toml").write_text(settings)
        assert sitekb("estimate", "acme")[1]["prices"]["extraction_usd"] == 0
        Path("sites.toml").write_text(f"{settings}graph = true")
        assert main(["estimate", "acme"]) == 0
    out, err = capsys.readouterr()
    assert "about $0.08 for each new page, or $0.17 for all." in out
    assert ("extraction may stop early" in err, chat.requests) == (True, [])
