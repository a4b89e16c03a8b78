from hypothesis import given
from hypothesis import strategies as st

from shared.corpus.document import MAX_SIDECAR_BYTES, full_url, lay_out, read_sidecar


def pair(url="https://example.com/", title="Title", section="home", date=20270104, text="# T"):
    attributes = {"site": "s" * 40, "extra": "x" * 280}
    return lay_out(text, url=url, title=title, section=section, date=date, attributes=attributes)


def test_a_long_title_is_shortened_and_the_address_stays_whole():
    url = "https://example.com/" + "a" * 280
    attributes = read_sidecar(pair(url, "設定" * 100).sidecar)
    assert attributes["source_url"] == url
    assert attributes["title"].startswith("設定設定")


@given(
    st.integers(0, 3000),
    st.text(min_size=1).flatmap(lambda text: st.sampled_from([text, text * 200])),
    st.text(st.characters(codec="utf-8"), min_size=1).map(lambda text: text * 20),
)
def test_no_sidecar_is_too_large_or_has_an_empty_value_and_no_address_is_lost(
    length, title, section
):
    url = "https://example.com/" + "a" * length
    made = pair(url, title, section)
    attributes = read_sidecar(made.sidecar)
    assert len(made.sidecar) <= MAX_SIDECAR_BYTES
    assert all(attributes.values())
    assert full_url(attributes["source_url"], made.document.decode()) == url


def test_a_page_cannot_claim_another_address_in_its_text():
    text = "# T\n\nSource: https://example.com/" + "b" * 200
    made = pair(text=text)
    assert full_url("https://example.com/", made.document.decode()) == "https://example.com/"


def test_the_digest_sees_indentation_and_metadata_but_not_the_date():
    assert pair().digest() == pair(date=20280101).digest()
    assert len({p.digest() for p in (pair(), pair(title="Other"), pair(text="# T\n x"))}) == 3
