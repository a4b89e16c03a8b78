import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.index.chunks import MAX_CHUNK_CHARS, Chunk, chunks


def test_sections_know_the_headings_above_them():
    document = "# T\n\n## A\n\none\n\n### B\n\ntwo\n\n## Empty\n\n## C\n\nthree\n"
    assert list(chunks(document)) == [
        Chunk(("T", "A"), "# T\n\n## A\n\none"),
        Chunk(("T", "A", "B"), "### B\n\ntwo"),
        Chunk(("T", "Empty"), "## Empty"),
        Chunk(("T", "C"), "## C\n\nthree"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "```sh\n# comment\n```",
        "~~~\n```\n# comment\n~~~",
        "````md\n```\n# comment\n```\n````",
        "```\n```sh\n# comment\n  ```",
        "- ```sh\n  # comment\n  ```",
        "```inline``` code",
    ],
)
def test_a_comment_in_code_is_no_heading(code):
    found = chunks(f"# T\n\n{code}\n\n## Next\n\ntext")
    assert [chunk.headings for chunk in found] == [("T",), ("T", "Next")]


def test_a_long_section_is_split_between_paragraphs():
    paragraph = "word " * 150 + "end."
    pieces = list(chunks("# T\n\n" + "\n\n".join([paragraph] * 9)))
    assert len(pieces) == 5
    assert all(piece.headings == ("T",) and piece.text.endswith("end.") for piece in pieces)


@given(st.lists(st.sampled_from(["\n", "# ", "## ", "```", "a b", "。", "x" * 1500])).map("".join))
def test_chunks_are_short_and_lose_nothing(document):
    texts = [chunk.text for chunk in chunks(document)]
    assert all(0 < len(text) <= MAX_CHUNK_CHARS for text in texts)
    assert "".join("".join(texts).split()) == "".join(document.split())
