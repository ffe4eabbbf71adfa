"""Interprets the answers in a multiple-choice predictions file, so that each names one of its item's options.

An answer may be an option's text, a letter, an index or a list of log-probabilities. A letter or an index
follows the order in which the model was shown the options, which may not be the item's order.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from msgspec import Struct

from paribus.benchmark.dataset import Item
from paribus.errors import ReadingWarning, Refusal, counted, quoted, quoted_list
from paribus.formats.cells import OptionList, parse_cell
from paribus.formats.labels import as_letters, parse_label, split_label
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, OPTION_FORMS, TEXT
from paribus.formats.records import Continuation, Record
from paribus.kinds.answer_reader import AnswerReader, Interpretation
from paribus.kinds.choice.form_choice import FormChoice, Readings, choose_forms
from paribus.kinds.choice.gold import accepted_options
from paribus.kinds.choice.likelihoods import Likelihood, as_answer, likeliest, read_likelihoods
from paribus.kinds.choice.options import Options
from paribus.kinds.choice.scorer import SEVERAL, UNREADABLE, is_select_all
from paribus.kinds.choice.selections import members_of
from paribus.kinds.choice.shown_options import ShownOptions, find_in_prompt, match_options
from paribus.values import as_number, fold, is_blank, to_text

_MAX_SHARED_ANSWERS = 10_000
_NEARLY_ALL = 0.9


class _ParsedAnswer(Struct, eq=False, gc=False):
    """The answer of one record, or of many that are read alike, before the file's form is known."""

    written: Any
    """The answer as the file gives it."""
    item_options: Options
    shown_options: Options
    """The options as the model was shown them."""
    members: Sequence[Readings] = ()
    """The options that each part of the answer could name. The file's form decides among them."""
    chosen: Sequence[str] | None = None
    """The chosen options if they are already known, as when a harness's own rule found them."""
    likelihoods: Sequence[Likelihood] | None = None

    def for_item(self, stored: Any, item: Item) -> Any:
        """Turn what is stored for this answer into the same for any item that shares it.

        Items with other options share only an answer that is none of their texts, so a text here was chosen.
        """
        texts = self.item_options.texts
        return item.prompt["options"][texts.index(stored)] if stored in texts else stored


class _ParsedAnswers(NamedTuple):
    """The item and the answer of each record."""

    items: list[Item]
    answers: list[_ParsedAnswer]
    ids_with_other_options: dict[str, None]
    """The items for which the file shows options that are not theirs, in order."""


