"""Which of the places that a seed leads to become seeds as well, and for how long. Pure."""

from dataclasses import dataclass, field

from shared.site.seeds import changes_host, may_adopt, not_adopted
from shared.store.codec import Stored


class SeedMoves(Stored):
    """Where each seed led when a crawl last saw that, whether the place was adopted or not."""

    led_to: dict[str, list[str]] = {}


@dataclass
class Adoption:
    known: tuple[str, ...] = ()  # the last run's seeds
    before: SeedMoves = field(default_factory=SeedMoves)
    has_documents: bool = False
    led_to: dict[str, list[str]] = field(default_factory=dict)  # in this run
    notes: list[str] = field(default_factory=list)

    def accepts(self, seed: str, source: str, target: str, *, permanent: bool) -> bool:
        """Judge one redirect on the way from a seed."""
        if not may_adopt(source, target, permanent=permanent):
            self._note(not_adopted(seed, target))
            return False
        if target not in self.led_to.setdefault(seed, []):
            self.led_to[seed].append(target)
        if not changes_host(source, target):
            return True
        # One night's redirect to a parked domain must not bring that domain's pages in.
        if self.has_documents and target not in (*self.known, *self.before.led_to.get(seed, ())):
            self._note(
                f"{seed} redirects to another host, {target}, which was not adopted: it will be if "
                "the next run finds the same. If that is the site, give it as the seed."
            )
            return False
        self._note(
            f"{seed} redirects to another host, {target}, which is crawled for as long as that "
            "lasts. If that is the site, give it as the seed."
        )
        return True

    def has_ended(self, url: str, answered: dict[str, bool]) -> bool:
        """Tell whether the seeds that led to a place all lead to a real page elsewhere now."""
        sources = [seed for seed in answered if url in self.before.led_to.get(seed, ())]
        return all(answered[seed] for seed in sources or answered)

    def moves(self, seeds: tuple[str, ...]) -> SeedMoves:
        """What to remember: this run's redirects, and earlier ones to what is still a seed."""
        led_to = {seed: list(urls) for seed, urls in self.led_to.items()}
        for seed, urls in self.before.led_to.items():
            for url in urls:
                if url in seeds and url not in led_to.setdefault(seed, []):
                    led_to[seed].append(url)
        return SeedMoves(led_to=led_to)

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
