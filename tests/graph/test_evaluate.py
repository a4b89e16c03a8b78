"""`sitekb graph eval`, which also tries the guards on the fictional sites as they are cleaned."""

from pathlib import Path

import pytest

from sitekb.cli import main
from tests.graph.company_sites import CAUGHT, FILE, TRUE, UNCAUGHT, stating

PAGE = '[[pages]]\ncompany = "A"\nurl = "https://a.example/"\nhtml = "<h1>A</h1><p>We make B."\n'


def test_the_guards_keep_every_true_fact_and_drop_those_that_they_can_tell(sitekb, chat):
    chat.answer = stating(TRUE + CAUGHT + UNCAUGHT)
    status, result = sitekb("graph", "eval", str(FILE))

    assert (status, result["missed"], result["recall"]) == (0, [], 1)
    assert [each["fact"] for each in result["wrong"]] == [" ".join(each[:3]) for each in UNCAUGHT]
    assert result["precision"] == round(len(TRUE) / len(TRUE + UNCAUGHT), 3)
    assert result["dropped"] == {"testimonial": 3, "name_not_near": 5, "no_country": 2}
    assert not Path("sitekb-data").exists()


def test_a_model_that_fails_misses_every_fact_and_fails_the_command(sitekb, chat, capsys):
    Path("known.toml").write_text(f'{PAGE}facts = [["A", "OFFERS", "B"]]')

    assert main(["graph", "eval", "known.toml", "--model", "unknown"]) == 1
    out, err = capsys.readouterr()
    assert "Missed  A OFFERS B  (https://a.example/)" in out
    assert "unknown: precision none (0 of 0), recall 0.000 (0 of 1)" in out
    assert "HTTP 404" in err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "pages: it is missing"),
        (f'{PAGE}facts = [["A", "OFFERS"]]', "a subject, a relation and an object"),
        (f'{PAGE}facts = [["A", "OWNS", "B"]]', "'OWNS' is none of"),
        (f'{PAGE}facts = [["A", "LOCATED_IN", "Porto"]]', "Porto, Portugal"),
        (f"{PAGE}facts = []\n" * 2, "twice"),
        (f"{PAGE}facts = []", "needs a language model"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(sitekb, text, cause):
    Path("known.toml").write_text(text)
    status, result = sitekb("graph", "eval", "known.toml")
    assert (status, cause in result["error"]) == (2, True)
