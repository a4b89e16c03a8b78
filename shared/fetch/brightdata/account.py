"""What is configured of a Bright Data account, on this machine or in a stack."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from shared.errors import SettingsError

if TYPE_CHECKING:
    from shared.fetch.brightdata.client import BrightData


@dataclass(frozen=True)
class Destination:
    """The bucket that Bright Data delivers to, and the role that it assumes to do so."""

    bucket: str
    region: str
    role_arn: str
    external_id: str


@dataclass(frozen=True)
class Account:
    read_token: Callable[[], str] = lambda: ""
    unlocker_zone: str = ""
    serp_zone: str = ""
    destination: Destination | None = None  # without one, snapshots are downloaded
    stack: str = ""  # whose secret and parameters hold all this, if not the environment
    api_url: str = field(default_factory=lambda: os.environ.get("BRIGHTDATA_API_URL", ""))

    @cached_property
    def api(self) -> "BrightData":
        from shared.fetch.brightdata.client import BrightData  # the HTTP stack is slow to import

        if not (token := self.read_token().strip()):
            raise SettingsError(f"This needs a Bright Data API token: {self.how_to_set_token}.")
        return BrightData(
            token, self.api_url, unlocker_zone=self.unlocker_zone, serp_zone=self.serp_zone
        )

    @property
    def how_to_set_token(self) -> str:
        return f"run `sitekb token --stack {self.stack}`" if self.stack else "set BRIGHTDATA_TOKEN"

    @property
    def unlocker_setting(self) -> str:
        return "the stack's UnlockerZone" if self.stack else "BRIGHTDATA_UNLOCKER_ZONE"

    @property
    def serp_setting(self) -> str:
        return "the stack's SerpZone" if self.stack else "BRIGHTDATA_SERP_ZONE"
