"""Reading and checking `benchmark.toml`, which says where a revision's files are and how it is scored."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.front_page import MAX_DESCRIPTION_LENGTH, MAX_TEXT_LENGTH, check_links
from paribus.benchmark.toml_tables import TomlTable, before, invalid_value, limits, must_be, parse_table
from paribus.benchmark.tracks import TrackDefinition, parse_tracks
from paribus.benchmark.validation import Count, Day, Line, Names, Prose, max_length, one_of
from paribus.errors import Refusal, prefix_errors
from paribus.files import decode, read_bytes

# The keys that are most often misplaced, by the heading that they belong under.
_KEYS_BY_HEADING = {
    "protocol": ("metrics", "primary_metric", "runs", "match", "extract", "extract_gold", "scorer"),
    "columns": ("id", "prompt", "group", "tags", "gold_as", "trap"),
}
MAX_INTERVAL_MINUTES = 10_000_000
SLUG_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"

Slug = Annotated[
    str,
    limits(pattern=SLUG_PATTERN),
    before(lambda value: value.strip() if isinstance(value, str) else value),
    must_be("up to 64 letters, digits, dots, dashes and underscores"),
]
RevisionLabel = Annotated[Line, max_length(60), must_be("a label of up to 60 characters, in quotes")]
_Minutes = Annotated[
    int, limits(ge=1, le=MAX_INTERVAL_MINUTES), must_be(f"a whole number from 1 to {MAX_INTERVAL_MINUTES:,}")
]
Description = Annotated[
    Line,
    max_length(MAX_DESCRIPTION_LENGTH),
    must_be(f"one line of up to {MAX_DESCRIPTION_LENGTH} characters"),
]
_Citation = Annotated[Prose, max_length(MAX_TEXT_LENGTH), must_be("text in quotes")]


class ManifestSettings(TomlTable, frozen=True, kw_only=True):
    """The keys of a manifest that are used as they are written."""

    benchmark: Slug
    kind: Line
    revision: RevisionLabel
    released: Day | None = None
    licence: Line = ""
    only_databases: Names | None = None
    gold: Annotated[str, one_of(["public", "hidden"])] = "public"
    submissions_per_day: Count | None = None
    revalidation_minutes: _Minutes | None = None
    attempts_per_system: Count | None = None
    variant_of: Slug | None = None
    description: Description | None = None
    about: Line | None = None
    """The path of a Markdown file, relative to the manifest's folder."""
    citation: _Citation | None = None
    links: dict[str, Any] | None = None
    # The kind checks these two tables.
    columns: dict[str, Any] = {}
    protocol: dict[str, Any] = {}

    @property
    def hidden_gold(self) -> bool:
        return self.gold == "hidden"


class _ManifestFile(ManifestSettings, frozen=True, kw_only=True):
    """A manifest as it is written, with paths that are relative to its folder."""

    title: Line | None = None
    items: Line
    databases: Line | None = None
    tracks: Annotated[list[dict[str, Any]], must_be("tables under headings [[tracks]]")] | None = None


class Manifest(ManifestSettings, frozen=True, kw_only=True):
    """A manifest that has been checked, with its paths resolved."""

    path: Path
    title: str
    items: Path
    databases: Path | None = None
    tracks: list[TrackDefinition] | None = None
    about_text: str | None = None
    """The content of the file `about`, once the revision has been loaded."""
    root: Path | None = None
    """The folder that its paths may not leave, if it came in an archive."""

    def updated(self, **changes: Any) -> "Manifest":
        return replace(self, **changes)

    def allows_path(self, path: Path) -> bool:
        """Return whether the manifest may name this path, which it may not if that leaves its archive."""
        return self.root is None or Path(os.path.normpath(path)).is_relative_to(self.root)

    def check_path_allowed(self, path: Path, key: str) -> None:
        if not self.allows_path(path):
            raise Refusal(f"{key} names a path outside the archive.")


def read_manifest(path: Path) -> Manifest:
    with prefix_errors(path):
        try:
            values = tomllib.loads(decode(read_bytes(path)))
        except tomllib.TOMLDecodeError as error:
            raise Refusal(f"not valid TOML: {error}.") from None
        _refuse_misplaced_keys(values)
        parsed = parse_table(_ManifestFile, values)
        if parsed.variant_of == parsed.benchmark:
            raise invalid_value("", "variant_of", "the slug of another benchmark", parsed.variant_of)
        if parsed.hidden_gold and parsed.submissions_per_day is None:
            raise Refusal('gold = "hidden" needs submissions_per_day, or the gold could be found by trial.')
        check_links(parsed.links or {})
        tracks = None if parsed.tracks is None else parse_tracks(parsed.tracks)
    resolved: dict[str, Any] = {
        "path": path,
        "tracks": tracks,
        "title": parsed.title or parsed.benchmark,
        "items": path.parent / parsed.items,
        "databases": path.parent / parsed.databases if parsed.databases else None,
    }
    return Manifest(**parsed.as_dict() | resolved)


def _refuse_misplaced_keys(values: dict[str, Any]) -> None:
    """Say where a key belongs. In TOML, one that is added at the end falls under the last heading."""
    # Gold is also a key under [columns].
    top_keys = _ManifestFile.key_fields().keys() - {"gold"}
    for heading, own_keys in _KEYS_BY_HEADING.items():
        if misplaced := [key for key in own_keys if key in values]:
            raise Refusal(f"{misplaced[0]} belongs under the heading [{heading}].")
        table = values.get(heading)
        if isinstance(table, dict) and (misplaced := [key for key in table if key in top_keys]):
            raise Refusal(f"{misplaced[0]} belongs above the first heading, and not under [{heading}].")
