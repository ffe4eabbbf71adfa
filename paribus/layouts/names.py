"""What the name of a column, or of a part of a file, says that it holds."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_GOLD = re.compile(r"gold\w*|groundtruth|truth|gt|refs?|references?|targets?|expected|true|correct|labels?")
_PREDICTED = re.compile(r"pred\w*|generat\w*")


def words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


def says_predicted(name: str) -> bool:
    return any(map(_PREDICTED.fullmatch, words(name)))


def says_gold(name: str) -> bool:
    """`predicted_label` does not, and `gold_prediction` does."""
    first = next((word for word in words(name) if _GOLD.fullmatch(word) or _PREDICTED.fullmatch(word)), "")
    return bool(_GOLD.fullmatch(first))
