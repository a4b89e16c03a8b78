"""A site with a login, in a stack that has the Crawl API."""

import pytest

from tests.stack.scenes import PATHS, counts, document_writers, indexed, ringing, run
from tests.standins.website import Reply

pytestmark = pytest.mark.slow


def test_a_login_comes_from_the_secret_bypasses_the_vendor_and_alerts_once_it_expires(
    stack, site, tmp_path
):
    page, accepted = site.pages["/otters"], ["Basic YW5uOmh1bnRlcjI="]
    site.pages["/otters"] = lambda r: (
        page if r.headers["Authorization"] in accepted else Reply("", 404)
    )
    config = tmp_path / "sites.toml"
    config.write_text(f'[sites.river]\nseeds = ["{site.url}/"]\nbasic_auth = "ann:${{RIVER}}"')
    advice = "sitekb token --stack docs-kb --name RIVER"
    assert advice in stack.cli("publish", "--config", config).err
    assert advice in stack.cli("doctor").out
    assert stack.cli("doctor", "--live", f"{site.url}/otters").code == 2
    assert stack.cli("token", "--name", "RIVER", stdin="hunter2").code == 0

    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert stack.brightdata.submitted == stack.brightdata.unlocked == []

    accepted.clear()
    document_writers(stack)
    assert "The login has expired" in run(stack)["error"]
    assert (document_writers(stack), ringing(stack)) == ([], {"FailedRunAlarm"})
    assert advice in stack.alerts()[0]
