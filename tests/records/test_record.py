import pytest

from shared.records.record import to_record

URL = "https://example.com/a"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"error": "Gone", "error_code": "dead_page"}, "dead_page"),
        ({"warning_code": "dead_page", "markdown": "Not found"}, "dead_page"),
        ({"warning_code": "slow_page", "markdown": "Text"}, ""),
        ({"warning_code": "aborted_page"}, "aborted_page"),
        ({"error": "Something broke"}, "crawl_error"),
        ({"error": None, "error_code": None, "status_code": 200, "markdown": "Text"}, ""),
        ({"status_code": 410, "markdown": "Gone"}, "dead_page"),
        ({"status_code": "503.0", "markdown": "Busy"}, "crawl_error"),
        ({"error_code": "dead_page", "status_code": 403}, "blocked"),
        ({"error_code": "block", "status_code": 404}, "block"),
    ],
)
def test_a_failure_is_read_from_any_of_its_fields(fields, code):
    record = to_record({"input": {"url": URL}} | fields)

    assert (record.requested, record.served, record.error_code) == (URL, URL, code)


def test_a_redirected_page_keeps_both_addresses():
    record = to_record({"input": {"url": URL}, "url": URL, "final_url": f"{URL}/", "markdown": "x"})

    assert (record.requested, record.served) == (URL, f"{URL}/")


def test_plain_text_is_used_only_when_there_is_nothing_better():
    row = {"url": URL, "markdown": None, "html2text": "Plain"}

    assert to_record(row).markdown == "Plain"
    assert to_record(row | {"page_html": "<p>Rich"}).markdown == ""


def test_the_fields_of_our_own_fetchers_are_read():
    record = to_record({"url": URL, "not_modified": True, "etag": '"1"', "x_robots_tag": "none"})

    assert (record.not_modified, record.etag, record.x_robots_tag) == (True, '"1"', "none")


@pytest.mark.parametrize(
    ("codes", "meaning"),
    [
        (["crawl_error", "timeout", "proxy", "uncrawled_page", "never_seen"], "crawl_error"),
        (["block", "detect_block", "captcha_timeout"], "challenge"),
        (["blocked"], "blocked"),
        (["bad_input", "ERR_INVALID_URL"], "bad_input"),
        (["dead_page"], "dead_page"),
        (["page_too_big"], "page_too_big"),
    ],
)
def test_codes_say_what_to_try_next(codes, meaning):
    records = [to_record({"url": "https://example.com/", "error_code": code}) for code in codes]
    assert {record.failure.code for record in records} == {meaning}
