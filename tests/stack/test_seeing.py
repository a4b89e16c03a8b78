"""Looking at a stack's pages, under the operator's policy."""

import pytest

from tests.stack.scenes import PATHS, run, stored

pytestmark = pytest.mark.slow


def test_an_operator_narrows_a_run_and_sees_its_pages(stack, site):
    run(stack, "--exclude", "/voles")
    assert stored(stack) == PATHS[:-1]
    rows = {row["url"]: row for row in stack.cli("pages", "--json").json}
    assert rows[f"{site.url}/voles"]["code"] == "excluded"
    assert rows[f"{site.url}/otters"]["title"] == "Otters"
    assert stack.cli("show", f"{site.url}/otters/", "--json").json["text"].startswith("# Otters")
    assert stack.cli("run", site.url, "--exclude", "/otters").code == 2
