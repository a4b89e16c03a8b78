"""Asking a model within the monthly budget."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from uuid import uuid4

from shared.corpus.budget import Budget
from shared.errors import Busy, SitekbError, user_message
from shared.graph.passages import Passage
from shared.graph.prompt import Questioner
from shared.models.base import REPLY_SECONDS, Model, Prompt, Reply
from shared.prices import BYTES_PER_TOKEN, TYPICAL_DOCUMENT_BYTES, usd_per_million_tokens
from shared.site.graph import GraphSettings

TYPICAL_PASSAGE_CHARS, TYPICAL_REPLY_TOKENS = 1200, 400
TRIES_WHILE_BUSY = 3
BATCH_SECONDS = REPLY_SECONDS + 30
_LEAST_BYTES_PER_TOKEN = 2  # for a reservation, which should not fall short in any language
_TOO_SLOW = SitekbError(f"The model did not answer within {BATCH_SECONDS} seconds.")


class BudgetUsedUp(SitekbError):
    """Nothing more may be asked this month."""


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    of_input: float
    of_output: float

    @staticmethod
    def of(model: str, settings: GraphSettings) -> "Price":
        given = settings.usd_per_million_input_tokens, settings.usd_per_million_output_tokens
        pairs = zip(given, usd_per_million_tokens(model), strict=True)
        return Price(*(listed if own is None else own for own, listed in pairs))

    def estimate(self, prompt: Prompt) -> float:
        return self._usd(_bytes(prompt) / BYTES_PER_TOKEN, TYPICAL_REPLY_TOKENS)

    def at_most(self, prompt: Prompt) -> float:
        return self._usd(_bytes(prompt) / _LEAST_BYTES_PER_TOKEN, prompt.max_tokens)

    def billed(self, prompt: Prompt, reply: Reply) -> float:
        """A service that gives no counts is taken to have counted as usual."""
        read = reply.input_tokens or _bytes(prompt) / BYTES_PER_TOKEN
        return self._usd(read, reply.output_tokens or len(reply.text.encode()) / BYTES_PER_TOKEN)

    def _usd(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.of_input + output_tokens * self.of_output) / 1_000_000


def typical_page_usd(questioner: Questioner) -> float:
    """What it costs to extract the facts of a page that has not been seen yet."""
    prompt = questioner.prompt("", Passage("x" * TYPICAL_PASSAGE_CHARS))
    each = Price.of(questioner.model, questioner.settings).estimate(prompt)
    return each * TYPICAL_DOCUMENT_BYTES / TYPICAL_PASSAGE_CHARS


def _bytes(prompt: Prompt) -> int:
    return len(f"{prompt.instructions}{prompt.message}{prompt.schema}".encode())


@dataclass
class PaidModel:
    """Money is set aside before each call, so a kill never leaves the ledger short."""

    model: Model
    price: Price
    budget: Budget
    backoff: Callable[[int], float]
    spent_usd: float = 0
    _purpose: str = field(default_factory=lambda: f"graph/{uuid4().hex[:12]}")

    def ask(self, prompts: Sequence[Prompt]) -> list[Reply | SitekbError]:
        """Ask them at once, and return within `BATCH_SECONDS`."""
        at_most = self.spent_usd + sum(map(self.price.at_most, prompts))
        if at_most and not self.budget.reserve(self._purpose, 1, at_most):
            self.budget.settle(self._purpose, self.spent_usd)
            raise BudgetUsedUp(
                f"The monthly budget of ${self.budget.monthly_usd:g} is used up: raise "
                "monthly_budget_usd, or wait for next month."
            )
        pool, deadline = ThreadPoolExecutor(len(prompts)), time.monotonic() + BATCH_SECONDS
        calls = [pool.submit(self._ask_one, prompt, deadline) for prompt in prompts]
        pool.shutdown(wait=False)  # a client's own tries may take longer than a function lives
        ended = wait(calls, BATCH_SECONDS).done
        replies = [call.result() if call in ended else _TOO_SLOW for call in calls]
        self.spent_usd += sum(map(self._cost, prompts, replies))
        if at_most:
            self.budget.settle(self._purpose, self.spent_usd)
        return replies

    def _cost(self, prompt: Prompt, reply: Reply | SitekbError) -> float:
        if isinstance(reply, Reply):
            return self.price.billed(prompt, reply)
        return self.price.at_most(prompt) if reply is _TOO_SLOW else 0

    def _ask_one(self, prompt: Prompt, deadline: float, tries: int = 1) -> Reply | SitekbError:
        try:
            return self.model.reply(prompt)
        except Exception as error:
            if (sentence := user_message(error)) is None:
                raise
            pause = self.backoff(tries - 1)
            may_try_again = tries < TRIES_WHILE_BUSY and time.monotonic() + pause < deadline
            if not (isinstance(error, Busy) and may_try_again):
                return SitekbError(sentence)
        time.sleep(pause)
        return self._ask_one(prompt, deadline, tries + 1)