class ChoiceReader(AnswerReader):
    """Recognises multiple-choice answers, and stores each so that it can be scored without its file."""

    uses_options = True
    compares_exactly = True

    @cached_property
    def _select_all(self) -> bool:
        return is_select_all(self.protocol)

    @cached_property
    def _longest_options(self) -> Options:
        return max(map(Options.of, self.dataset.items), key=lambda options: len(options.texts))

    @cached_property
    def _all_option_texts(self) -> set[str]:
        listed = (text for item in self.dataset.items for text in item.prompt["options"])
        return set(map(fold, self.protocol.options["options"] or listed))

    @cached_property
    def _options_by_letter(self) -> dict[str, str]:
        """The options by letter, if all items have the options (A), (B) and so on, and gold is text."""
        labels = (
            as_letters(self.protocol.options["options"]) if self.dataset.gold_form in (TEXT, None) else {}
        )
        return {label.text: option for option, label in labels.items()}

    def _readings(self, value: Any, options: Options) -> Readings:
        """Return the option that a value names in each form that it fits.

        If the options are themselves letters, "B" is the text of the option "(B)" wherever that is listed,
        and does not mean the second option.
        """
        readings = options.readings(value)
        label = parse_label(to_text(value)) if self._options_by_letter else None
        if label is None or label.index is None:
            return readings
        option = self._options_by_letter.get(label.text)
        return {TEXT: option} if option else {}

    def is_readable(self, value: Any) -> bool:
        structure = parse_cell(value)
        if isinstance(structure, dict):
            return all(as_number(number) is not None for number in structure.values())
        if isinstance(structure, list) and all(as_number(number or 0) is not None for number in structure):
            return True
        options = self._longest_options
        members = members_of(value, options, select_all=self._select_all)
        return self._is_option_text(value) or all(
            options.readings(member) or self._is_option_text(member) for member in members
        )

    def _is_option_text(self, value: Any) -> bool:
        text = to_text(value)
        _, without_label = split_label(text) or (None, text)
        return fold(text) in self._all_option_texts or fold(without_label) in self._all_option_texts

    def gold_mismatches(self, pairs: Sequence[tuple[Item, Record]]) -> list[Item]:
        """Return the items whose answer is not gold, under the reading that leaves the fewest.

        A copy of gold may be in any one form, and may follow the file's order of options or the item's.
        """
        mismatches: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item, record in pairs:
            item_options = Options.of(item)
            accepted = set(accepted_options(item.gold))
            orders = {"shown": _shown_options(record, item_options).options, "item": item_options}
            for order, options in orders.items():
                members = [*map(options.readings, members_of(record.answer, options, select_all=True))]
                for form in OPTION_FORMS:
                    named = {readings.get(form) for readings in members}
                    is_gold = named == accepted if self._select_all else bool(named) and named <= accepted
                    # The list must exist even if it stays empty, since an empty one is the best reading.
                    mismatched_items = mismatches[order, form]
                    if not is_gold:
                        mismatched_items.append(item)
        return min(mismatches.values(), key=len, default=[])

    def interpret(self, pairs: Iterable[tuple[Item, Record]], option_form: str | None) -> Interpretation:
        items, parsed_answers, ids_with_other_options = self._parse_all(pairs)
        counts = Counter(parsed_answers)
        members = [(readings, count) for answer, count in counts.items() for readings in answer.members]
        choice = choose_forms(members, self.dataset.gold_form, option_form)
        if not self._select_all:
            _refuse_rows_of_a_table(counts)
        main_form = choice.forms[0] if choice.forms else ""
        stored = {answer: self._to_store(answer, choice) for answer in counts}
        answers = [
            answer.for_item(stored[answer], item) for answer, item in zip(parsed_answers, items, strict=True)
        ]
        answer_warnings = _answer_warnings(counts, answers, list(ids_with_other_options))
        warnings = [
            *choice.warnings,
            *map(ReadingWarning, answer_warnings),
            *self._class_number_warnings(main_form),
        ]
        return Interpretation(answers, main_form, warnings)

    def _parse_all(self, pairs: Iterable[tuple[Item, Record]]) -> _ParsedAnswers:
        """Parse each record's answer. Answers that are sure to be read alike share one `_ParsedAnswer`."""
        parsed = _ParsedAnswers(items=[], answers=[], ids_with_other_options={})
        shared: dict[Hashable, _ParsedAnswer] = {}
        for item, record in pairs:
            item_options = Options.of(item)
            key = self._sharing_key(record, item_options)
            answer = shared.get(key)
            if answer is None:
                shown_options, recognised_count = _shown_options(record, item_options)
                if recognised_count < len(item_options.texts):
                    parsed.ids_with_other_options[item.id] = None
                answer = self._parse(record, item_options, shown_options)
                if key and len(shared) < _MAX_SHARED_ANSWERS:
                    shared[key] = answer
            parsed.items.append(item)
            parsed.answers.append(answer)
        return parsed

    def _sharing_key(self, record: Record, options: Options) -> Hashable:
        """Return all that the reading of a bare answer depends on, or None if the record says more."""
        written = record.answer
        says_more = record.prompt or record.options or record.continuations or record.chosen is not None
        if says_more or type(written) not in (str, int):
            return None
        if self.protocol.options["options"]:
            return (written,)
        if not self._select_all and options.is_only_a_label(str(written)):
            return written, len(options.texts)
        return None

    def _class_number_warnings(self, main_form: str) -> list[ReadingWarning]:
        """Warn if numbers were read as indexes of classes, which a system may number differently."""
        classes = self.protocol.options["options"]
        if not classes or self.dataset.gold_form != TEXT or main_form not in (INDEX, INDEX_FROM_1):
            return []
        first_index = 0 if main_form == INDEX else 1
        text = (
            f"The numbers were read as places in the benchmark's list of options, so {first_index} means "
            f"{quoted(classes[0])}. If the system numbers them otherwise, answer with the options' text."
        )
        return [ReadingWarning(text)]

    def shown_options(self, item: Item, record: Record) -> OptionList | None:
        if not (record.prompt or record.options):
            return None
        item_options = Options.of(item)
        shown = _shown_options(record, item_options).options
        listed = OptionList(list(shown.texts), list(shown.labels))
        return None if listed == (list(item_options.texts), list(item_options.labels)) else listed

    def can_score(self, item: Item, answer: Any) -> bool:
        if isinstance(answer, str):
            return Options.of(item).has(answer)
        return self._chosen_options(item, answer) is not None

    def to_plain_form(self, item: Item, answer: Any) -> Any:
        return answer if isinstance(answer, list | dict) else Options.of(item).find(answer) or answer

    def describe(self, item: Item, answer: Any) -> Any:
        chosen = self._chosen_options(item, answer)
        if chosen is None:
            return answer.get(UNREADABLE, answer) if isinstance(answer, dict) else answer
        return ", ".join(chosen)

    def example(self) -> Any:
        # Where every item has the same classes, an answer is usually a class's name.
        answers = self.protocol.options.get("options") or ["A", "B"]
        return list(answers[:2]) if self._select_all else answers[0]

    def _chosen_options(self, item: Item, answer: Any) -> list[str] | None:
        """Return the options that a stored answer names, or None if it cannot be read."""
        options = Options.of(item)
        if isinstance(answer, dict) and SEVERAL in answer:
            answer = answer[SEVERAL]
        elif not self._select_all and (likelihoods := read_likelihoods(answer, options)):
            by_length = self.protocol.primary_metric == "accuracy_norm"
            return [likeliest(likelihoods, by_length=by_length) or "(none of the options)"]
        chosen = [options.find(member) for member in (answer if isinstance(answer, list) else [answer])]
        return None if None in chosen else [*map(str, chosen)]

    def _parse(self, record: Record, item_options: Options, shown_options: Options) -> _ParsedAnswer:
        """Work out all that a record's answer could mean, without yet knowing the file's form."""
        written = record.answer
        parsed = partial(_ParsedAnswer, written, item_options, shown_options)
        if is_blank(written):
            return parsed()
        if record.chosen is not None:
            return parsed(chosen=[shown_options.texts[index] for index in record.chosen])
        if record.continuations and not self._select_all:
            return parsed(
                likelihoods=_continuation_likelihoods(record.continuations, item_options, shown_options)
            )
        readings = shown_options.readings(written)
        if readings and not self._options_by_letter:
            return parsed(members=[readings])
        may_be_likelihoods = not (self._select_all or readings)
        if may_be_likelihoods and (likelihoods := read_likelihoods(parse_cell(written), shown_options)):
            return parsed(likelihoods=likelihoods)
        members = [
            self._readings(member, shown_options)
            for member in members_of(written, shown_options, select_all=self._select_all)
        ]
        if self._select_all and not members:
            return parsed(chosen=[])
        return parsed(members=members if all(members) else ())

    def _to_store(self, answer: _ParsedAnswer, choice: FormChoice) -> Any:
        """Return the answer to store: as written if the scorer reads that correctly, and else as text."""
        written = answer.written
        if is_blank(written) or (isinstance(written, dict) and written.keys() & {UNREADABLE, SEVERAL}):
            return written
        if answer.likelihoods:
            if read_likelihoods(written, answer.item_options) == answer.likelihoods:
                return written
            return as_answer(answer.likelihoods, answer.item_options)
        if self._select_all and written == []:
            return []

        named = answer.chosen if answer.chosen is not None else [*map(choice.option_for, answer.members)]
        chosen = list(dict.fromkeys(named))
        if not chosen or not set(chosen) <= set(answer.item_options.texts):
            return written if _can_stay_as_written(answer) else {UNREADABLE: written}
        if self._select_all:
            return chosen
        if len(chosen) > 1:
            return {SEVERAL: chosen}
        return written if answer.item_options.find(written) == chosen[0] else chosen[0]


