from shared.runtime.stack_config import stack_config
from shared.store.folder import FolderStore


def test_a_seed_inside_another_joins_its_site(tmp_path):
    seeds = "example.com/docs/api/, example.com/blog, example.com/docs/"
    config = stack_config(FolderStore(tmp_path), seeds)
    assert {name: len(site.seeds) for name, site in config.sites.items()} == {
        "example.com_blog": 1,
        "example.com_docs": 2,
    }
