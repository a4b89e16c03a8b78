"""`sitekb pause`, with the run in another process."""

import json
import os
import subprocess
import sys
import time

import pytest

from sitekb.cli import main
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.corpus import ndjson, pages
from tests.standins.website import Website, flat


@pytest.fixture
def sitekb(tmp_path, capsys):
    def call(*arguments):
        assert main([*map(str, arguments), "--data", str(tmp_path / "data"), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def test_pause_and_resume_with_no_run_in_progress(sitekb, tmp_path):
    (tmp_path / "crawl.jsonl").write_bytes(ndjson(pages(1)))
    sitekb("ingest", tmp_path / "crawl.jsonl", "--site", "shop")

    assert sitekb("pause", "shop") == {"status": "ok", "site": "shop", "paused": True, "run": None}
    assert sitekb("resume", "shop") == {"status": "ok", "site": "shop", "paused": False}


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_pause_cancels_the_snapshot_of_another_process(sitekb, tmp_path, monkeypatch, is_killed):
    with Website(flat(2)) as web, BrightDataStandIn() as vendor:
        vendor.running_polls = 1000
        monkeypatch.setenv("BRIGHTDATA_TOKEN", vendor.token)
        monkeypatch.setenv("BRIGHTDATA_API_URL", vendor.url)
        command = [sys.executable, "-m", "sitekb", "run", web.url, "--site", "shop"]
        command += ["--fetcher", "crawl-api", "--data", tmp_path / "data"]
        env = os.environ | {"SITEKB_POLL_SECONDS": "300"}
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as run:
            try:
                while not vendor.snapshots and run.poll() is None:
                    time.sleep(0.05)
                if is_killed:
                    run.kill()
                    run.wait()
                said = sitekb("pause", "shop")
                assert is_killed or "was paused" in run.communicate(timeout=20)[1]
            finally:
                run.kill()

    assert said["run"]["outcome"] == "stopped"
    assert [each.status for each in vendor.snapshots.values()] == ["canceled"]
    assert not list(tmp_path.rglob("lock.json"))
