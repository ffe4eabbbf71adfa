"""Detecting an upload whose answers are nearly all copied from gold or another owner's public upload."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.contrib.auth.models import AnonymousUser

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Benchmark, Revision
from apps.submissions.queries import submissions_visible_to
from paribus.kinds.base import Kind
from paribus.predictions.outputs import outputs_of
from paribus.predictions.reading import Reading
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.runs import each_run

# Fewer answers than this are too easily the same by chance.
_MIN_ANSWERS = 20
# An upload is a copy if at least this fraction of its distinct answers are in the other set.
_MIN_SHARED_FRACTION = 0.95
_DIGEST_BYTES = 8


def similarity_fields(reading: Reading, revision: Revision, owner_id: int) -> dict[str, Any]:
    """Return the fields of a new `Submission` that say whether its answers are copied, and from where.

    Answers are compared as sets, so another order or another revision hides nothing.
    """
    digests = _digest_answers(_distinctive_answers(reading, revision.protocol.kind))
    if len(digests) < _DIGEST_BYTES * _MIN_ANSWERS:
        # Answers such as letters are alike by chance, so only a file's own columns can show a copy of gold.
        return {"digests": digests, "matches_gold": reading.copies_gold}
    gold = [item.gold for item in dataset_of(revision).items]
    references = [reference for accepted in gold if isinstance(accepted, list) for reference in accepted]
    return {
        "digests": digests,
        "matches_gold": _is_copy_of(digests, _digest_answers([*gold, *references])),
        "duplicate_of_id": _find_original(digests, revision.benchmark, owner_id),
    }


def _distinctive_answers(reading: Reading, kind: Kind) -> Iterator[Any]:
    """Yield each answer that is seldom the same by chance, or in place of a short one, its whole output."""
    for position, runs in reading.answers.items():
        outputs = outputs_of(runs, reading.outputs.get(position))
        for answer, output in zip(each_run(runs), each_run(outputs), strict=True):
            if answer and answer != NOT_FOUND and kind.suggests_copying(answer):
                yield answer
            elif output and kind.suggests_copying(output):
                yield output


def _find_original(digests: bytes, benchmark: Benchmark, owner_id: int) -> int | None:
    """Return the id of the first public upload by another owner that has nearly all of these answers."""
    # Only what was public could have been copied, and a flag must not reveal what is private.
    public_uploads = submissions_visible_to(AnonymousUser()).filter(benchmark=benchmark, file__isnull=False)
    rows = public_uploads.exclude(system__owner=owner_id).order_by("id").values_list("id", "digests")
    for submission_id, other_digests in rows.iterator(200):
        if _is_copy_of(digests, other_digests):
            return submission_id
    return None


def _is_copy_of(digests: bytes, original_digests: bytes | memoryview) -> bool:
    answers = np.frombuffer(digests, "<u8")
    is_shared = np.isin(answers, np.frombuffer(original_digests, "<u8"), assume_unique=True)
    return bool(is_shared.mean() >= _MIN_SHARED_FRACTION)


def _digest_answers(answers: Iterable[Any]) -> bytes:
    """Return an 8-byte hash of each distinct answer, ignoring case, whitespace and final semicolons.

    No hash comes twice, because `_is_copy_of` would count a repeat as a match.
    """
    texts = (answer if isinstance(answer, str) else json.dumps(answer, sort_keys=True) for answer in answers)
    normalized_texts = ("".join(text.casefold().split()).rstrip(";") for text in texts)
    digests = {
        hashlib.sha256(text.encode(errors="replace")).digest()[:_DIGEST_BYTES] for text in normalized_texts
    }
    return b"".join(sorted(digests))
