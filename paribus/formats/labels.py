"""Parsing the labels that people put before multiple-choice options, such as A, (b), 3., ③ or 3번."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from string import ascii_uppercase

from msgspec import Struct

# The order in which each script letters a list. It is not always that of Unicode.
_ALPHABETS = (
    ascii_uppercase,
    "АБВГДЕЖЗ",
    "ΑΒΓΔΕΖ",
    "가나다라마바",
    "ㄱㄴㄷㄹㅁㅂ",
    "アイウエオカ",
    "甲乙丙丁戊己",
    "أبجده",
    "אבגדה",
    "กขคงจ",
    "कखगघङ",
)
_INDEX_OF_LETTER = {
    unicodedata.normalize("NFKC", letter): index
    for alphabet in _ALPHABETS
    for index, letter in enumerate(alphabet)
}
_MAX_LABEL_LENGTH = 24
_SURROUNDING_PUNCTUATION = "*_$`'\"“”‘’()[]{}<>【】「」.:、。 "
_LABEL = re.compile(
    r"(?i:(?:option|choice) ?)??(?:(?P<number>\d{1,3})(?:\.0+)?(?:[eE]\+?0+)?"
    r"(?P<counter> ?[번番])?|(?P<letter>\w))"
)
_ENCLOSED_NUMBER = re.compile("[①-⒛❶-➓]")
_LABELLED_TEXT = re.compile(r"(?s)\s*(\**[(\[（]?\w{1,2}\**(?:[.):\]）．：、]|\s-)\**|[①-⒛❶-➓])\s*(\S.*)")
_NUMBER_IN_NAME = re.compile(r"\d{1,2}")


class Label(Struct, frozen=True):
    """The label of one option."""

    text: str
    """A capital letter or a number, without what was around it."""
    index: int | None
    """The option's index, from 0. None for a bare number, which may count from 0 or from 1."""

    def fits(self, option_count: int) -> bool:
        """Return whether the label could name one of so many options."""
        return int(self.text) <= option_count if self.index is None else 0 <= self.index < option_count


def parse_label(text: str) -> Label | None:
    """Parse text that is nothing but a label. Return None for any other text."""
    return _parse_short_label(text) if len(text) <= _MAX_LABEL_LENGTH else None


# A file repeats a few labels once for each item.
@lru_cache(maxsize=1024)
def _parse_short_label(text: str) -> Label | None:
    if enclosed := _ENCLOSED_NUMBER.fullmatch(text.strip(_SURROUNDING_PUNCTUATION + "번番")):
        number = int(unicodedata.numeric(enclosed[0]))
        return Label(str(number), number - 1)
    normalized = unicodedata.normalize("NFKC", text).strip()
    # A point before a number makes it a fraction.
    if re.match(r"\.\d", normalized):
        return None
    match = _LABEL.fullmatch(normalized.strip(_SURROUNDING_PUNCTUATION))
    if match is None:
        return None
    if match["number"]:
        number = int(match["number"])
        # A counter word, as in 3번 ("number 3"), shows that the numbers start from 1.
        counts_from_one = bool(match["counter"]) and number > 0
        return Label(str(number), number - 1 if counts_from_one else None)
    letter = match["letter"].upper()
    return Label(letter, _INDEX_OF_LETTER[letter]) if letter in _INDEX_OF_LETTER else None


def split_label(text: str) -> tuple[Label, str] | None:
    """Split text such as `B. cork` into its label and the rest. Return None if it starts with no label."""
    match = _LABELLED_TEXT.fullmatch(text)
    if match is None or re.match(r"\s*\d+[.:]\d", text):
        return None
    label = parse_label(match[1].removesuffix("-"))
    return (label, match[2]) if label else None


def as_letters(texts: Collection[str]) -> dict[str, Label]:
    """Return each text's label if the texts are the letters of one list, and otherwise an empty dict.

    (A), (B) and (D) are such letters. T and F are not, because they lie too far into the alphabet.
    """
    labels = {text: label for text in texts if (label := parse_label(text)) and label.index is not None}
    indexes = {label.index or 0 for label in labels.values()}
    are_distinct_letters = len(indexes) == len(texts)
    are_early_letters = max(indexes, default=0) < max(5, 2 * len(texts))
    return labels if are_distinct_letters and are_early_letters else {}


def labelled_columns(columns: Sequence[str]) -> list[dict[str, Label]]:
    """Find the groups of columns whose names differ only in a label, such as A to D or 보기1 to 보기4.

    Each group maps its columns to their labels, in the order of the labels.
    """
    groups: dict[str, dict[str, Label]] = defaultdict(dict)
    for column in columns:
        for pattern, label in _labels_in_name(column):
            groups[pattern][column] = label
    ordered = [dict(sorted(group.items(), key=lambda pair: _ordinal(pair[1]))) for group in groups.values()]
    return [group for group in ordered if _are_consecutive(list(group.values()))]


def _labels_in_name(column: str) -> list[tuple[str, Label]]:
    """Return each label that a column's name could hold, paired with the name without that label."""
    if label := parse_label(column):
        return [("", label)]
    name = unicodedata.normalize("NFKC", column).strip(_SURROUNDING_PUNCTUATION).casefold()
    spans = [match.span() for match in _NUMBER_IN_NAME.finditer(name)]
    spans += [(0, 1), (len(name) - 1, len(name))]
    labels = [(f"{name[:start]}\0{name[end:]}", parse_label(name[start:end])) for start, end in spans]
    return [(pattern, label) for pattern, label in labels if label]


def _ordinal(label: Label) -> int:
    return int(label.text) if label.index is None else label.index


def _are_consecutive(labels: list[Label]) -> bool:
    """Return whether there are several labels, and they run without a gap from A, 0 or 1."""
    ordinals = [_ordinal(label) for label in labels]
    first = ordinals[0]
    starts_a_list = first == 0 or (first == 1 and labels[0].index is None)
    return len(ordinals) > 1 and starts_a_list and ordinals == list(range(first, first + len(ordinals)))
