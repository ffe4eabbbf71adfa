"""A ZIP of all that an evaluation used, with the command that scores it again."""

import io
import re
import shlex
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import tomli_w

from apps.benchmarks.models import Protocol, Revision, StoredFile
from apps.benchmarks.storage import open_stored
from apps.submissions.models import Evaluation
from paribus.hashing import digest
from paribus.text import made_plain

Contents = dict[str, StoredFile | str]


def command_for(evaluation: Evaluation) -> str:
    """The files' names are ours, and a column's is quoted, so a user's text cannot act in a shell."""
    submission = evaluation.submission
    words = [
        "paribus score revision",
        _plain_name("predictions", submission.file_name),
        f"--pair-by {submission.way}",
    ]
    if submission.answer_column:
        words.append(shlex.quote(f"--answer-column={made_plain(submission.answer_column)}"))
    if submission.revision_id != evaluation.revision_id:
        words.append("--written-for written-for")
    return " ".join([*words, "--no-cache"])


def contents_of(evaluation: Evaluation) -> Contents:
    submission, revision, summary = evaluation.submission, evaluation.revision, evaluation.summary
    assert submission.file
    assert submission.revision
    contents: Contents = {
        "README.txt": (
            f"Evaluation {evaluation.pk}. In this folder, with Paribus installed, run:\n\n"
            f"    {command_for(evaluation)}\n\n"
            f"It should report {summary['correct']} correct of {summary['n']}, with\n"
            f"revision {revision.fingerprint}\nprotocol {evaluation.protocol_id}\n"
            f"The protocol needs {evaluation.protocol.rules.runtime}.\n"
        ),
        _plain_name("predictions", submission.file_name): submission.file,
    }
    contents |= _revision("revision", revision, evaluation.protocol)
    if submission.revision != revision:
        contents |= _revision("written-for", submission.revision, submission.revision.protocol)
    return contents


def size_of(contents: Contents) -> int:
    return sum(len(each) if isinstance(each, str) else each.size for each in contents.values())


def stream(contents: Contents) -> Iterator[bytes]:
    """In pieces, since databases can be larger than memory."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in contents.items():
            if isinstance(content, str):
                archive.writestr(name, content)
                continue
            large = content.size > 2**30
            with (
                open_stored(content) as source,
                archive.open(name, "w", force_zip64=large) as member,
            ):
                for piece in source.chunks(2**20):
                    member.write(piece)
                    yield pipe.take()
    yield pipe.take()


def _revision(folder: str, revision: Revision, protocol: Protocol) -> Contents:
    databases = list(revision.databases.select_related("file"))
    # Two revisions with the same databases share one folder of them.
    shelf = f"databases-{digest('databases', {each.path: each.file_id for each in databases})[:8]}"
    items, benchmark = _plain_name("items", revision.items_file_name), revision.benchmark
    manifest = {
        "benchmark": benchmark.slug,
        "title": benchmark.title,
        "kind": benchmark.kind,
        "revision": revision.label,
        "released": revision.released,
        "licence": revision.licence,
        "items": items,
        "databases": databases and f"../{shelf}",
        **revision.reading,
        "protocol": protocol.kind.settings(protocol.rules),
    }
    return {
        f"{folder}/benchmark.toml": tomli_w.dumps({key: value for key, value in manifest.items() if value}),
        f"{folder}/{items}": revision.items_file,
        **{f"{shelf}/{each.path}": each.file for each in databases},
    }


def _plain_name(stem: str, original: str) -> str:
    suffix = PurePosixPath(original).suffix
    return stem + (suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", suffix) else "")


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return memoryview(data).nbytes

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken
