"""After the last fetch of a site with a login, see that the login still opens a private page.

A few such pages are remembered from run to run. Others are looked for only while there are too few.
One credential may expire while another works, so each of several is also checked by itself.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from shared.clean.hashes import visible_text
from shared.clean.text import words
from shared.codes import Code
from shared.corpus.doubt import Answer
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Observation
from shared.discover.frontier_entry import FrontierEntry
from shared.discover.shapes import shape
from shared.errors import SitekbError
from shared.fetch.base import Target
from shared.fetch.choosing import chosen_kind, fallbacks
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.registry import FILE, FetcherKind
from shared.normalize.observe import observe
from shared.reconcile.answers import interpret
from shared.reconcile.private_pages import first_lock, is_much
from shared.records.record import to_record
from shared.run.collect_evidence import gather_evidence
from shared.run.fetch import fetchers_for
from shared.run.run_files import load_frontier
from shared.run.state import Context, Phase, Run
from shared.store import codec
from shared.store.keys import SiteKeys
from shared.urls import origin

PRIVATE_PAGES = 3  # to remember, as any of them may be deleted or made public
SPARE_TRIES = 10  # pages that a run tries in all, once one of them is private
MAX_MISSES = 20  # pages that have lost their text too, as each try is a failed login to the site
_PUBLIC_SECONDS = 30 * 86400  # after which pages that were public are looked at again
_WARNING = (
    "This site is crawled with a login. Whoever can query the Knowledge Base, or read this corpus, "
    "can read its private pages."
)


class KnownPages(codec.Stored):
    private: list[str] = []
    public: dict[str, str] = {}  # with the fingerprint of the text that anyone gets
    public_since: float = 0
    has_warned: bool = False
    # What one run has tried, so that its next step goes on from there.
    run_id: str = ""
    tried: set[str] = set()
    by_header: dict[str, "KnownPages"] = {}  # the same for one credential, if there are several

    def begin(self, run: Run) -> None:
        is_old = not 0 <= run.started.timestamp() - self.public_since < _PUBLIC_SECONDS
        if is_old and run.action == "crawl":
            self.public, self.public_since = {}, run.started.timestamp()
        if self.run_id != run.id:
            self.run_id, self.tried = run.id, set()


def check_login(context: Context) -> None:
    run, key = context.run, SiteKeys(context.run.site).login
    known = codec.load_or_new(context.store, key, KnownPages)
    context.services.on_progress("Checking the login", 0, 0)
    try:
        is_done = bool(run.report.error) or _check_each(context, known)
    except SitekbError as error:
        run.report.fail(str(error))
        is_done = True
    if is_done and not (run.report.error or known.has_warned):
        run.report.problems.insert(0, _WARNING)  # a summary shows only the first few
        known.has_warned = not run.report.dry_run
    if is_done:
        for each in (known, *known.by_header.values()):
            each.tried.clear()
        run.enter(Phase.COMMIT)
    codec.save(context.store, key, known)


def _check_each(context: Context, known: KnownPages) -> bool:
    """Return False if the step must return first. Raise SitekbError if a credential fails."""
    headers = fetchers_for(context, {}).http.login.credentials
    several = headers if len(headers) > 1 else ()
    known.by_header = {name: known.by_header.get(name) or KnownPages() for name in several}
    works = False
    for header, pages in {"": known, **known.by_header}.items():
        pages.begin(context.run)
        with ExitStack() as exits:
            if (private := _Check(context, pages, exits, header).find_private()) is None:
                return False
        works |= bool(private)
        if private or not context.run.report.dry_run:  # which may try out other patterns
            pages.private = private
    context.run.login_works = works
    return True


@dataclass(frozen=True)
class _Shown:
    seen: Observation
    words: frozenset[str] = frozenset()  # empty unless it is the page's own text

    @property
    def fingerprint(self) -> str:
        return self.seen.version.fingerprint if self.seen.version else ""


@dataclass
class _Check:
    context: Context
    known: KnownPages
    exits: ExitStack
    header: str  # the one credential to go without, or "" for all
    _built: dict[tuple[str, bool], PerPageFetcher] = field(default_factory=dict)

    def __post_init__(self) -> None:
        manifest = self.context.load_manifest()
        self.before, self.evidence = manifest.entries, gather_evidence(self.context, manifest)
        self.looks = interpret(self.before, self.evidence.seen.best)
        self.fetchers = fetchers_for(self.context, load_frontier(self.context).robots)
        self.stored = {url: e.version.fingerprint for url, e in self.before.items() if e.version}

    def find_private(self) -> list[str] | None:
        """Return the private pages that answer, or None if the step must return first."""
        run, known, texts = self.context.run, self.known, self._good_texts()
        if run.turned_away:
            if self.stored:
                raise SitekbError("The site asked for a pause before the login could be checked.")
            return []
        untried = (u for u in texts if known.public.get(u) != texts[u] and u not in known.tried)
        others = sorted(_shapes_in_turn(untried), key=lambda url: self._entry(url).is_file)
        private: list[str] = []
        for url in dict.fromkeys([*filter(texts.get, known.private), *others]):
            if self._is_private(url, texts[url]):
                private.append(url)
            if self._has_seen_enough(private, texts):
                break
            if url not in known.private and self.context.out_of_time():
                known.private = private or known.private
                return None
        if not private:
            self._judge_without_private_page()
        return private

    def _has_seen_enough(self, private: list[str], texts: Mapping[str, str]) -> bool:
        known = self.known
        if private:
            return len(private) == PRIVATE_PAGES or len(known.tried) >= SPARE_TRIES
        misses = (url for url in known.tried if known.public.get(url) != texts.get(url))
        return bool(known.private) and len(list(misses)) >= MAX_MISSES

    def _good_texts(self) -> dict[str, str]:
        """Return the fingerprint of each page that gets the login, and has not just failed."""
        texts = dict(self.stored)
        for url, look in self.looks.items():
            if look.answer is not Answer.GOOD:
                texts.pop(url, None)
            elif look.seen.version:
                texts[url] = look.seen.version.fingerprint
        origins = self.fetchers.http.login.origins
        return {u: t for u, t in texts.items() if origin(u) in origins and self._is_allowed(u)}

    def _is_allowed(self, url: str) -> bool:
        if planned := self.evidence.frontier.get(url):
            return planned.state != "refused"
        refusal = self.fetchers.file_refusal if self.before[url].is_file else self.fetchers.refusal
        return not refusal(url)

    def _entry(self, url: str) -> FrontierEntry | Entry:
        return self.evidence.frontier.get(url) or self.before[url]

    def _is_private(self, url: str, fingerprint: str) -> bool:
        self.known.tried.add(url)
        self.known.public.pop(url, None)
        # A page is tried twice at first, so that neither a mishap nor random text makes it private.
        only_with_login: frozenset[str] | None = None
        was_private = url in self.known.private
        for _ in range(1 if was_private else 2):
            without = self._fetch(url, logged_in=False)
            # Some sites hang up on every stranger. On one that has public pages, that is a mishap.
            has_failed = without.seen.reason.code is Code.CRAWL_ERROR
            if has_failed and self.known.public and not was_private:
                return False
            shown = without if without.fingerprint == fingerprint else self._fetch(url)
            is_new = bool(self.stored) and shown.fingerprint != self.stored.get(url)
            if not shown.words or (is_new and shown.seen.suspicion and shown is not without):
                return False
            only_with_login = (only_with_login or shown.words) & (shown.words - without.words)
            if without.words and not is_much(len(only_with_login), len(shown.words), is_new=is_new):
                self.known.public[url] = shown.fingerprint
                return False
        return True

    def _judge_without_private_page(self) -> None:
        """That is no fault if nothing is locked, and anyone now gets what was private."""
        lost = [
            url
            for url in self.known.private
            if url in self.stored and self._is_allowed(url)
            if self.known.public.get(url) != self.stored[url]
        ]
        # A lock does not tell which credential it wants.
        locked = None if self.header else first_lock(self.before, self.looks)
        if url := locked or next(iter(lost), None):
            raise SitekbError(self._cause(url))
        if self.known.public and not self.header:
            note = f"No page shows more with the login, which goes only to {self._origins}."
            self.context.run.report.note(note)

    def _cause(self, url: str) -> str:
        site, secrets = self.context.run.effective_settings, self.context.services.accounts.secrets
        verdict, answer = "The login has expired or is wrong", "no longer shows its text"
        if (look := self.looks.get(url)) and look.answer is not Answer.GOOD:
            answer = f"gave “{str(look.seen.reason).rstrip('.')}”"
            if look.seen.reason.code is Code.CRAWL_ERROR:
                verdict = "The site is failing, or the login has expired"
        page = f"page that needs the {self.header} header" if self.header else "private page"
        return (
            f"{verdict}: no {page} answers, and {url} {answer}. No document was changed. "
            f"To renew the credential, which goes only to {self._origins}, "
            f"{' and '.join(map(secrets.how_to_set, site.variables))}."
        )

    @property
    def _origins(self) -> str:
        return " and ".join(sorted(self.fetchers.http.login.origins))

    def _fetch(self, url: str, *, logged_in: bool = True) -> _Shown:
        """Fetch and clean a page as the run did. Nothing lands."""
        recipe, entry = self.context.run.recipe, self._entry(url)
        fetcher = self._fetcher(self._kind(entry), logged_in)
        record = to_record(fetcher.fetch(Target(url, spelling=entry.spelling)))
        assert record  # our own rows always name their address
        seen, draft = next(observe(record, recipe.site, recipe.scope, "", crawling=False))
        seen, files = recipe.finish(seen, draft, date=0) if draft else (seen, None)
        if not files or seen.outcome is not Outcome.PAGE:
            return _Shown(seen)
        return _Shown(seen, frozenset(words(visible_text(files.document.decode())).split()))

    def _kind(self, entry: FrontierEntry | Entry) -> FetcherKind:
        own = FILE if entry.is_file else chosen_kind(self.fetchers.site)
        others = fallbacks(self.fetchers.accounts, self.fetchers.site)
        return next((kind for kind in others if kind.name == entry.escalated_to), own)

    def _fetcher(self, kind: FetcherKind, logged_in: bool) -> PerPageFetcher:
        if (kind.name, logged_in) not in self._built:
            http = self.fetchers.http if logged_in else self.fetchers.http.without(self.header)
            fetcher = kind.build(replace(self.fetchers, http=http))
            assert isinstance(fetcher, PerPageFetcher)
            self._built[kind.name, logged_in] = self.exits.enter_context(closing(fetcher))
        return self._built[kind.name, logged_in]


def _shapes_in_turn(urls: Iterable[str]) -> Iterator[str]:
    """Take one address of each shape, then a second, so that a private section is met early."""
    by_shape: Mapping[str, list[str]] = defaultdict(list)
    for url in sorted(urls):
        by_shape[shape(url)].append(url)
    return filter(None, chain.from_iterable(zip_longest(*by_shape.values())))
