"""A manifest and the files that it names, read and hashed."""

from collections.abc import Mapping
from dataclasses import dataclass

from paribus.errors import naming
from paribus.kinds import KINDS
from paribus.manifests import Manifest
from paribus.protocols import Protocol
from paribus.revisions import Database, Revision
from paribus.tables import Table


@dataclass(frozen=True)
class LoadedRevision:
    manifest: Manifest
    revision: Revision
    protocol: Protocol
    databases: Mapping[str, Database]


def load_revision(manifest: Manifest) -> LoadedRevision:
    with naming(manifest.path):
        kind = KINDS[Table({"kind": manifest.kind}).choice("kind", KINDS)]
        settings = Table(manifest.protocol, "protocol")
        protocol = kind.protocol(settings)
        settings.finish()
    revision, databases = kind.read(manifest, protocol)
    return LoadedRevision(manifest, revision, protocol, databases)
