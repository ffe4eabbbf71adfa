"""Writes a short text that a regular expression is likely to match, to show the form that it expects.

It walks the tree of Python's own parser. Lookarounds are ignored, so the caller must try each text.
"""

import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_CHARACTER_OF_CATEGORY = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}
_MAX_REPEATS = 20


def texts_matching(pattern: str, answer: str) -> list[str]:
    """Return a text with `answer` as the pattern's first group, and one in which that group has its own text.

    There are none for a pattern in a syntax that only the `regex` library knows.
    """
    try:
        tree = _parser.parse(pattern)
    except re.error:
        return []
    return [_text_of(tree, answer), _text_of(tree, None)]


def _text_of(nodes: Any, answer: str | None) -> str:
    return "".join(_text_of_node(str(operator), argument, answer) for operator, argument in nodes)


def _text_of_node(operator: str, argument: Any, answer: str | None) -> str:
    match operator:
        case "LITERAL":
            return chr(argument)
        case "ANY" | "NOT_LITERAL" | "NEGATE":
            return "x"
        case "RANGE":
            return chr(argument[0])
        case "CATEGORY":
            return _CHARACTER_OF_CATEGORY.get(str(argument), "x")
        case "IN":
            return _text_of(argument[:1], answer)
        case "BRANCH":
            return _text_of(argument[1][0], answer)
        case "ATOMIC_GROUP":
            return _text_of(argument, answer)
        case "SUBPATTERN":
            group_number, *_, body = argument
            return answer if group_number == 1 and answer is not None else _text_of(body, answer)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, _, body = argument
            text = _text_of(body, answer)
            # Optional space is kept, since the text reads better with it.
            return text if text == " " else (text * min(least, _MAX_REPEATS))[:1000]
    return ""
