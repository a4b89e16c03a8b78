"""A few files beside the live page, each changed in its own way, to see what Bedrock does then.

No manifest names them, so the page's runs leave them alone, and its ingestion jobs take them in.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from botocore.exceptions import ClientError

from shared.corpus.document import lay_out
from shared.index.base import Hit, Query
from shared.index.bedrock import MAX_RESULTS, BedrockIndex
from shared.index.knowledge_base import Documents
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys
from sitekb.doctor.facts import Facts, settle

_NAMES = ("changed", "dropped", "rewritten", "retitled", "orphan")
_SECTION = "probe"
_FIRST, _SECOND = "This is the first text of a test.", "This is the second text of a test."
_NEW_TITLE = "Volcanoes erupt molten basalt"
_OVERSIZED_BYTES = 11_000  # past every store's limit on a sidecar
_UNDATED = "not settled: updatedAt does not follow changes"


@dataclass
class Probes:
    index: BedrockIndex
    site: str
    facts: Facts
    _before: Documents = field(default_factory=dict)
    _score_before: float = 0

    def write(self) -> None:
        for name in _NAMES:
            self._write(name)
        self.index.store.delete([self._key("orphan")])

    def after_first_job(self) -> None:
        self._settle("A listing takes 1,000 documents a page", self._lists_a_thousand)
        self._settle("A document can be looked up", self._looks_up)
        self._settle("So can an address of over 128 characters", self._looks_up_long)
        self._settle(
            "A sidecar with no document is", lambda: self._status(f"orphan.md{SIDECAR_SUFFIX}")
        )
        self._settle("A search can be HYBRID", lambda: self._searches(overrideSearchType="HYBRID"))
        in_filter = {"in": {"key": "site", "value": [self.site]}}
        self._settle("A search can filter with `in`", lambda: self._searches(filter=in_filter))
        self._settle("Scores of the same and of unrelated words", self._scores)

    def change(self) -> None:
        self._write("changed", text=_SECOND)
        self._write("dropped", text=_SECOND, sidecar_bytes=_OVERSIZED_BYTES)
        self._write("rewritten")
        self._write("retitled", title=_NEW_TITLE)

    def after_change(self) -> None:
        self._settle(
            "A change leaves only the new text", lambda: self._texts("changed") == {_SECOND}
        )
        self._settle("A change moves updatedAt", lambda: self._has_moved("changed"))
        self._settle("An update that is dropped", self._dropped)
        self._settle("Writing the same bytes indexes them again", self._notices_rewrites)
        self._settle("A new embedded attribute is embedded", self._embeds_new_title)

    def delete(self) -> None:
        keys = [self._key(name) for name in _NAMES]
        self.index.store.delete([*keys, *(key + SIDECAR_SUFFIX for key in keys)])

    def after_last_job(self) -> None:
        self._settle("A deleted document is", lambda: self._status("changed.md"))

    def _write(
        self, name: str, text: str = _FIRST, title: str = "Test", sidecar_bytes: int = 0
    ) -> None:
        files = lay_out(
            f"# Test\n\n{text}",
            url=f"https://sitekb.invalid/{name}",
            title=title,
            section=_SECTION,
            date=0,
            attributes={"site": self.site},
        )
        self.index.store.put(self._key(name) + SIDECAR_SUFFIX, files.sidecar.ljust(sidecar_bytes))
        self.index.store.put(self._key(name), files.document)

    def _key(self, name: str) -> str:
        return f"{SiteKeys(self.site).docs}{name}.md"

    def _settle(self, question: str, find_out: Callable[[], bool | str]) -> None:
        settle(self.facts, question, find_out)

    def _lists_a_thousand(self) -> bool:
        list_documents = self._agent.list_knowledge_base_documents
        return _is_accepted(lambda: list_documents(**self.index.source, maxResults=1000))

    def _looks_up(self) -> bool:
        self._before = self.index.look_up([self._key(name) for name in _NAMES])
        return self._key("changed") in self._before

    def _looks_up_long(self) -> bool:
        return _is_accepted(lambda: self._details(self._key("x" * 128)))

    def _details(self, key: str) -> Any:
        address = {"dataSourceType": "S3", "s3": {"uri": f"s3://{self.index.store.bucket}/{key}"}}
        get_documents = self._agent.get_knowledge_base_documents
        return get_documents(**self.index.source, documentIdentifiers=[address]).get(
            "documentDetails"
        )

    def _status(self, file: str) -> str:
        details = self._details(SiteKeys(self.site).docs + file)
        return str(details[0]["status"]) if details else "not mentioned"

    def _searches(self, **options: Any) -> bool:
        return _is_accepted(lambda: self.index.retrieve(_FIRST, {"numberOfResults": 1, **options}))

    def _hits(self, name: str, question: str) -> list[Hit]:
        query = Query(question, MAX_RESULTS, site=self.site, section=_SECTION)
        return [hit for hit in self.index.passages(query) if hit.source_url.endswith(f"/{name}")]

    def _score(self, question: str) -> float:
        return max((hit.score for hit in self._hits("retitled", question)), default=0)

    def _scores(self) -> str:
        self._score_before = self._score(_NEW_TITLE)
        return f"{self._score(_FIRST):.2f} and {self._score_before:.2f}"

    def _texts(self, name: str) -> set[str]:
        found = " ".join(hit.text for hit in self._hits(name, _FIRST))
        return {text for text in (_FIRST, _SECOND) if text in found}

    def _has_moved(self, name: str) -> bool:
        key = self._key(name)
        before, after = self._before.get(key), self.index.look_up([key]).get(key)
        return bool(before and after and before.updated != after.updated)

    def _dropped(self) -> str:
        texts = self._texts("dropped")
        if _SECOND in texts:
            return "not settled: an oversized sidecar was accepted"
        fate = "keeps its old text" if texts else "loses its old text"
        return f"{fate}, and is {self._status('dropped.md')}"

    def _notices_rewrites(self) -> bool | str:
        return self._has_moved("rewritten") if self._has_moved("changed") else _UNDATED

    def _embeds_new_title(self) -> bool | str:
        if not self._score_before:
            return "not settled: the first search did not find the file"
        return self._score(_NEW_TITLE) > self._score_before + 0.01

    @cached_property
    def _agent(self) -> Any:
        return self.index.session.client("bedrock-agent")


def _is_accepted(request: Callable[[], object]) -> bool:
    try:
        request()
    except ClientError as error:
        if error.response["Error"]["Code"] != "ValidationException":
            raise
        return False
    return True
