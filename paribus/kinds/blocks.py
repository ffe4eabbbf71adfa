"""The plain data in which a kind describes a prompt, gold or an answer, for a page to draw.

A block holds users' text as it is. Whatever draws it must escape that text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from paribus.values import as_structure, is_blank, to_text

MAX_TEXT_LENGTH = 20_000
# One value is shown as at most this many blocks, nested at most this deep.
_MAX_BLOCKS = 200
_MAX_DEPTH = 5


@dataclass(frozen=True)
class Block:
    """One part of what is shown."""

    shape: ClassVar[str]
    """The name by which a page chooses how to draw it."""


@dataclass(frozen=True)
class Note(Block):
    """A sentence or two about the blocks beside it."""

    shape = "note"
    text: str
    lead: str = ""


class TextSpan(NamedTuple):
    """A stretch of a passage."""

    text: str
    style: str = ""
    """One of "keyword", "function", "string", "number" and "comment", or "gap" where something is absent."""
    is_marked: bool = False


@dataclass(frozen=True)
class Passage(Block):
    """Text, parts of which may be highlighted or marked."""

    shape = "passage"
    spans: Sequence[TextSpan]
    is_code: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Bullets(Block):
    """A list of values."""

    shape = "bullets"
    members: Sequence[Block]


@dataclass(frozen=True)
class NamedValues(Block):
    """Values that each have a name, such as those of an object."""

    shape = "named_values"
    pairs: Sequence[tuple[str, Block]]


class OptionRow(NamedTuple):
    label: str
    text: str
    is_gold: bool = False
    is_trap: bool = False
    is_chosen: bool = False
    probability: str = ""
    number: str = ""
    """What the file gave the option, where that is not a probability."""


@dataclass(frozen=True)
class OptionRows(Block):
    """The options of a multiple-choice item."""

    shape = "options"
    rows: Sequence[OptionRow]
    folded: Sequence[OptionRow] = ()
    """Further options, of which there are too many to show at first."""
    number_name: str = ""
    """What the rows' numbers are."""


class FieldRow(NamedTuple):
    name: str
    gold: Block
    answer: Block
    verdict: str
    """The value of a `Verdict`, or nothing if the field has none."""
    remark: str = ""


@dataclass(frozen=True)
class FieldTable(Block):
    """An answer's fields beside gold's."""

    shape = "fields"
    rows: Sequence[FieldRow]


class LabelRow(NamedTuple):
    aspect: str
    """What the label is about, or nothing if it is about the whole answer."""
    label: str
    credit: str


@dataclass(frozen=True)
class LabelList(Block):
    """The labels that a judge gave an answer."""

    shape = "labels"
    rows: Sequence[LabelRow]


def passage(text: str) -> Passage:
    """Return text as a passage, cut short if it is very long. Indented lines are taken for code."""
    return Passage([TextSpan(shortened(text, MAX_TEXT_LENGTH))], is_code="\n  " in text or "\n\t" in text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} …"


def parsed_if_structure(value: Any) -> Any:
    """Parse text that spells an object, or a list of texts or objects. An interval such as [1, 2] stays."""
    parsed = as_structure(value)
    if isinstance(parsed, list) and not any(isinstance(member, str | dict) for member in parsed):
        return value
    return parsed or value


def value_block(value: Any) -> Block:
    """Return any JSON value as text, a list or named values. Of a huge one, only the start is kept."""
    blocks_left = _MAX_BLOCKS
    characters_left = MAX_TEXT_LENGTH

    def convert(member: Any, depth: int) -> Block:
        nonlocal blocks_left, characters_left
        blocks_left -= 1
        if is_blank(member) or member in ([], {}):
            return Note("none")
        if not isinstance(member, list | dict):
            text = shortened(to_text(member), max(characters_left, 80))
            characters_left -= len(text)
            return passage(text)
        if depth == _MAX_DEPTH:
            return Note("nested too deeply to show")
        pairs: list[tuple[str, Block]] = []
        for name, child in member.items() if isinstance(member, dict) else enumerate(member):
            if blocks_left <= 0:
                pairs.append(("…", convert(f"and {len(member) - len(pairs):,} more", depth)))
                break
            pairs.append((shortened(str(name), 200), convert(child, depth + 1)))
        return NamedValues(pairs) if isinstance(member, dict) else Bullets([block for _, block in pairs])

    return convert(value, 0)


def one_line(block: Block) -> str:
    """Return the gist of a block as a line of text, for a summary or a table's cell."""
    match block:
        case Passage() | Note():
            return " ".join(block.text.split())
        case Bullets():
            return ", ".join(map(one_line, block.members))
        case NamedValues():
            return "; ".join(f"{name}: {one_line(value)}" for name, value in block.pairs)
        case FieldTable():
            return "; ".join(f"{row.name}: {one_line(row.answer)}" for row in block.rows)
        case OptionRows():
            return "; ".join(f"{row.label}. {row.text}" for row in block.rows if row.is_chosen)
    return ""