def _refuse_rows_of_a_table(counts: Counter[_ParsedAnswer]) -> None:
    """Refuse a file of lines such as "3,3" and "2,1", which would score only where two columns agree."""
    agreeing = 0
    differing = []
    for answer, count in counts.items():
        if len(answer.members) < 2:
            continue
        first, *others = answer.members
        if all(readings == first for readings in others):
            agreeing += count
        else:
            differing += [answer.written] * count
    if agreeing and differing and agreeing + len(differing) >= _NEARLY_ALL * counts.total():
        raise Refusal(
            f"nearly every answer lists several options, such as {quoted(to_text(differing[0]))}, "
            "and this benchmark takes one. If these are the rows of a table, "
            "give it headings, and name the column of answers prediction."
        )


def _can_stay_as_written(answer: _ParsedAnswer) -> bool:
    """Return whether an unreadable answer can be stored as its plain text, without being marked unreadable.

    Plain text can later be repaired, to say what its form cost. That is sound only if the model saw the
    options in the item's order, and the scorer will not find an option in the text either.
    """
    if answer.chosen is not None or answer.members:
        return False
    if answer.shown_options.texts != answer.item_options.texts:
        return False
    written = answer.written
    is_text = isinstance(written, str) and not isinstance(parse_cell(written), list | dict)
    return is_text and not answer.item_options.find(written)


