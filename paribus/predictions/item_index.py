"""Looks up a revision's items by id or by the text of their question, to pair predictions with them."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from paribus.benchmark.dataset import Dataset
from paribus.formats.long_texts import LongTexts
from paribus.formats.records import Record
from paribus.formats.tables.rows import KEY

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
# A question is looked for inside other text by this many of its first characters. A shorter one is not.
_PREFIX_LENGTH = 12
# A prompt's own question comes after any worked examples, so only this many last characters are searched.
_SEARCHED_TAIL = 4000
_MAX_ITEMS_TO_TELL_APART = 200


def normalise(text: str) -> str:
    """Return text in a form that ignores case, spacing, Unicode form and curly quotes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_STRAIGHT_QUOTES).casefold().split())


class ItemIndex:
    """Finds items by id or by question. Its positions count every row of the items file, scored or not."""

    def __init__(self, dataset: Dataset, long_texts: LongTexts) -> None:
        """`long_texts` are those of the file whose records will be looked up."""
        self.dataset = dataset
        self.long_texts = long_texts

    @cached_property
    def by_id(self) -> dict[str, int | list[int]]:
        """The position of the item that has each id, or a list of positions if the id repeats."""
        by_id: dict[str, int | list[int]] = {}
        for position, listing in enumerate(self.dataset.listings):
            if listing.id is None:
                continue
            earlier = by_id.setdefault(listing.id, position)
            if isinstance(earlier, list):
                earlier.append(position)
            elif earlier != position:
                by_id[listing.id] = [earlier, position]
        return by_id

    def identifies_item(self, text: str) -> bool:
        """Return whether a cell is an item's id, or a question too long to be mistaken for an answer."""
        return text in self.by_id or (len(text) >= _PREFIX_LENGTH and normalise(text) in self._by_question)

    def question_in(self, texts: Sequence[str]) -> str | None:
        """Return the normalised question that the texts ask, or None if they ask none.

        A text that is exactly a question wins. Otherwise the last text is searched, and the question that
        ends latest in it wins.
        """
        normalised_texts = [normalise(self.long_texts.restore(text)) for text in texts]
        exact = [text for text in normalised_texts if text in self._by_question]
        if exact or not normalised_texts:
            return max(exact, key=len, default=None)
        tail = normalised_texts[-1][-_SEARCHED_TAIL:]
        occurrences = []
        for start in range(len(tail)):
            for length in self._lengths_by_prefix.get(tail[start : start + _PREFIX_LENGTH], ()):
                end = start + length
                if end <= len(tail) and tail[start:end] in self._by_question:
                    occurrences.append((end, length, tail[start:end]))
        if not occurrences:
            return None
        _, _, question = max(occurrences)
        return question

    def positions_asked_by(self, record: Record) -> list[int]:
        """Return the positions of the items whose question a record holds.

        Items that share a question are told apart by their database, and then by their options and the rest
        of their prompts. Several are returned only if that fails.
        """
        texts = [text for text in (record.key_in(KEY), *record.texts, record.question) if text]
        positions = self._by_question.get(self.question_in(texts) or "", [])
        if record.database:
            listings = self.dataset.listings
            positions = [position for position in positions if listings[position].database == record.database]
        if not 1 < len(positions) <= _MAX_ITEMS_TO_TELL_APART:
            return positions
        record_text = _text_shown_to_model(self.long_texts.restore(record))
        shares = {position: self._share_of_prompt_in(record_text, position) for position in positions}
        best_share = max(shares.values())
        return [position for position in positions if shares[position] == best_share]

    def holds_question(self, record: Record, position: int) -> bool:
        """Return whether a record contains the question of the item at a position.

        Containing it is enough, since a template may surround the question, and some people add the evidence
        to it.
        """
        texts = [record.question] if record.question else record.texts
        return any(self._questions[position] in normalise(self.long_texts.restore(text)) for text in texts)

    def is_question_shared(self, position: int) -> bool:
        """Return whether another item has the same question, perhaps with other options."""
        return len(self._by_question[self._questions[position]]) > 1

    @cached_property
    def _questions(self) -> list[str]:
        return [normalise(listing.question) for listing in self.dataset.listings]

    @cached_property
    def _by_question(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, question in enumerate(self._questions):
            positions[question].append(position)
        return dict(positions)

    @cached_property
    def _lengths_by_prefix(self) -> dict[str, set[int]]:
        """The lengths of the questions that start with each prefix.

        Thousands of questions may start alike, but they have few lengths, so a search tries lengths instead
        of questions.
        """
        lengths = defaultdict(set)
        for question in self._by_question:
            if len(question) >= _PREFIX_LENGTH:
                lengths[question[:_PREFIX_LENGTH]].add(len(question))
        return dict(lengths)

    @cached_property
    def _prompts(self) -> dict[int, Any]:
        return {item.position: item.prompt for item in self.dataset.items}

    def _share_of_prompt_in(self, record_text: str, position: int) -> float:
        """Return the share of an item's options and other prompt parts that occur in a record's text."""
        parts = self._prompts.get(position, {}).values()
        details = [detail for part in parts for detail in (part if isinstance(part, list) else [part])]
        return sum(normalise(str(detail)) in record_text for detail in details) / max(1, len(details))


def _text_shown_to_model(record: Record) -> str:
    options = record.options.texts if record.options else ()
    continuations = [continuation.text for continuation in record.continuations]
    return normalise("\n".join([record.question or "", *record.texts, *options, *continuations]))
