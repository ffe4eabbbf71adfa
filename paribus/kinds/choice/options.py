"""A multiple-choice item's options, and how a value names one of them: by text, by letter or by index."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from msgspec import Struct

from paribus.benchmark.dataset import Item
from paribus.formats.labels import Label, parse_label, split_label
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, TEXT
from paribus.values import as_number, fold, is_blank, normalize_newlines, to_text

_INDEX_OF_LETTER = {fold(letter): index for index, letter in enumerate(ascii_uppercase)}
_ASCII = [*map(chr, range(128))]
_ASCII_SPACES = "".join(filter(str.isspace, _ASCII))
# For the first character of a folded text, the characters with which ASCII text that folds to it can start.
_ASCII_STARTS = {character: character + character.upper() + _ASCII_SPACES for character in _ASCII}
# A longer list is usually the classes that all items share, so it is worth indexing.
_MAX_SEARCHED_OPTIONS = 16
_EMPHASIS = "*_`'\"“”‘’ "


class Options(Struct, frozen=True, gc=False):
    """The options of one item, in order. Each lookup returns an option's text, or None if it finds none."""

    texts: Sequence[str]
    labels: Sequence[str] = ()
    """The labels that a system was shown in place of the usual letters, such as 1 to 4."""

    @classmethod
    def of(cls, item: Item) -> "Options":
        return cls(item.prompt["options"], item.prompt.get("labels", ()))

    @property
    def prompt_part(self) -> dict[str, Any]:
        """The options as an item's prompt stores them. Labels are left out if they are the usual letters."""
        part: dict[str, Any] = {"options": self.texts}
        if self.labels and "".join(self.labels).upper() != ascii_uppercase[: len(self.labels)]:
            part["labels"] = list(self.labels)
        return part

    # The exact forms. Stored answers and fingerprints depend on these, so they never become more lenient.

    def by_text(self, value: Any) -> str | None:
        """Find an option by its text, ignoring case and spacing.

        An exact match wins if two options differ only in those.
        """
        if is_blank(value):
            return None
        text = to_text(value)
        matches = self._that_fold_to(fold(text))
        if len(matches) > 1:
            stripped = normalize_newlines(text).strip()
            matches = {option for option in matches if option.strip() == stripped}
        return next(iter(matches)) if len(matches) == 1 else None

    def _that_fold_to(self, folded: str) -> Set[str]:
        if len(self.texts) > _MAX_SEARCHED_OPTIONS:
            return _by_folded_text(tuple(self.texts)).get(folded, frozenset())
        # Folding is slow, and most options show by their first character that they need none.
        starts = _ASCII_STARTS.get(folded[:1] or ".", _ASCII_SPACES)
        matches = set()
        for option in self.texts:
            if (option[:1] in starts or not option.isascii()) and fold(option) == folded:
                matches.add(option)
        return matches

    def by_letter(self, value: Any) -> str | None:
        """Find an option by the item's own label for it, or else by its usual letter."""
        folded = fold(to_text(value))
        if self.labels:
            for label, text in zip(self.labels, self.texts, strict=False):
                if fold(label) == folded:
                    return text
        index = _INDEX_OF_LETTER.get(folded, len(self.texts))
        return self.texts[index] if index < len(self.texts) else None

    def by_index(self, value: Any, first: int = 0) -> str | None:
        """Find an option by its index, counted from `first`."""
        number = to_text(value).strip().removesuffix(".0")
        index = _indexes(len(self.texts), first).get(number)
        return None if index is None else self.texts[index]

    def find(self, value: Any) -> str | None:
        """Find the option that a stored answer names: by its text, else its letter, else its index from 0."""
        return self.by_text(value) or self.by_letter(value) or self.by_index(value)

    def has(self, value: Any) -> bool:
        """Return whether `find` finds an option. Letters are tried first, since that is quickest."""
        return bool(self.by_letter(value) or self.find(value))

    # The lenient forms, as people and models write them.

    def readings(self, value: Any) -> dict[str, str]:
        """Return the option that a value names in each form that it fits, keyed by the form."""
        if is_blank(value) or isinstance(value, list | dict):
            return {}
        text = to_text(value).strip()
        label = parse_label(text)
        by_form = self._readings_of_label(label) if label else {}
        if lettered_option := self.by_letter(text):
            by_form[LETTER] = lettered_option
        # ② is the second option, even where another option is the number 2.
        is_ordinal = label and label.index is not None and label.text.isdecimal() and text not in self.texts
        if not is_ordinal and (option := self._by_loose_text(text)):
            by_form[TEXT] = option
        return by_form or self._readings_of_labelled_text(text)

    def is_only_a_label(self, text: str) -> bool:
        """Return whether text is a label such as "B" or "(2)" that fits, and can be no option's text.

        Such text names the same place in any list of as many distinct options.
        """
        label = parse_label(text)
        if label is None or self.labels or text in self.texts or not label.fits(len(self.texts)):
            return False
        return len(set(self.texts)) == len(self.texts) and self._by_loose_text(text.strip()) is None

    def _by_loose_text(self, text: str) -> str | None:
        """Find an option by its text, ignoring emphasis and how a number is written.

        A chat model puts its answer in bold or in quotes, and a spreadsheet turns 2.50 into 2.5.
        """
        if option := self.by_text(text):
            return option
        plain_text = text.rstrip(".").strip(_EMPHASIS)
        if plain_text != text and (option := self.by_text(plain_text)):
            return option
        number = None if text.isalpha() else as_number(text)
        if number is None:
            return None
        matches = {option for option in self.texts if as_number(option) == number}
        return matches.pop() if len(matches) == 1 else None

    def _readings_of_label(self, label: Label) -> dict[str, str]:
        """Return the option that a label such as "(B)" or "2" names in each form that it fits."""
        index_by_form = {LETTER: label.index}
        if label.text.isdecimal():
            index_by_form[INDEX_FROM_1] = int(label.text) - 1
            if label.index is None:
                index_by_form[INDEX] = int(label.text)
        for index, item_label in enumerate(map(parse_label, self.labels)):
            if item_label and item_label.text == label.text:
                index_by_form[LETTER] = index
        return {
            form: self.texts[index]
            for form, index in index_by_form.items()
            if index is not None and 0 <= index < len(self.texts)
        }

    def _readings_of_labelled_text(self, text: str) -> dict[str, str]:
        """Read a label and an option's text, such as "B. cork". The two may name different options."""
        label, rest = split_label(text) or (None, "")
        option = self._by_loose_text(rest)
        if label is None or option is None:
            return {}
        lettered = self._readings_of_label(label).get(LETTER)
        return {TEXT: option} | ({LETTER: lettered} if lettered else {})


@lru_cache(maxsize=16)
def _by_folded_text(texts: tuple[str, ...]) -> Mapping[str, Set[str]]:
    by_folded = defaultdict(set)
    for text in texts:
        by_folded[fold(text)].add(text)
    return by_folded


@lru_cache(maxsize=64)
def _indexes(count: int, first: int) -> Mapping[str, int]:
    """Return the index from 0 that each number stands for, as it is written."""
    return {str(first + index): index for index in range(count)}


EXACT_FORMS: dict[str, Callable[[Options, Any], str | None]] = {
    TEXT: Options.by_text,
    LETTER: Options.by_letter,
    INDEX: Options.by_index,
    INDEX_FROM_1: lambda options, value: options.by_index(value, 1),
}