def _answer_warnings(
    parsed_answers: Iterable[_ParsedAnswer],
    stored_answers: Sequence[Any],
    ids_with_other_options: Sequence[str],
) -> Iterator[str]:
    """Warn of unfamiliar options, of answers that name several, and of numbers that may be losses."""
    if ids_with_other_options:
        yield (
            f"On {counted(len(ids_with_other_options), 'item')}, the options in the file are not the item's, "
            f"so a letter may not mean what it did to the model: {quoted_list(ids_with_other_options)}."
        )
    if several := sum(isinstance(answer, dict) and SEVERAL in answer for answer in stored_answers):
        yield (
            f"Several options are named in {counted(several, 'answer')}, and this benchmark takes one. "
            "A benchmark of select-all questions needs multiple = true under [protocol]."
        )
    numbers = [entry.log_probability for answer in parsed_answers for entry in answer.likelihoods or ()]
    if numbers and min(numbers) >= 0 and max(numbers) > 0:
        yield (
            "No number for an option is below 0, so they are not log-probabilities, and the highest was "
            "taken. If they are losses or perplexities, this score is wrong: give them a minus sign."
        )


def _shown_options(record: Record, item_options: Options) -> ShownOptions:
    """Return the options as the model saw them: from the record's prompt, else its list, else the item."""
    option_count = len(item_options.texts)
    if record.prompt and (in_prompt := find_in_prompt(record.prompt, item_options)):
        return ShownOptions(in_prompt, option_count)
    if not record.options:
        return ShownOptions(item_options, option_count)
    listed = match_options(Options(*record.options), item_options)
    # A list of another length was probably split in the wrong places, unless a harness's letters refer to it.
    has_other_length = len(record.options.texts) != option_count
    if has_other_length and listed.recognised_count < option_count and record.chosen is None:
        return ShownOptions(item_options, listed.recognised_count)
    return listed


def _continuation_likelihoods(
    continuations: Sequence[Continuation], item_options: Options, shown_options: Options
) -> list[Likelihood]:
    """Match each continuation that a harness scored to an option, and return their likelihoods.

    A continuation is an option's text, or else its label in the order of the prompt.
    """
    texts = [continuation.text for continuation in continuations]
    labels = [parse_label(text) for text in texts]
    are_option_texts = all(TEXT in item_options.readings(text) for text in texts)
    names: Sequence[str | None]
    if all(labels) and (shown_options is not item_options or not are_option_texts):
        # Labels that count from 0 or from 1 are in the order of the options, as letters are.
        by_index = [*shown_options.texts, *[None] * len(texts)]
        by_letter = [shown_options.readings(text).get(LETTER) for text in texts]
        names = by_letter if any(by_letter) else by_index[: len(texts)]
    else:
        names = match_options(Options(texts), item_options).options.texts
    return [
        Likelihood(
            name if name in item_options.texts else None,
            -math.inf if continuation.log_probability is None else continuation.log_probability,
            continuation.length,
        )
        for name, continuation in zip(names, continuations, strict=True)
    ]
