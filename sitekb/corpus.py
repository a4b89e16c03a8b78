"""The corpus that `--data` or `--stack` selects."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from shared.corpus.reports import Report, recent_reports
from shared.errors import SettingsError, SiteBusy, SitekbError
from shared.index.base import Index
from shared.run.request import Request
from shared.run.services import Services
from shared.run.site_settings import has_documents
from shared.run.workflow import run_here
from shared.store.keys import SITES
from sitekb.output import progress

_LOCK_POLL_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class Corpus(Services):
    """A run's services, and what the commands do with them. `StackCorpus` is the deployed kind."""

    index: Index

    def site_names(self) -> list[str]:
        """Name the sites that have state or documents. A folder may be someone else's."""
        names = {n for n in self.store.folders(SITES) if any(recent_reports(self.store, n))}
        for name in set(self.store.folders("docs/")) - names:
            if has_documents(self.store, name):
                names.add(name)
        return sorted(names)

    def select_sites(self, only: str | None) -> list[str]:
        """Name the sites that are configured or stored, or check the one that was asked for."""
        names = sorted({*self.config().sites, *self.site_names()})
        if only is not None and only not in names:
            raise SettingsError(
                f"This corpus has no site {only!r}; it has {', '.join(names) or 'none'}."
            )
        return names if only is None else [only]

    @property
    def empty_message(self) -> str:
        return f"This corpus has no site yet: start with `sitekb run URL{self.flags}`."

    def execute_all(self, requests: Iterable[Request], wait_seconds: float = 0) -> list[Report]:
        """Carry out each request, so that one site's mistake does not stop the others."""
        reports = []
        for request in requests:
            try:
                reports.append(self._execute_in_turn(request, wait_seconds))
            except SitekbError as error:
                reports.append(Report.of_failure(request.site, f"{request.site}: {error}"))
        return reports

    def _execute_in_turn(self, request: Request, wait_seconds: float) -> Report:
        deadline = time.monotonic() + wait_seconds
        while True:
            try:
                return self.execute(request)
            except SiteBusy:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_LOCK_POLL_SECONDS)

    def execute(self, request: Request) -> Report:
        """Carry out a run, and show its progress."""
        with progress() as show:
            return replace(self, on_progress=show)._run(request)

    def _run(self, request: Request) -> Report:
        return run_here(self, request)
