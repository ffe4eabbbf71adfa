"""The hashes that identify prompts, gold, revisions, protocols and answers.

Hashes are stored data, so what goes into one changes only with a new format version.
"""

import hashlib
import json
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii
from typing import Any

from paribus.values import whole_floats_to_ints

FORMAT_VERSION = 1
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False)
# What is hashed is the canonical JSON of {"format": FORMAT_VERSION, "value": value, "what": purpose}.
_DOCUMENT_START = f'{{"format":{FORMAT_VERSION},"value":'


def digest(purpose: str, value: object) -> str:
    """Return the SHA-256 of a value's canonical JSON, which includes the purpose of the hash."""
    document = f'{_DOCUMENT_START}{canonical_json(value)},"what":"{purpose}"}}'
    return hashlib.sha256(document.encode()).hexdigest()


def canonical_json(value: object) -> str:
    """Return a value as JSON with sorted keys, no spaces, only ASCII, and whole floats as integers."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    text = _CANONICAL.encode(value)
    # A whole float is written as 30.0 or as 1e+22, and most values need not be searched for one.
    return _CANONICAL.encode(whole_floats_to_ints(value)) if ".0" in text or "e+" in text else text


def digest_of_json(purpose: str, pieces: Iterable[str]) -> str:
    """Return the `digest` of a value whose canonical JSON comes in pieces, since it is too large to hold."""
    sha256 = hashlib.sha256(_DOCUMENT_START.encode())
    for piece in pieces:
        sha256.update(piece.encode())
    sha256.update(f',"what":"{purpose}"}}'.encode())
    return sha256.hexdigest()


def short_digest(value: object) -> str:
    """Return a short hash of an answer, which is long enough to tell the answers to one item apart."""
    return digest("answer", value)[:16]


def stream_sha256(file: Any) -> str:
    """Return the hash of an open binary file, which must be at its start."""
    return hashlib.file_digest(file, "sha256").hexdigest()
