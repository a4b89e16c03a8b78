"""Fetching one page in each way, within robots.txt and the budget."""

from collections.abc import Callable
from uuid import uuid4

from shared.codes import Code
from shared.discover.survey import robots_reader
from shared.errors import SettingsError, SitekbError
from shared.fetch.base import Target
from shared.fetch.brightdata.blocked_files import fetch_file
from shared.fetch.brightdata.client import BrightData
from shared.fetch.brightdata.unlocker import unlock_page
from shared.fetch.direct import fetch_page
from shared.fetch.http.client import HttpClient
from shared.fetch.per_page import Row, is_billed
from shared.fetch.robots import Robots
from shared.records.record import to_record
from shared.run.services import Services
from shared.site.settings import Site
from sitekb.render_check.advice import Attempt, Way, examine

_PAID_WAYS: tuple[Way, ...] = ("unlocked", "rendered")


class Fetches:
    """`paid` counts the requests that Bright Data bills."""

    def __init__(self, services: Services, site: Site, probe: str | None) -> None:
        self.paid = 0
        self._services, self._site, self._probe = services, site, probe
        self._budget = services.budget()
        self._purpose = f"render-check/{uuid4().hex[:12]}"
        self._web = HttpClient(site)
        self._lacking = _what_unlocker_lacks(services)  # why no further request is paid for
        unblock = None if self._lacking else self._buy_file
        self._robots = Robots({}, robots_reader(self._web, unblock))
        self._web.obey(self._robots.crawl_delay)

    def compare(self, url: str, on_start: Callable[[Way], None]) -> list[Attempt]:
        on_start("plain")
        self._require_allowed(url)
        # A ban raises for a redirect too, because Web Unlocker would follow it.
        row = fetch_page(self._web, self._require_allowed, Target(url))
        if row.get("error_code") == Code.NOT_A_PAGE:
            self._lacking = "Only a page is paid for."
        attempts = [self._examine("plain", row)]
        for way in _PAID_WAYS:
            if not self._lacking:
                on_start(way)
                try:
                    attempts.append(self._examine(way, self._unlock(url, way)))
                    continue
                except SitekbError as error:  # the budget or the account, and not the page
                    self._lacking = str(error)
            attempts.append(Attempt(way, "not tried", self._lacking))
        return attempts

    def _require_allowed(self, url: str) -> None:
        if not self._robots.allows(url):
            raise SitekbError(f"robots.txt bans {url}, so sitekb does not fetch it.")

    def _examine(self, way: Way, row: Row) -> Attempt:
        record = to_record(row)
        assert record  # our own rows always name their address
        return examine(way, record, self._site, self._probe)

    def _unlock(self, url: str, way: Way) -> Row:
        api, country = self._reserve(), self._site.country
        try:
            row = unlock_page(api, Target(url), render=way == "rendered", country=country)
        except SitekbError:
            self._release()
            raise
        if not is_billed(row):
            self._release()
        return row

    def _buy_file(self, url: str) -> bytes | None:
        if (file := fetch_file(self._reserve(), url, self._services.poll_seconds)) is None:
            self._release()
        return file

    def _reserve(self) -> BrightData:
        if self._budget.reserve(self._purpose, self.paid + 1) <= self.paid:
            self._budget.settle(self._purpose, self.paid)
            raise SitekbError(self._budget.exhausted_message)
        self.paid += 1
        return self._services.brightdata()

    def _release(self) -> None:
        self.paid -= 1
        self._budget.settle(self._purpose, self.paid)


def _what_unlocker_lacks(services: Services) -> str:
    zone = f"It needs a Web Unlocker zone: set {services.zone_setting}."
    try:
        return "" if services.brightdata().unlocker_zone else zone
    except SettingsError as error:
        return str(error) if services.unlocker_zone else f"{error} {zone}"
