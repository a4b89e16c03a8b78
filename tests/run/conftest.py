import pytest

from shared.store.folder import FolderStore
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryWebsite
from tests.standins.website import Website


@pytest.fixture
def corpus(tmp_path):
    return Corpus(FolderStore(tmp_path))


@pytest.fixture
def either(either_store):
    """The same corpus on each kind of store."""
    return Corpus(either_store)


@pytest.fixture
def web():
    with Website() as website:
        yield website


@pytest.fixture
def quick_web(monkeypatch):
    return MemoryWebsite(monkeypatch)


@pytest.fixture
def vendor():
    with BrightDataStandIn() as stand_in:
        yield stand_in
