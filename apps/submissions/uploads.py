"""`Upload`, which is what a submitter sends through the form, the API or the demo, and its basic checks."""

import datetime
import io
import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.utils import timezone

from apps.submissions.conditions import check_conditions
from paribus.benchmark.hashing import stream_sha256
from paribus.errors import Refusal, field_refusal, in_field, prefix_errors, quoted
from paribus.files import USUAL_LIMIT, SizeLimit
from paribus.formats.unpacking import gunzip, size_of
from paribus.metrics.base import Scale
from paribus.predictions.reading import ReadingOptions
from paribus.runtime.environment import positive_int_setting
from paribus.text import is_safe_text, sanitize


def upload_limit() -> SizeLimit:
    return SizeLimit(
        positive_int_setting("PARIBUS_UPLOAD_MB", 500) * 2**20,
        "If it is a harness's log, the command paribus submit sends only the part that is needed. "
        "Otherwise leave out the columns that scoring does not need, "
        "or ask the site's maintainers to raise the limit.",
        allows_streaming=True,
    )


@dataclass(frozen=True)
class UploadedFile:
    """A file's name and content, whether it came with a request or from a disk."""

    name: str
    content: bytes | IO[bytes]
    """The bytes, or an open file, which a request closes when it ends."""

    def rewound(self) -> IO[bytes]:
        """Return the content as a file that is at its start."""
        file = io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content
        file.seek(0)
        return file

    def gunzipped(self) -> "UploadedFile":
        with in_field("file"), prefix_errors(self.plain_name):
            return UploadedFile(self.name, gunzip(self.rewound(), upload_limit()))

    @property
    def data(self) -> bytes:
        """The bytes of a file that is read whole, such as a table of scores, within the usual limit."""
        USUAL_LIMIT.check(self.size)
        return self.rewound().read()

    @property
    def size(self) -> int:
        return size_of(self.rewound())

    @cached_property
    def sha256(self) -> str:
        return stream_sha256(self.rewound())

    @property
    def plain_name(self) -> str:
        """The name in printable characters, and short enough to store."""
        return sanitize(self.name)[-255:]


@dataclass(frozen=True)
class Upload:
    """A predictions file or a claimed score, with all that its sender declares. Nothing is checked yet."""

    system: str
    revision: str | None = None
    track: str | None = None
    file: UploadedFile | None = None
    claimed_score: float | None = None
    metric: str | None = None
    date: datetime.date | None = None
    conditions: Mapping[str, Any] = field(default_factory=dict)
    source_url: str | None = None
    private: bool | None = None
    """If this is None, a file is as private as the claim that it replaces, and anything else is public."""
    pair_by: str | None = None
    answer_column: str | None = None
    option_form: str | None = None
    revision_confirmed: bool = False
    """The file is for the revision named, even if it fits another."""
    from_form: bool = False
    """The sender is at the upload form, and so can be asked to confirm a revision or a publication."""
    publish_confirmed_for: int | None = None
    """The id of an earlier private submission whose content the sender has agreed in the form to publish."""
    owner: str | None = None
    """The user name of the system's owner, if the sender only co-owns it."""
    replaces: int | None = None
    """The id of the claim that this file replaces."""
    size_billions: float | None = None
    open_weights: bool | None = None

    @property
    def reading_options(self) -> ReadingOptions:
        return ReadingOptions(
            pair_by=self.pair_by, answer_column=self.answer_column, option_form=self.option_form
        )

    @property
    def system_details(self) -> dict[str, Any]:
        """The declared values that belong to the system, not to the submission."""
        details = {"size_billions": self.size_billions, "open_weights": self.open_weights}
        return {name: value for name, value in details.items() if value is not None}


def clean_line(text: str, label: str, longest: int) -> str:
    """Return text as one normalized line, or refuse it as empty, too long or unprintable.

    Whitespace is collapsed and accents are composed, so that names which look the same are the same.
    `label` names the text in the refusal.
    """
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(text) <= longest or not is_safe_text(text):
        raise Refusal(f"{label} must be 1 to {longest} printable characters, not {quoted(text)}.")
    return text


def clean_system_name(name: str) -> str:
    return clean_line(name, "The system's name", 120)


def check_declarations(upload: Upload) -> None:
    """Refuse an upload that lacks a required value or declares an impossible one. Its file is not read."""
    if upload.file is None and upload.claimed_score is None:
        raise Refusal("Send a predictions file, or a claimed score to make a claim.")
    if upload.file and not upload.revision:
        raise field_refusal("revision", "Name the revision that the predictions were made for.")
    if upload.file and not upload.track:
        raise field_refusal("track", "Name the track that the predictions were made in.")
    check_size_billions(upload.size_billions)
    check_date(upload.date)
    check_conditions(upload.conditions)
    check_source(upload.source_url)


def check_size_billions(size: float | None) -> None:
    if size is not None and not 0 < size <= 100_000:
        raise field_refusal(
            "size_billions", f"The size is in billions of parameters, such as 7 or 0.5, not {size:g}."
        )


def check_claimed_score(score: float, scale: Scale) -> None:
    if math.isfinite(score) and scale.minimum <= score <= scale.maximum:
        return
    wanted = f"a percentage from {scale.minimum:g} to {scale.maximum:g}" if scale.is_bounded else "a number"
    raise field_refusal("claimed_score", f"A claimed score is {wanted}, not {score:g}.")


def check_date(date: datetime.date | None) -> None:
    # Tomorrow is allowed, because in some time zones it has begun.
    tomorrow = timezone.now().date() + datetime.timedelta(days=1)
    if date and date > tomorrow:
        raise field_refusal("date", f"The date {date} is in the future.")


def check_source(url: str | None) -> None:
    if not url:
        return
    with in_field("source_url"):
        try:
            URLValidator(["http", "https"])(clean_line(url, "The source link", 2000))
        except ValidationError:
            raise Refusal(f"The source link {quoted(url)} is not an http or https address.") from None
