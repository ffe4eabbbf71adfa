"""A manifest and the files that it names, read and hashed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from paribus.errors import Refusal, naming
from paribus.home import home
from paribus.judging.judgments import Judgment, LocalJudgments
from paribus.kinds import KINDS
from paribus.kinds.base import Means, Scorer
from paribus.load.host import Host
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
    table: Path | None
    judgments: Mapping[str, Judgment]
    """Those of `table`, by key."""

    def scorer(self, host: Host, cached_since: float = 0) -> Scorer:
        """On this machine, with no site."""
        judgments = LocalJudgments(self.judgments, home() / "judgments.sqlite")
        return KINDS[self.protocol.scorer].scorer(
            self.protocol, Means(host, self.databases, judgments, cached_since)
        )

    @property
    def files(self) -> list[Path]:
        """All that loading it read."""
        return [
            self.manifest.path,
            self.manifest.items,
            *filter(None, [self.table]),
            *(each.path for each in self.databases.values()),
        ]


def load_revision(manifest: Manifest) -> LoadedRevision:
    with naming(manifest.path):
        manifest.confined(manifest.items, "items")
        manifest.confined(manifest.databases or manifest.path, "databases")
        kind = KINDS[Table({"kind": manifest.kind}).choice("kind", KINDS)]
        settings = Table(manifest.protocol, "protocol")
        protocol = kind.protocol(settings)
        settings.finish()
    revision, databases = kind.read(manifest, protocol)
    if kind.by_group(protocol.primary_metric) and not any(item.group for item in revision.items):
        raise Refusal(f"{manifest.path}: {protocol.primary_metric} needs groups. Set group under [columns].")
    return LoadedRevision(
        manifest, revision, protocol, databases, *kind.judgments(manifest, protocol, revision)
    )
