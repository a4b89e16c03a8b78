"""The corpus that `--data` or `--stack` selects."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from shared.corpus.reports import Report, recent_reports
from shared.errors import SettingsError, SitekbError
from shared.index.base import Index
from shared.run.request import Request
from shared.run.services import Services
from shared.run.workflow import run_here
from shared.runtime.local import local_services
from shared.store.base import Store
from shared.store.keys import SITES, SiteKeys, is_document_key
from sitekb.options import DEFAULT_CONFIG, DEFAULT_DATA
from sitekb.output import progress

if TYPE_CHECKING:
    from sitekb.deployment import Deployment


@dataclass(frozen=True)
class Corpus:
    services: Services
    deployment: "Deployment | None" = None

    @property
    def flags(self) -> str:
        return self.services.flags

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def index(self) -> Index:
        assert self.services.index
        return self.services.index

    def site_names(self) -> list[str]:
        """Name the sites that have state or documents. A folder may be someone else's."""
        names = {n for n in self.store.folders(SITES) if any(recent_reports(self.store, n))}
        for name in set(self.store.folders("docs/")) - names:
            if any(map(is_document_key, self.store.keys(SiteKeys(name).docs))):
                names.add(name)
        return sorted(names)

    def select_sites(self, only: str | None) -> list[str]:
        """Name the sites that are configured or stored, or check the one that was asked for."""
        names = sorted({*self.services.config().sites, *self.site_names()})
        if only is not None and only not in names:
            raise SettingsError(
                f"This corpus has no site {only!r}; it has {', '.join(names) or 'none'}."
            )
        return names if only is None else [only]

    @property
    def empty_message(self) -> str:
        return f"This corpus has no site yet: start with `sitekb run URL{self.flags}`."

    def execute_all(self, requests: Iterable[Request]) -> list[Report]:
        """Carry out each request, so that one site's mistake does not stop the others."""
        reports = []
        for request in requests:
            try:
                reports.append(self.execute(request))
            except SitekbError as error:
                reports.append(Report.of_failure(request.site, f"{request.site}: {error}"))
        return reports

    def execute(self, request: Request) -> Report:
        """Carry out a run, here or in the stack, and show its progress."""
        with progress() as show:
            services = replace(self.services, on_progress=show)
            if self.deployment:
                return self.deployment.execute(services, request)
            return run_here(services, request)


def connect(data: Path | None, stack: str | None, config: Path | None = None) -> Corpus:
    if stack is not None:
        if data is not None:
            raise SettingsError("Give --data for a local corpus or --stack for a stack, not both.")
        if config is not None:
            raise SettingsError(
                f"A stack uses its published settings: run `sitekb publish --config {config} "
                f"--stack {stack}` first, and leave out --config here."
            )
        from sitekb.deployment import Deployment  # boto3 is slow to import

        deployment = Deployment.find(stack)
        return Corpus(deployment.stack.services(deployment.session), deployment)

    folder = (data or DEFAULT_DATA).expanduser()
    if folder.exists() and not folder.is_dir():
        raise SettingsError(f"--data must be a folder, and {folder} is a file.")
    return Corpus(local_services(folder, config_path(config), f" --data {data}" if data else ""))


def config_path(given: Path | None) -> Path | None:
    return given or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
