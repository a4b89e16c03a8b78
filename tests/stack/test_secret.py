"""`sitekb token`, and the named values in a stack's secret."""

import pytest

from sitekb.deployment import StackCorpus
from tests.stack.rig import OPERATOR, TOKEN

pytestmark = pytest.mark.slow


def test_each_value_is_stored_and_deleted_without_touching_the_others(deploy):
    stack = deploy()

    def secrets():
        with stack.acting_with(OPERATOR):
            secrets = StackCorpus.find("docs-kb").accounts.secrets
            secrets.read()
        return secrets

    stack.cli("token", stdin=TOKEN)
    stack.cli("token", "--name", "SHOP_PASSWORD", stdin='\ufeffa "b" é\r\n')
    assert secrets().read() == {"BRIGHTDATA_TOKEN": TOKEN, "SHOP_PASSWORD": 'a "b" é'}

    assert stack.cli("token", "--name", "OTHER", stdin="two\nlines").code == 2
    assert stack.cli("token", "--name", "OTHER", "--delete").code == 2
    assert stack.cli("token", "--name", "pasted-value", stdin="x").code == 2
    assert stack.cli("token", "--name", "SHOP_PASSWORD", "--delete").code == 0
    assert secrets().read() == {"BRIGHTDATA_TOKEN": TOKEN}
    assert "--stack docs-kb --name OTHER" in secrets().how_to_set("OTHER")
