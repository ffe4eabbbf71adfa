"""Loading a revision: reading and hashing the items, data files and protocol that a manifest names."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from paribus.benchmark.dataset import DataFile, Dataset
from paribus.benchmark.front_page import MAX_TEXT_LENGTH
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import parse_table
from paribus.errors import Refusal, prefix_errors, quoted
from paribus.files import check_limit, decode, read_bytes
from paribus.kinds.registry import executor_of, get_kind, item_format_of
from paribus.loading.protocol import check_can_score, read_protocol
from paribus.runtime.environment import home_folder
from paribus.runtime.host import Host
from paribus.scoring.executor import Executor, ScoringContext
from paribus.scoring.judgments import Judgment, LocalJudgmentStore
from paribus.values import normalize_newlines


class LoadedRevision(Struct, frozen=True):
    """A manifest together with everything that it names, ready for scoring."""

    manifest: Manifest
    dataset: Dataset
    protocol: Protocol
    data_files: Mapping[str, DataFile]
    judgments_file: Path | None = None
    judgments: Mapping[str, Judgment] = field(default_factory=dict)
    """The labels in `judgments_file`, by their keys."""

    def local_executor(self, host: Host, cached_since: float = 0) -> Executor:
        """Return an executor that scores answers on this machine, with no site."""
        judgments = LocalJudgmentStore(self.judgments, home_folder() / "judgments.sqlite")
        return executor_of(self.protocol, ScoringContext(host, self.data_files, judgments, cached_since))

    @property
    def files(self) -> list[Path]:
        """Return the path of every file that was read to load the revision."""
        paths = [self.manifest.path, self.manifest.items]
        if self.manifest.about:
            paths.append(self.manifest.path.parent / self.manifest.about)
        if self.judgments_file:
            paths.append(self.judgments_file)
        for key in get_kind(self.protocol.kind).settings.files:
            paths.append(self.manifest.path.parent / self.manifest.protocol[key].strip())
        return paths + [data_file.path for data_file in self.data_files.values()]


def load_revision(manifest: Manifest) -> LoadedRevision:
    with prefix_errors(manifest.path):
        manifest.check_path_allowed(manifest.items, "items")
        if manifest.databases:
            manifest.check_path_allowed(manifest.databases, "databases")
        manifest = with_about_text(manifest)
        protocol = read_protocol(manifest.kind, manifest.protocol, partial(_read_named_file, manifest))
        item_format = item_format_of(protocol)
        # A fault here is the manifest's, and would later be laid on the items file.
        parse_table(item_format.columns_type, manifest.columns, "columns")
    dataset, data_files = item_format.load(manifest)
    with prefix_errors(manifest.path):
        check_can_score(protocol, dataset.items)
    return _with_judgments(LoadedRevision(manifest, dataset, protocol, data_files))


def with_about_text(manifest: Manifest) -> Manifest:
    """Return the manifest with the text of the Markdown file that it names under `about`, if any."""
    return (
        manifest.updated(about_text=_read_named_file(manifest, manifest.about))
        if manifest.about
        else manifest
    )


def check_trusted(manifest: Manifest, *, trust_scorer: bool) -> None:
    """Refuse a manifest that brings code of its own, unless the user has said that they trust it."""
    if get_kind(manifest.kind).runs_own_code and not trust_scorer:
        raise Refusal(
            f"This benchmark has a scorer of its own, {quoted(manifest.protocol.get('scorer'))}, "
            "which would run with all your rights. "
            "Read it, then give --trust-scorer (trust_scorer=True in Python)."
        )


def _read_named_file(manifest: Manifest, name: str) -> str:
    """Return the text of a file that the manifest names, which is the same however its lines end."""
    path = manifest.path.parent / name
    manifest.check_path_allowed(path, quoted(name))
    with prefix_errors(name):
        text = str(normalize_newlines(decode(read_bytes(path))))
        check_limit(len(text), MAX_TEXT_LENGTH, "characters")
    return text


def _with_judgments(loaded: LoadedRevision) -> LoadedRevision:
    """Read the table of labels that the manifest names for its judge, if it names one."""
    manifest = loaded.manifest
    judge = loaded.protocol.judge
    if judge is None or "judgments" not in manifest.protocol["judge"]:
        return loaded
    from paribus.kinds.judged.table import read_judgments

    path = manifest.path.parent / manifest.protocol["judge"]["judgments"]
    with prefix_errors(path):
        manifest.check_path_allowed(path, "judgments")
        judgments = read_judgments(read_bytes(path), judge, loaded.dataset.items)
    return replace(loaded, judgments_file=path, judgments=judgments)
