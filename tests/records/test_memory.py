import pytest

from shared.codes import Code
from shared.records import memory
from shared.records.record import to_record


@pytest.mark.parametrize(("function_mb", "limit_mb"), [(0, 64), (512, 16), (3008, 64)])
def test_a_limit_follows_the_function_and_says_so(monkeypatch, function_mb, limit_mb):
    monkeypatch.setattr(memory, "_FUNCTION_MB", function_mb)
    limit, wording = memory.limit_of(64, copies=32)
    assert (limit, "MemoryMb" in wording) == (limit_mb * 2**20, limit_mb < 64)
    assert memory.count_of(200_000, per_mb=100) == (51_200 if function_mb == 512 else 200_000)


@pytest.mark.parametrize(
    "page", [{"page_html": "<p>a" * 700_000}, {"markdown": "a" * 9_000_000}], ids=["tags", "prose"]
)
def test_a_page_that_would_not_fit_is_refused_with_the_cause(monkeypatch, page):
    row = {"url": "https://example.com/", **page}
    assert to_record(row).failure is None
    monkeypatch.setattr(memory, "_FUNCTION_MB", 512)
    failure = to_record(row).failure
    assert failure.code is Code.PAGE_TOO_BIG
    assert "MB of the 512 there are (a higher MemoryMb allows more)" in str(failure)
