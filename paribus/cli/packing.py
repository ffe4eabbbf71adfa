"""Choosing what `paribus submit` sends for a file: no more than a site needs, and compressed if large."""

import gzip
import io
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from paribus.benchmark.hashing import stream_sha256
from paribus.errors import Refusal
from paribus.files import MAX_ROWS, OFFLINE_LIMIT, open_file
from paribus.formats.importers import condensed_log, import_file
from paribus.formats.records import ImportedFile
from paribus.formats.source import Source
from paribus.formats.unpacking import TemporaryCopy, size_of
from paribus.offline.threads import ProgressCallback

_COMPRESSED_FROM_BYTES = 8 * 2**20
_PIECE_BYTES = 2**20


class PackedFile(NamedTuple):
    name: str
    data: bytes
    """What is sent."""
    original_size: int
    is_gzipped_original: bool = False
    """Whether the site should unpack it, so as to hold the owner's own file and know a repeat of it."""


def pack(path: Path, check_size: Callable[[int], None], progress: ProgressCallback) -> PackedFile:
    """Return what to send for a file. `check_size` is told the unpacked size, before it is compressed."""
    with open_file(path) as opened:
        file = opened if opened.seekable() else TemporaryCopy.of(_pieces(opened))
        source = Source(file, OFFLINE_LIMIT)
        size = size_of(file)
        log = _as_log(source)
        if log:
            file.seek(0)
            lines = condensed_log.write(log, source.long_texts, log.log_sha256 or stream_sha256(file))
            content: IO[bytes] = TemporaryCopy.of(lines)
        else:
            content = source.file
        check_size(size_of(content))
        is_packed_already = source.file is not file or not source.is_text
        if not log and (is_packed_already or size < _COMPRESSED_FROM_BYTES):
            file.seek(0)
            return PackedFile(path.name, file.read(), size)
        return PackedFile(path.name, _compressed(content, progress), size, is_gzipped_original=not log)


def _as_log(source: Source) -> ImportedFile | None:
    """Import a harness's log, or return None for any other file, and for a log too long to be condensed."""
    # Without the benchmark, a line of prose can pass for broken JSON. The site reports what really is.
    try:
        imported = import_file(source)
    except Refusal:
        if source.is_streamed or source.is_inspect_archive:
            raise
        return None
    if not (imported and imported.is_log):
        return None
    # The condensed form has a heading, and a line for each answer in each column.
    line_count = 1 + sum(map(len, imported.records_by_column.values()))
    return imported if line_count <= MAX_ROWS else None


def _pieces(file: IO[bytes]) -> Iterable[bytes]:
    return iter(partial(file.read, _PIECE_BYTES), b"")


def _compressed(content: IO[bytes], progress: ProgressCallback) -> bytes:
    total = size_of(content)
    content.seek(0)
    packed = io.BytesIO()
    # With no time in it, the same file gives the same bytes, and so is known as a repeat.
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=4, mtime=0) as archive:
        for piece in _pieces(content):
            archive.write(piece)
            progress("Compressing, MB", content.tell() // 2**20, total // 2**20)
    return packed.getvalue()
