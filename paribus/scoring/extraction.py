"""The first step of scoring: finding the answer in a model's whole output, by the protocol's `extract`.

A rule is "boxed", "code", "whole" or {"pattern": ...}. A protocol's rules are tried in order.
"""

import re
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from paribus.benchmark.protocol import Protocol
from paribus.errors import ScorerFailure, quoted
from paribus.values import is_blank, normalize_newlines, to_text

ExtractionRule = str | Mapping[str, str]

# This is stored in place of the answer of an output in which no rule finds one.
NOT_FOUND = {"(no answer found)": True}

NEEDS_EXTRACTION_RULE = (
    "To find answers in whole outputs, the benchmark's protocol needs an extract rule. "
    "A maintainer can set one on the desk, under “Change the scoring rules”."
)

# Patterns share a budget of CPU time, which each output tops up. An ordinary pattern uses under 1% of it.
_PATTERN_SECONDS = 2.0
_PATTERN_SECONDS_AN_OUTPUT = 0.001
_PATTERN_SECONDS_A_CHARACTER = 5e-6

_BOX_OR_BRACE = re.compile(r"\\boxed\s*\{|\\.|[{}]", re.DOTALL)
_FENCE = re.compile(r"`{3,}")
# A fence's language is a word on a line of its own. On the code's own line, only a known name is one.
_LANGUAGE = re.compile(
    r"[ \t]*(?:[\w+#.-]+[ \t]*\n|(?i:sql|sqlite|mysql|postgresql|postgres|json|python|py|latex|text)\s)"
)


class Span(NamedTuple):
    """Where an answer is in its output."""

    start: int
    end: int


class Extractor:
    """Applies one list of rules to many outputs."""

    def __init__(self, rules: Sequence[ExtractionRule]) -> None:
        self.rules = rules
        self._pattern_seconds_left = _PATTERN_SECONDS

    @classmethod
    def of(cls, protocol: Protocol, key: str = "extract") -> "Extractor | None":
        """Return the extractor for a protocol's outputs, or with `extract_gold` for its gold, if any."""
        rules = protocol.options.get(key)
        return cls(rules) if rules else None

    def answer_in(self, output: Any) -> Any:
        """Return the answer in one run's output, or `NOT_FOUND`. A blank output stays blank."""
        if is_blank(output):
            return output
        if _has_no_single_text(output):
            return output if self.takes_whole_outputs else NOT_FOUND
        text = _searched_text(output)
        span = self.find(text)
        if span is None:
            return NOT_FOUND
        answer = text[span.start : span.end]
        # A number that is taken whole keeps its type.
        is_text = isinstance(output, str) or _is_one_listed_text(output)
        return output if answer == text and not is_text else answer

    @property
    def takes_whole_outputs(self) -> bool:
        return "whole" in self.rules

    def find(self, text: str) -> Span | None:
        """Return where the first rule that finds an answer finds it, without the space around it."""
        for rule in self.rules:
            if isinstance(rule, str):
                span = NAMED_RULES[rule](text)
            else:
                span = self._last_match(rule["pattern"], text)
            if span and (trimmed := _trim(text, span)):
                return trimmed
        return None

    def describe(self) -> str:
        """Return words that complete "The answer is read from"."""
        return ", or else ".join(map(_describe_rule, self.rules))

    def _last_match(self, pattern: str, text: str) -> Span | None:
        # Unlike `re`, this library can stop a match that runs too long. It is slow to import.
        import regex

        allowance = _PATTERN_SECONDS_AN_OUTPUT + _PATTERN_SECONDS_A_CHARACTER * len(text)
        budget = min(max(self._pattern_seconds_left, 0), _PATTERN_SECONDS) + allowance
        # The library's timeout counts the CPU time of every thread, so on a busy worker it ends too soon.
        timeout = budget
        while True:
            start_time = time.thread_time()
            with suppress(TimeoutError):
                matches = deque(regex.finditer(pattern, text, timeout=timeout), maxlen=1)
                self._pattern_seconds_left = budget - (time.thread_time() - start_time)
                return Span(*matches[0].span(1)) if matches else None
            if time.thread_time() - start_time > 0.9 * budget:
                raise ScorerFailure(
                    f"The benchmark's pattern {quoted(pattern)} takes too long, so nothing was scored. "
                    "Its maintainer must simplify it, for example where one repeat is nested in another."
                )
            timeout *= 2

    def split(self, output: Any) -> tuple[str, str, str]:
        """Return the text before an output's answer, the answer and the rest. With none, all is before."""
        text = _searched_text(output)
        if _has_no_single_text(output):
            return ("", text, "") if self.takes_whole_outputs else (text, "", "")
        start, end = self.find(text) or (len(text), len(text))
        return text[:start], text[start:end], text[end:]


def output_text(output: Any) -> str:
    """Return the text that rules are applied to, which is the same however the file ends its lines."""
    return str(normalize_newlines(to_text(output)))


def _is_one_listed_text(output: Any) -> bool:
    return isinstance(output, list) and len(output) == 1 and isinstance(output[0], str)


def _has_no_single_text(output: Any) -> bool:
    """Return whether a value may hold several outputs, of which a rule would silently take one."""
    return isinstance(output, list | dict) and not _is_one_listed_text(output)


def _searched_text(output: Any) -> str:
    return output_text(output[0] if _is_one_listed_text(output) else output)


def _last_box(text: str) -> Span | None:
    """Find the content of the last `\\boxed{}` whose braces close."""
    last = None
    # For each open brace: where its content starts if it is a box's, and else None.
    open_braces: list[int | None] = []
    for token in _BOX_OR_BRACE.finditer(text, max(0, text.find("\\boxed"))):
        if token[0] == "{":
            open_braces.append(None)
        elif token[0].startswith("\\boxed"):
            open_braces.append(token.end())
        elif token[0] == "}" and open_braces:
            start = open_braces.pop()
            if start is not None and (last is None or start > last.start):
                last = Span(start, token.start())
    return last


def _last_code_block(text: str) -> Span | None:
    """Find the last fenced block that is not empty. One that is never closed runs to the end."""
    blocks = []
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif len(fence[0]) >= len(opening[0]):
            blocks.append(Span(opening.end(), fence.start()))
            opening = None
    if opening:
        blocks.append(Span(opening.end(), len(text)))
    for start, end in reversed(blocks):
        language = _LANGUAGE.match(text, start, end)
        if code := _trim(text, Span(language.end() if language else start, end)):
            return code
    return None


def _trim(text: str, span: Span) -> Span | None:
    """Return a span without the white space at its ends, or None if nothing else is in it."""
    content = text[span.start : span.end]
    start = span.end - len(content.lstrip())
    return Span(start, start + len(content.strip())) if content.strip() else None


def _describe_rule(rule: ExtractionRule) -> str:
    if isinstance(rule, str):
        return _DESCRIPTIONS[rule]
    return f"the last match of the regular expression “{rule['pattern']}”"


NAMED_RULES: dict[str, Callable[[str], Span | None]] = {
    "boxed": _last_box,
    "code": _last_code_block,
    "whole": lambda text: Span(0, len(text)),
}
_DESCRIPTIONS = {
    "boxed": "the last \\boxed{}",
    "code": "the last fenced block of code",
    "whole": "the whole output",
}
