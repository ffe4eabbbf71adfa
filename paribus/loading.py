"""A manifest and the files that it names, read and hashed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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

    @property
    def files(self) -> list[Path]:
        """All that loading it read."""
        return [self.manifest.path, self.manifest.items, *(each.path for each in self.databases.values())]


def load_revision(manifest: Manifest) -> LoadedRevision:
    with naming(manifest.path):
        manifest.confined(manifest.items, "items")
        manifest.confined(manifest.databases or manifest.path, "databases")
        kind = KINDS[Table({"kind": manifest.kind}).choice("kind", KINDS)]
        settings = Table(manifest.protocol, "protocol")
        protocol = kind.protocol(settings)
        settings.finish()
    revision, databases = kind.read(manifest, protocol)
    return LoadedRevision(manifest, revision, protocol, databases)
