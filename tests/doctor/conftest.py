import pytest

from sitekb.cli import main
from tests.cli.result import Result
from tests.standins.brightdata import Answer, BrightDataStandIn


class WithZones(BrightDataStandIn):
    """An account whose token may list its zones, unless `zones` is an Answer that refuses."""

    zones = ({"name": "unlocker", "type": "unblocker"}, {"name": "serp", "type": "serp"})

    def answer(self, method, target, authorization, data):
        if (method, target) != ("GET", "/zone/get_active_zones"):
            return super().answer(method, target, authorization, data)
        return self.zones if isinstance(self.zones, Answer) else Answer(200, list(self.zones))


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *argv: Result(main([*map(str, argv)]), *capsys.readouterr())


@pytest.fixture
def brightdata(monkeypatch):
    with WithZones() as stand_in:
        for name, value in stand_in.environ.items():
            monkeypatch.setenv(name, value)
        yield stand_in
