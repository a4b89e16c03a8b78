"""Put a backlog's passages to the model, and keep its replies."""

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from shared.errors import SitekbError
from shared.graph.backlog import Backlog
from shared.graph.prompt import read_reply
from shared.graph.replies import NamedPassage, StoredReply
from shared.graph.spending import BudgetUsedUp, PaidModel
from shared.graph.state import Failure
from shared.models.base import Ending, Reply

MAX_ERRORS_IN_A_ROW = 5  # and then it is the service that is broken, not a passage
MAX_USELESS_IN_A_ROW = 20  # and then it is the model, and each further call is money lost

_NO_USE = (
    f"the model's last {MAX_USELESS_IN_A_ROW} replies were all cut off, refused or malformed, so "
    "it was asked no more"
)
_BAD_REPLIES = {
    Ending.COMPLETE: "the model's reply is not a list of facts",
    Ending.MALFORMED: "the model's reply is not a list of facts",
    Ending.REFUSED: "the model refused a passage",
    Ending.CUT_OFF: "the model's reply was cut off, even for a short passage",
}


@dataclass(frozen=True)
class Asker:
    backlog: Backlog
    paid: PaidModel
    now: Callable[[], datetime]

    def take_step(self) -> None:
        """Ask for one batch of the first waiting page's passages, or else tick that page off.

        Passages that failed in earlier runs come last, so that they never keep others from a turn.
        """
        backlog, attempt = self.backlog, self.backlog.state.attempt
        key = attempt.to_ask[0]
        unanswered = backlog.unanswered(backlog.passages(key))
        untried = [part for part in unanswered if part.name not in attempt.failures]
        untried.sort(key=self._times_failed)
        if due := [p for p in untried if key in attempt.put_off or not self._times_failed(p)]:
            self._ask(due[: self.paid.model.parallelism])
            return
        del attempt.to_ask[0]
        if untried:
            attempt.put_off[key] = self._times_failed(untried[0])
            insort(attempt.to_ask, key, key=lambda page: attempt.put_off.get(page, 0))
        elif not unanswered:
            backlog.state.pages[key].finished_by = backlog.questioner.name

    def _times_failed(self, part: NamedPassage) -> int:
        return self.backlog.state.times_failed.get(part.name, 0)

    def _ask(self, parts: list[NamedPassage]) -> None:
        attempt, spent_before = self.backlog.state.attempt, self.paid.spent_usd
        try:
            replies = self.paid.ask([self.backlog.prompt(part) for part in parts])
        except BudgetUsedUp as error:
            attempt.failures[parts[0].name] = Failure(reason=str(error), is_error=True)
            attempt.to_ask.clear()
            return
        attempt.spent_usd += self.paid.spent_usd - spent_before
        for part, reply in zip(parts, replies, strict=True):
            if failure := self._keep(part, reply):
                attempt.failures[part.name] = failure
                self.backlog.state.times_failed[part.name] = self._times_failed(part) + 1
            is_error = isinstance(reply, SitekbError)
            is_useless = not self.backlog.replies.has(part, self.backlog.questioner.name)
            attempt.errors_in_a_row = attempt.errors_in_a_row + 1 if is_error else 0
            attempt.useless_in_a_row = attempt.useless_in_a_row + 1 if is_useless else 0
        if attempt.errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
            attempt.to_ask.clear()
        elif attempt.useless_in_a_row >= MAX_USELESS_IN_A_ROW:
            attempt.failures[parts[-1].name] = Failure(reason=_NO_USE, is_error=True)
            attempt.to_ask.clear()

    def _keep(self, part: NamedPassage, reply: Reply | SitekbError) -> Failure | None:
        replies, questioner = self.backlog.replies, self.backlog.questioner
        if isinstance(reply, SitekbError):
            return Failure(reason=str(reply), is_error=True)
        if reply.ending is Ending.CUT_OFF and part.halves():
            replies.mark_cut_off(part, questioner.name)
        elif reply.ending is Ending.COMPLETE and read_reply(reply.text) is not None:
            when = self.now().isoformat(timespec="seconds")
            stored = StoredReply(text=reply.text, model=questioner.model, extracted_at=when)
            replies.save(part, questioner.name, stored)
        else:
            return Failure(reason=_BAD_REPLIES[reply.ending])
        return None
