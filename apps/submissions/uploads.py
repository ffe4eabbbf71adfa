"""What a submitter sends, from the form, the API or the demo, and the checks on what it declares."""

import datetime
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.utils import timezone

from paribus.errors import Refusal, naming, quoted
from paribus.files import parse_json_values
from paribus.text import is_plain

TUNED = "tuned_on_benchmark"
_MOST_CONDITIONS_BYTES = 8000


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Upload:
    system: str
    revision: str | None = None
    track: str | None = None
    file: File | None = None
    claimed_score: float | None = None
    metric: str | None = None
    date: datetime.date | None = None
    conditions: Mapping[str, Any] = field(default_factory=dict)
    source_url: str | None = None
    private: bool = False
    pair_by: str | None = None
    size_billions: float | None = None
    open_weights: bool | None = None


def parse_conditions(text: str | None) -> Mapping[str, Any]:
    if not (text and text.strip()):
        return {}
    with naming("conditions"):
        conditions, *more = parse_json_values(text)
        if more or not isinstance(conditions, dict):
            raise Refusal('must be a JSON object, such as {"temperature": 0}.')
    return conditions


def one_line(text: str, what: str, longest: int) -> str:
    """Names that look the same are the same: spaces are folded and accents composed."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(text) <= longest or not is_plain(text):
        raise Refusal(f"{what} must be 1 to {longest} printable characters, not {quoted(text)}.")
    return text


def check_declarations(upload: Upload) -> None:
    if upload.file is None and upload.claimed_score is None:
        raise Refusal("Send a predictions file, or a claimed score to make a claim.")
    if upload.file and not upload.revision:
        raise Refusal("Name the revision that the predictions were made for.")
    if upload.file and not upload.track:
        raise Refusal("Name the track that the predictions were made in.")
    if upload.claimed_score is not None and not 0 <= upload.claimed_score <= 100:
        raise Refusal(f"A claimed score is a percentage from 0 to 100, not {upload.claimed_score:g}.")
    if upload.size_billions is not None and not 0 < upload.size_billions <= 100_000:
        raise Refusal(
            f"The size is in billions of parameters, such as 7 or 0.5, not {upload.size_billions:g}."
        )
    if not isinstance(upload.conditions.get(TUNED), bool | None):
        raise Refusal(f"The condition {TUNED} must be true or false, not {quoted(upload.conditions[TUNED])}.")
    # It is already tomorrow somewhere.
    if upload.date and upload.date > timezone.now().date() + datetime.timedelta(days=1):
        raise Refusal(f"The date {upload.date} is in the future.")
    if len(json.dumps(upload.conditions)) > _MOST_CONDITIONS_BYTES:
        raise Refusal(f"The conditions are longer than {_MOST_CONDITIONS_BYTES:,} characters.")
    if not is_plain(json.dumps(upload.conditions, ensure_ascii=False)):
        raise Refusal("The conditions hold a character that cannot be printed.")
    if upload.source_url:
        try:
            URLValidator(["http", "https"])(one_line(upload.source_url, "The source link", 2000))
        except ValidationError:
            raise Refusal(
                f"The source link {quoted(upload.source_url)} is not an http or https address."
            ) from None
