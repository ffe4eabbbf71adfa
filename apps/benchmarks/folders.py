"""Turns a stored revision back into files, to download as a ZIP or to correct in a folder."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from apps.benchmarks.models import Revision, StoredFile, StoredProtocol
from apps.benchmarks.storage import check_available, local_copy, open_stored
from paribus.benchmark.hashing import digest
from paribus.loading.protocol import protocol_files, protocol_table

FolderContents = dict[str, StoredFile | str]
"""The files of a folder by relative path. Each is a stored file, or the text to write."""


def revision_files(
    revision: Revision, protocol: StoredProtocol, folder: str, /, **changes: Any
) -> FolderContents:
    """Return a revision's manifest and items under `folder`, and its databases in a folder beside it.

    `changes` replace keys of the manifest.
    """
    benchmark = revision.benchmark
    databases = list(revision.databases.select_related("file"))
    # The folder is named by its content, so two revisions with the same databases share it.
    databases_hash = digest("databases", {database.path: database.file_id for database in databases})
    databases_folder = f"databases-{databases_hash[:8]}"
    items_name = safe_file_name("items", revision.items_file_name)
    manifest = {
        "benchmark": benchmark.slug,
        "title": benchmark.title,
        "kind": benchmark.kind,
        "revision": revision.label,
        "released": revision.released,
        "licence": revision.licence,
        "gold": "hidden" if benchmark.hidden_gold else None,
        "submissions_per_day": benchmark.submissions_per_day,
        "attempts_per_system": benchmark.attempts_per_system,
        "variant_of": benchmark.variant_of,
        "items": items_name,
        "databases": f"../{databases_folder}" if databases else None,
        **revision.reading,
        "protocol": protocol_table(protocol.rules),
        **changes,
    }
    return {
        f"{folder}/benchmark.toml": tomli_w.dumps({key: value for key, value in manifest.items() if value}),
        f"{folder}/{items_name}": revision.items_file,
        **{f"{folder}/{name}": text for name, text in protocol_files(protocol.rules).items()},
        **{f"{databases_folder}/{database.path}": database.file for database in databases},
    }


def files_with_front_page(revision: Revision, folder: str) -> FolderContents:
    """Return a revision's files, with the benchmark's front page and tracks, to be hosted elsewhere."""
    benchmark = revision.benchmark
    tracks = [
        {key: value for key, value in track.definition._asdict().items() if value}
        for track in benchmark.tracks.all()
    ]
    front_page = {
        "description": benchmark.description,
        "about": "README.md" if benchmark.about else None,
        "citation": benchmark.citation,
        "links": benchmark.links,
        "tracks": tracks,
    }
    files = revision_files(revision, revision.protocol, folder, **front_page)
    if benchmark.about:
        files[f"{folder}/README.md"] = benchmark.about + "\n"
    return files


def prompt_files(revision: Revision) -> FolderContents:
    """Return a revision's prompts and databases. Tags are left out, since they too can give gold away."""
    lines = []
    for item in revision.items.only("name", "position", "prompt"):
        key: dict[str, Any] = {"id": item.name} if revision.has_ids else {"position": item.position}
        lines.append(json.dumps(key | item.prompt) + "\n")
    databases = revision.databases.select_related("file")
    return {
        "prompts.jsonl": "".join(lines),
        **{f"databases/{database.path}": database.file for database in databases},
    }


def safe_file_name(stem: str, original: str) -> str:
    """Return a safe file name: `stem`, with the original name's extension if that is short and plain."""
    suffix = PurePosixPath(original).suffix
    return stem + (suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", suffix) else "")


def size_of(contents: FolderContents) -> int:
    """Return about how many bytes the files take, uncompressed."""
    return sum(len(content) if isinstance(content, str) else content.size for content in contents.values())


def write_files(contents: FolderContents, root: Path) -> None:
    """Create the files under `root`.

    A stored file becomes a symbolic link to this host's copy of it, so it must not be written to.
    """
    for name, content in contents.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            path.symlink_to(local_copy(content).path)


def zip_response(contents: FolderContents, name: str) -> StreamingHttpResponse:
    """Return a response that streams the files as a ZIP."""
    # Once the response has begun, it is too late to say that a file is missing.
    for content in contents.values():
        if isinstance(content, StoredFile):
            check_available(content)
    headers = {"Content-Disposition": content_disposition_header(True, f"{slugify(name)}.zip")}
    return StreamingHttpResponse(_stream_zip(contents), content_type="application/zip", headers=headers)


def _stream_zip(contents: FolderContents) -> Iterator[bytes]:
    """Yield a ZIP of the files a block at a time, since databases can be larger than memory."""
    buffer = _StreamBuffer()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in contents.items():
            if isinstance(content, str):
                archive.writestr(name, content)
                continue
            needs_zip64 = content.size > 2**30
            with (
                open_stored(content) as source,
                archive.open(name, "w", force_zip64=needs_zip64) as member,
            ):
                for block in source.chunks(2**20):
                    member.write(block)
                    yield buffer.take()
    yield buffer.take()


class _StreamBuffer(io.RawIOBase):
    """A write-only file that holds what is written until it is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return memoryview(data).nbytes

    def take(self) -> bytes:
        taken = bytes(self._written)
        self._written = bytearray()
        return taken
