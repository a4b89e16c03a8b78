"""`sitekb eval`: how well the index answers a golden set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from shared.corpus.lookup import Lookup
from shared.errors import SettingsError
from shared.index import evaluate as golden
from shared.site.config import load_golden
from sitekb.corpus import Corpus
from sitekb.options import MAX_LIMIT, Json, OnlySite, Rerank
from sitekb.output import one_line, print_json, say


def evaluate(
    corpus: Corpus,
    file: Annotated[
        Path, Argument(metavar="GOLDEN.json", help='[{"question": ..., "expect": [addresses]}]')
    ],
    k: Annotated[int, Option("--k", min=1, max=MAX_LIMIT, help="Pages that may hold a hit.")] = 5,
    min_hit_rate: Annotated[
        float, Option("--min-hit-rate", min=0, max=1, help="Fail under this hit rate.")
    ] = 0,
    site: OnlySite = None,
    rerank: Rerank = False,
    as_json: Json = False,
) -> None:
    """Measure search on questions whose pages are known.

    This sets the floor, the score under which there is no answer.
    """
    questions = load_golden(file)
    if min_hit_rate and not any(question.expect for question in questions):
        raise SettingsError(f"--min-hit-rate needs a question in {file} that expects a page.")
    corpus.select_sites(site)
    lookup = Lookup(corpus.store, site)
    result = golden.evaluate(
        corpus.index, questions, k=k, resolve=lookup.resolve, site=site, rerank=rerank
    )
    if as_json:
        print_json(result.model_dump())
    else:
        _show_misses(result, lookup)
        _show_figures(result)
    if result.falls_under(min_hit_rate):
        message = f"The hit rate of {result.hit_rate:.3f} is under the minimum of {min_hit_rate:g}"
        say(f"{message}, so no floor was stored.", color="red", err=True)
        raise Exit(1)
    golden.save_floor(corpus.store, corpus.index, result)


def _show_misses(result: golden.Evaluation, lookup: Lookup) -> None:
    for miss in result.misses:
        say(f"Missed: {one_line(miss.question)}", bold=True)
        for url in miss.expect:
            absent = " (not in the corpus)" if lookup.read(url) is None else ""
            say(f"  expected  {one_line(url)}{absent}")
        for found in miss.got:
            say(f"  got {found.score:.3f} {one_line(found.source_url)}")
        say("" if miss.got else "  got nothing\n")


def _show_figures(result: golden.Evaluation) -> None:
    if result.answerable:
        hits = f"{result.answerable - len(result.misses)} of {result.answerable}"
        say(f"hit@{result.k} {result.hit_rate:.3f} ({hits}), MRR {result.mrr:.3f}", bold=True)
    if result.band.lowest_answered is not None:
        say(f"Answered questions score {result.band.lowest_answered:.3f} or more.")
    if not (errors := result.floor_errors):
        say('For a floor, give questions that find a page and others with "expect": [].')
        return
    say(f"Unanswerable questions score {result.band.highest_unanswerable:.3f} or less.")
    say(
        f"The floor is {result.floor:.3f}. It lets {errors.unanswerable_let_through} of "
        f"{result.unanswerable} unanswerable questions through, and turns away "
        f"{errors.answered_turned_away} of {result.answerable - len(result.misses)} answered ones."
    )
