import re
from pathlib import Path

import pytest

from shared.codes import Code, Reason


@pytest.mark.parametrize("code", Code)
def test_every_code_has_a_sentence_that_keeps_its_data_as_text(code):
    sentence = str(Reason(code, "[{cause}]", Reason(Code.OTHER, "{0}")))
    assert sentence
    assert not set("[]{}") & set(sentence.replace("[{cause}]", "").replace("{0}", ""))


def test_a_part_with_nothing_to_fill_it_is_left_out():
    redirect = Reason(Code.REDIRECT, "/b")
    assert str(redirect) == "redirects to /b"
    assert str(Reason(Code.REDIRECT, "/b", Reason(Code.LOGIN))) == (
        "redirects to /b: The server sent a login form in place of the page."
    )


def test_the_documented_codes_exist():
    page = (Path(__file__).parents[1] / "docs/cleaning.md").read_text()
    table = page.partition("| `code` in")[2].partition("\n\n")[0]
    named = {
        code for row in table.split("\n")[2:] for code in re.findall(r"`(\w+)`", row.split("|")[1])
    }
    assert "login" in named
    assert named <= set(Code)
