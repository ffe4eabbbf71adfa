"""Splits SQL into styled spans, and marks the tokens that another query does not have."""

from collections import Counter
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from paribus.kinds.blocks import TextSpan
from paribus.kinds.sql.tokens import tokens_with_offsets

# A longer query is not split into tokens. The time of that can grow with the square of the length.
MAX_LENGTH = 6_000
# A comparison is given up after it has looked at this many pairs of tokens.
_MAX_STEPS = 200_000

_KEYWORD_LIST = """
    all alter and any as asc between by case cast collate create cross current_date current_time
    current_timestamp delete desc distinct drop else end escape except exists false fetch filter following
    from full glob group having ilike in inner insert intersect interval into is join lateral left like limit
    natural not null nulls offset on or order outer over partition preceding recursive regexp right select set
    table then true unbounded union update using values when where window with
"""
_KEYWORDS = frozenset(_KEYWORD_LIST.split())
_COMPARISONS = frozenset(["=", "==", "!=", "<>", "<", "<=", ">", ">=", "like", "glob"])
_OPERATOR_SPELLINGS = {"!=": "<>", "==": "="}


class HighlightedSql(NamedTuple):
    spans: list[TextSpan]
    """They join up to exactly the text of the query."""
    was_compared: bool
    omissions: list[str]
    """The parts of the other query in whose place this one has nothing."""


class _StyledToken(NamedTuple):
    start: int
    end: int
    style: str
    key: str
    """What is compared. Case and quotes are dropped from a name, but a string's case can change a result."""


class _TooManySteps(Exception):
    """A comparison has used up its steps."""


class _BoundedMatcher(SequenceMatcher[str]):
    """A matcher that gives up after a fixed amount of work, since difflib's worst case is cubic."""

    def __init__(self, first: Sequence[str], second: Sequence[str]) -> None:
        super().__init__(a=first, b=second, autojunk=False)
        counts = Counter(second)
        self._steps_by_token = [1 + counts[key] for key in first]
        self._steps_left = _MAX_STEPS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self._steps_left -= sum(self._steps_by_token[alo:ahi])
        if self._steps_left < 0:
            raise _TooManySteps
        return super().find_longest_match(alo, ahi, blo, bhi)


class _Differences(NamedTuple):
    marked: set[int]
    """The indexes of the tokens that the other query lacks."""
    omissions: dict[int, str]
    """The text that only the other query has, by the index of the token that it would come before."""


def highlight(sql: str, dialect: str, other_sql: str | None = None) -> HighlightedSql:
    """Highlight a query of at most `MAX_LENGTH` characters, and compare it with another if one is given."""
    tokens = _styled_tokens(sql, dialect)
    differences = None if other_sql is None else _differences(tokens, other_sql, dialect)
    marked, omissions = differences or _Differences(set(), {})

    spans = []
    position = 0
    for index, token in enumerate(tokens):
        spans.append(_between_tokens(sql[position : token.start], {index - 1, index} <= marked))
        if index in omissions:
            spans.append(TextSpan("", "gap"))
        spans.append(TextSpan(sql[token.start : token.end], token.style, index in marked))
        position = token.end
    if len(tokens) in omissions:
        spans.append(TextSpan("", "gap"))
    spans.append(_between_tokens(sql[position:], False))
    return HighlightedSql(_merged(spans), differences is not None, list(omissions.values()))


def _styled_tokens(sql: str, dialect: str) -> list[_StyledToken]:
    found = tokens_with_offsets(sql, dialect)
    # Closing semicolons mean nothing.
    while found and found[-1][1] == ";":
        found.pop()
    texts = ["", *(text for _, text in found), ""]
    tokens = []
    for index, (start, text) in enumerate(found, start=1):
        style = _style(text, texts[index - 1], texts[index + 1], dialect)
        tokens.append(_StyledToken(start, start + len(text), style, _key(text, style)))
    return tokens


def _style(text: str, previous: str, following: str, dialect: str) -> str:
    if len(text) > 1 and (text.endswith("'") or (dialect == "postgresql" and text[0] == text[-1] == "$")):
        return "string"
    if len(text) > 1 and text.startswith('"'):
        # SQLite takes double quotes for a string if no column has that name, as is usual after a comparison.
        is_value = dialect == "sqlite" and previous.lower() in _COMPARISONS and following != "."
        return "string" if dialect == "mysql" or is_value else ""
    if text.removeprefix(".")[:1].isdigit():
        return "number"
    if text.lower() in _KEYWORDS and previous != ".":
        return "keyword"
    return "function" if following == "(" and text.isidentifier() else ""


def _key(text: str, style: str) -> str:
    if style == "string":
        return f"'{text[1:-1]}'" if text.startswith('"') else text
    if len(text) > 2 and text[0] in '"`[':
        return text[1:-1].casefold()
    return _OPERATOR_SPELLINGS.get(text, text.casefold())


def _differences(tokens: Sequence[_StyledToken], other_sql: str, dialect: str) -> _Differences | None:
    """Compare a query's tokens with another query's, or return None if that would take too long."""
    if len(other_sql) > MAX_LENGTH:
        return None
    other_tokens = _styled_tokens(other_sql, dialect)
    matcher = _BoundedMatcher([token.key for token in tokens], [token.key for token in other_tokens])
    try:
        operations = matcher.get_opcodes()
    except _TooManySteps:
        return None
    differences = _Differences(set(), {})
    for operation, start, end, other_start, other_end in operations:
        if operation == "insert":
            text = other_sql[other_tokens[other_start].start : other_tokens[other_end - 1].end]
            differences.omissions[start] = " ".join(text.split())
        elif operation != "equal":
            differences.marked.update(range(start, end))
    return differences


def _between_tokens(text: str, is_marked: bool) -> TextSpan:
    """Return the span of what lies between two tokens, which is white space or has a comment in it."""
    has_comment = bool(text.replace(";", "").strip())
    return TextSpan(text, "comment" if has_comment else "", is_marked)


def _merged(spans: Sequence[TextSpan]) -> list[TextSpan]:
    """Join neighbouring spans that look alike, and drop those that show nothing."""
    visible = (span for span in spans if span.text or span.style == "gap")
    return [
        TextSpan("".join(span.text for span in group), style, is_marked)
        for (style, is_marked), group in groupby(visible, key=lambda span: (span.style, span.is_marked))
    ]
