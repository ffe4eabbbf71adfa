"""An item's options, and what names one of them."""

import math
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from paribus.errors import Refusal, quoted
from paribus.items_file import Row
from paribus.plain.values import as_structure, fold, is_blank, spelt, with_plain_line_ends
from paribus.revisions import Item


class Options(NamedTuple):
    texts: Sequence[str]
    labels: Sequence[str] = ()
    """The items file's own, such as 1 to 4. A system was shown them."""

    @classmethod
    def of(cls, item: Item) -> "Options":
        return cls(item.prompt["options"], item.prompt.get("labels", ()))

    @property
    def shown(self) -> dict[str, Any]:
        """Their part of a prompt. Labels that are the usual letters say nothing more."""
        usual = "".join(self.labels).upper() == ascii_uppercase[: len(self.labels)]
        return {"options": list(self.texts)} | ({} if usual else {"labels": list(self.labels)})

    def by_text(self, value: Any) -> str | None:
        """An exact match wins, where two options differ only in case."""
        text = str(with_plain_line_ends(spelt(value)))
        for alike in (
            {it for it in self.texts if it.strip() == text.strip()},
            {it for it in self.texts if fold(it) == fold(text)},
        ):
            if len(alike) == 1:
                return alike.pop()
        return None

    def by_letter(self, value: Any) -> str | None:
        named = [
            pair
            for labels in (self.labels, ascii_uppercase)
            for pair in zip(labels, self.texts, strict=False)
        ]
        return next((text for label, text in named if fold(label) == fold(spelt(value))), None)

    def by_index(self, value: Any, first: int = 0) -> str | None:
        number = spelt(value).strip().removesuffix(".0")
        return next((text for at, text in enumerate(self.texts, start=first) if str(at) == number), None)

    def find(self, value: Any) -> str | None:
        return next(
            (it for way in (self.by_text, self.by_letter, self.by_index) if (it := way(value)) is not None),
            None,
        )

    def log_probabilities(self, value: Any) -> list[float] | None:
        """One number for each option: in their order, or keyed by them."""
        if isinstance(value, dict):
            keyed = {self.find(key): each for key, each in value.items()}
            if len(keyed) != len(value) or keyed.keys() != set(self.texts):
                return None
            value = [keyed[text] for text in self.texts]
        if len(value) != len(self.texts) or any(isinstance(each, bool | list | dict) for each in value):
            return None
        try:
            # JSON has no minus infinity, so it arrives as null.
            numbers = [-math.inf if each is None else float(each) for each in value]
        except (ValueError, OverflowError):
            return None
        if any(map(math.isnan, numbers)) or not math.isfinite(max(numbers)):
            return None
        if min(numbers) >= 0 and math.isclose(sum(numbers), 1, abs_tol=0.02):
            return [math.log(each) if each else -math.inf for each in numbers]
        return numbers


WAYS: dict[str, Callable[[Options, Any], str | None]] = {
    "text": Options.by_text,
    "letter": Options.by_letter,
    "index": Options.by_index,
    "index-from-1": lambda options, value: options.by_index(value, 1),
}


def options_of(row: Row, columns: Sequence[str]) -> Options:
    """From one column with a list or an object, or from a column for each option."""
    given: Any = [row.values.get(each) for each in columns]
    labels: list[Any] = []
    if len(columns) == 1:
        given = as_structure(given[0])
    if (
        isinstance(given, dict)
        and isinstance(given.get("text"), list)
        and isinstance(given.get("label"), list)
    ):
        given, labels = given["text"], given["label"]
    elif isinstance(given, dict):
        given, labels = list(given.values()), list(given)
    # An object has no order of its own, so the labels give it.
    if labels and len(labels) == len(given):
        ordered = sorted(
            zip(map(spelt, labels), given, strict=True), key=lambda pair: (len(pair[0]), pair[0].upper())
        )
        labels, given = [label for label, _ in ordered], [text for _, text in ordered]
    while isinstance(given, list) and given and is_blank(given[-1]):
        given = given[:-1]
    if (
        not isinstance(given, list)
        or len(given) < 2
        or any(is_blank(it) or isinstance(it, list | dict) for it in given)
    ):
        raise row.refuse(columns[0], "must give two or more options, none of them empty")
    return Options([with_plain_line_ends(spelt(each)) for each in given], [*map(spelt, labels)])


def named_options(
    column: str, cells: Sequence[Any], options: Sequence[Options], way: str | None
) -> list[list[str]]:
    """The options that each cell of a column names. The whole column is read in one way."""
    lists = [
        [cell] if own.by_text(cell) is not None else _as_list(cell)
        for cell, own in zip(cells, options, strict=True)
    ]
    readings = {
        name: [
            [WAYS[name](own, value) for value in values] for values, own in zip(lists, options, strict=True)
        ]
        for name in ([way] if way else ["text", "letter", "index"])
    }
    fitting = {name: found for name, found in readings.items() if not any(None in each for each in found)}
    if not fitting:
        name = min(readings, key=lambda it: sum(None in each for each in readings[it]))
        at = next(at for at, each in enumerate(readings[name]) if None in each)
        hint = (
            ""
            if way
            else ' If it counts from 1, set gold_as = "index-from-1" under [columns].' * (name == "index")
        )
        raise Refusal(
            f"{quoted(column)} of the item at position {at} is {quoted(spelt(cells[at]))}, "
            f"the {name} of no option.{hint}"
        )
    (first, found), *others = fitting.items()
    if rival := next((name for name, each in others if each != found), None):
        raise Refusal(
            f"{quoted(column)} could be each option's {first} or its {rival}. "
            "Set gold_as under [columns] to one."
        )
    return [[*dict.fromkeys(map(str, each))] for each in found]


def _as_list(cell: Any) -> list[Any]:
    value = as_structure(cell)
    return value if isinstance(value, list) else [] if is_blank(value) else [value]
