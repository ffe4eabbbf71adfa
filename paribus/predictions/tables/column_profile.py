"""Facts about one column of a table of predictions, worked out from its name and its values.

`answer_column.py` uses them to choose the column that holds the answers.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import Struct

from paribus.formats.long_texts import LongTexts
from paribus.formats.names import (
    is_answer_name,
    is_gold_name,
    is_metadata_name,
    is_prediction_name,
    normalize_name,
)
from paribus.kinds.answer_reader import AnswerReader
from paribus.predictions.tables.columns import FieldGroup
from paribus.scoring.extraction import NOT_FOUND
from paribus.values import as_number, is_blank

_SAMPLED_CELLS = 200
_MIN_READABLE_SHARE = 0.25
_NEARLY_ALL = 0.9
_MAX_SPARSE_SHARE = 0.25
# A copy of gold from another revision differs on some items.
_MOSTLY_GOLD_SHARE = 0.8
# Competitions ask for predictions under these names, which elsewhere are those of gold.
_GOLD_OR_PREDICTION_NAMES = ("label", "labels", "target")


class ColumnProfile(Struct, dict=True, eq=False):
    """One column, or one group of field columns, seen as a candidate for the answers.

    Each fact is worked out only when it is needed, since comparing with gold takes time.
    """

    name: str
    answers: Sequence[Any]
    """The answer that each row would give if this column were chosen."""
    reader: AnswerReader
    long_texts: LongTexts
    measure_gold_share: Callable[[], float]
    field_group: FieldGroup | None = None
    """The columns that this profile covers, if an answer is spread over one column for each field."""
    holds_longer_outputs: bool = False
    """Whether `extract` cuts its answers out of much longer text."""

    @property
    def is_field_group(self) -> bool:
        return self.field_group is not None

    @property
    def is_named_prediction(self) -> bool:
        return is_prediction_name(self._role_name)

    @property
    def is_named_gold(self) -> bool:
        return is_gold_name(self._role_name)

    @property
    def is_named_like_items_gold(self) -> bool:
        """Whether the column is named as gold is in an items file, to which people often add predictions."""
        if self.field_group:
            return self.field_group.affix == ""
        return normalize_name(self.name) in self.reader.gold_column_names

    @property
    def _role_name(self) -> str:
        """The part of the name that says what the column holds.

        A field may be called anything, so for a group of fields this is only their affix, such as `pred`.
        """
        return self.field_group.affix if self.field_group else self.name

    @property
    def is_named_answer(self) -> bool:
        return self.is_field_group or is_answer_name(self.name)

    @property
    def is_blank(self) -> bool:
        return not self._sample

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the column is nearly empty, and neither its name nor its values show it to be answers."""
        filled_count = sum(not is_blank(answer) for answer in self.answers)
        is_nearly_empty = filled_count <= _MAX_SPARSE_SHARE * len(self.answers)
        return is_nearly_empty and not (self.is_named_answer or self.is_distinctive)

    @cached_property
    def is_readable(self) -> bool:
        """Whether a fair share of the cells that are not blank have the form of an answer."""
        return self._readable_share > _MIN_READABLE_SHARE

    @property
    def is_nearly_all_readable(self) -> bool:
        return self._readable_share > _NEARLY_ALL

    @cached_property
    def is_distinctive(self) -> bool:
        """Whether the values can only be answers, whatever the column is called, as with SQL queries."""
        rules = self.reader.protocol.extract
        if rules and "whole" not in rules and self.is_readable:
            # The protocol's own rule finds answers in it.
            return True
        return self.is_field_group or self._share(self.reader.is_distinctive) > _MIN_READABLE_SHARE

    @property
    def looks_like_answers(self) -> bool:
        """Whether the column is plausible enough as the answers to be suggested to the user.

        Being readable is not enough, since any number could be an index and any text could be sent to a
        judge.
        """
        if self.is_named_answer or self.is_distinctive:
            return self.is_readable
        return self.reader.uses_options and self.is_nearly_all_readable and len({*map(str, self._sample)}) > 1

    @property
    def could_be_output(self) -> bool:
        """Whether a system may have written the column, even in a form that cannot be read."""
        if self.reader.gold_match_implies_copy:
            return self.is_distinctive
        if self.is_blank or self.is_surely_gold or (is_metadata_name(self.name) and not self.is_field_group):
            return False
        return self.is_readable or any(as_number(value) is None for value in self._sample)

    @cached_property
    def gold_share(self) -> float:
        """The share of the rows that equal gold, or 0 where gold is hidden."""
        return self.measure_gold_share() if self.reader.dataset.has_gold and self.is_readable else 0

    @property
    def is_mostly_gold(self) -> bool:
        return self.gold_share >= _MOSTLY_GOLD_SHARE

    @property
    def is_gold_copy(self) -> bool:
        """Whether the column equals gold throughout, or mostly for a kind whose answers seldom equal gold."""
        return self.is_mostly_gold if self.reader.gold_match_implies_copy else self.gold_share == 1

    @property
    def is_surely_gold(self) -> bool:
        """Whether the column is gold, and so cannot be the answers even if the user names it."""
        if not self.is_named_gold:
            return False
        return normalize_name(self.name) not in _GOLD_OR_PREDICTION_NAMES or self.is_gold_copy

    @cached_property
    def _sample(self) -> list[Any]:
        filled = (answer for answer in self.answers if not is_blank(answer))
        return self.long_texts.restore(list(islice(filled, _SAMPLED_CELLS)))

    @cached_property
    def _readable_share(self) -> float:
        return 0 if self._is_boolean_flag() else self._share(self.reader.is_readable)

    def _is_boolean_flag(self) -> bool:
        """Return whether the column holds only true and false, which most items do not take as an answer.

        Such a column is a fact about each row, such as its verdict. It would otherwise pass for answers
        or gold as soon as one item had True and False as its options.
        """
        if self.is_blank or self.is_named_answer:
            return False
        if not all(str(value).strip().casefold() in ("true", "false") for value in self._sample):
            return False
        items = self.reader.dataset.items
        return 2 * sum(self.reader.can_score(item, self._sample[0]) for item in items) < len(items)

    def _share(self, test: Callable[[Any], bool]) -> float:
        """Return the share of the sampled cells that pass a test."""
        return sum(value != NOT_FOUND and test(value) for value in self._sample) / max(1, len(self._sample))
