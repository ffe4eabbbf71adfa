"""A dataset that is loaded from the database is the one that was read from the revision's files."""

import pytest

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Revision
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from tests.support.needs import ROOT

MANIFESTS = sorted(ROOT.glob("examples/**/benchmark.toml"))


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: str(path.parent.relative_to(ROOT)))
def test_its_items_hashes_and_listings_are_the_same(add_manifest, manifest):
    add_manifest(manifest)
    revision = Revision.objects.get()
    stored = dataset_of(revision)
    read = load_revision(read_manifest(manifest)).dataset
    assert (stored.hashed_items, stored.listings) == (read.hashed_items, read.listings)
    assert stored.fingerprint == revision.fingerprint
