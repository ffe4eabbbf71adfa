"""Ready-made values of `extract`, for systems that reason before they choose an option."""

from typing import Any

_LEAD_IN = r"\b(?i:answer(?: is\b|\**:))[\s:*]*+"
# A second letter after the first, as in "(A) or (B)", must reach the reader too.
_LONE_LETTER = r"\([A-Z]\)(?!\W*(?:and|or)?\W*[A-Z]\b)"
# Taking all of it keeps "the answer is a tree" from being read as the option A.
_REST_OF_SENTENCE = r".{1,300}?(?=\**(?:\.\**\s|\.?\**$|,? (?:because|since)\b))"
# The answer is only looked ahead at, so that "Answer: the answer is B" has a second match.
_STATED_ANSWER = rf"(?m){_LEAD_IN}(?=({_LONE_LETTER}|{_REST_OF_SENTENCE}))"

# These are keyed by their names on the site's forms. With "whole", a bare letter is still an answer.
CHOICE_ANSWER_RULES: dict[str, Any] = {
    "stated-or-whole": [{"pattern": _STATED_ANSWER}, "whole"],
    "boxed-or-whole": ["boxed", "whole"],
}
