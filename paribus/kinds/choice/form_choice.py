"""Decides, once for a whole file, whether its multiple-choice answers are options' text, letters or indexes.

One answer often fits several of these forms: "2" may be an option's text, the third option or the second. The
rest of the file shows which is meant.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from paribus.errors import ReadingWarning, Refusal, Remedy, counted
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, OPTION_FORMS, TEXT

# The option that one answer names in each form that it fits.
Readings = Mapping[str, str]
# Readings, each with the number of answers that have them.
CountedReadings = Sequence[tuple[Readings, int]]

_INDEX_FORMS = {INDEX, INDEX_FROM_1}
# To beat another form, a form must be the only fit for this many times as many answers as the other is.
_CLEAR_MAJORITY = 4
_NEARLY_ALL = 0.9


class FormChoice(Struct):
    """The forms in which a file's answers are read, with any warnings about that decision."""

    forms: list[str] = field(default_factory=list)
    """The file's main form, and then the fallback forms for the answers that do not fit it."""
    warnings: list[ReadingWarning] = field(default_factory=list)

    def option_for(self, readings: Readings) -> str | None:
        """Return the option that an answer names in the first of the forms that it fits, or None."""
        return next((readings[form] for form in self.forms if form in readings), None)


def choose_forms(answers: CountedReadings, gold_form: str | None, requested: str | None) -> FormChoice:
    """Choose the file's main form, and then a form for the answers that do not fit it, until none is left.

    `requested` is the main form that the user chose, if any. The file is refused if its main form cannot be
    decided.
    """
    choice = FormChoice()
    remaining: CountedReadings = [(readings, count) for readings, count in answers if readings]
    if requested and remaining and not any(requested in readings for readings, _ in remaining):
        fitting = _in_standard_order(form for readings, _ in remaining for form in readings)
        raise Refusal(f"no answer is among {OPTION_FORMS[requested]}.", Remedy("option_form", fitting))
    while remaining:
        is_main_form = not choice.forms
        if requested and is_main_form:
            form: str | None = requested
            alternatives: list[str] = []
        else:
            form, alternatives = _choose_best_form(remaining, gold_form)
        if form is None and is_main_form:
            raise Refusal(
                f"the answers could be {_describe_forms(alternatives)}.", Remedy("option_form", alternatives)
            )
        if form is None:
            undecided = counted(_total(remaining), "answer")
            text = f"{undecided} could be {_describe_forms(alternatives)}, so none of them was read."
            choice.warnings.append(ReadingWarning(text, Remedy("option_form", alternatives)))
            break
        choice.warnings += _form_warnings(form, alternatives, remaining, choice.forms)
        choice.forms.append(form)
        remaining = _answers_not_fitting(remaining, form)
    return choice


def _choose_best_form(answers: CountedReadings, gold_form: str | None) -> tuple[str | None, list[str]]:
    """Return the form that fits best, and the alternatives that would read some answer differently.

    If no form is clearly best, return None and all the forms that could be meant.
    """
    fit_counts: Counter[str] = Counter()
    for readings, count in answers:
        for form in readings:
            fit_counts[form] += count
    forms = _in_standard_order(fit_counts)
    complete_forms = [form for form in forms if fit_counts[form] == _total(answers)]
    if complete_forms:
        best = _best_complete_form(answers, complete_forms, fit_counts, gold_form)
        if best is None:
            return None, complete_forms
        return best, [
            form for form in forms if _is_plausible_alternative(answers, form, best, fit_counts, gold_form)
        ]

    best = max(forms, key=fit_counts.__getitem__)
    alternatives = [form for form in forms if _count_differences(answers, best, form)]
    if all(_clearly_beats(answers, best, alternative) for alternative in alternatives):
        return best, alternatives
    candidates = _in_standard_order([best, *alternatives])
    if gold_form in candidates:
        return gold_form, [form for form in candidates if _count_differences(answers, str(gold_form), form)]
    return None, candidates


def _best_complete_form(
    answers: CountedReadings,
    complete_forms: Sequence[str],
    fit_counts: Counter[str],
    gold_form: str | None,
) -> str | None:
    """Choose among the forms that fit every answer: text, then gold's form, then letters.

    Return None if only the two kinds of index fit, and they disagree.
    """
    for form in (TEXT, gold_form, LETTER):
        if form in complete_forms:
            return form
    # Where the options are numbers, one stray answer must not turn all the others into indexes.
    if fit_counts[TEXT] >= _NEARLY_ALL * _total(answers):
        return TEXT
    first, *others = complete_forms
    return None if any(_count_differences(answers, first, other) for other in others) else first


def _is_plausible_alternative(
    answers: CountedReadings, form: str, chosen: str, fit_counts: Counter[str], gold_form: str | None
) -> bool:
    """Return whether a form fits enough of the file, and reads it differently, to be worth a warning."""
    # Most numbers fit both numberings, so there the few that fit only one are what counts.
    if {form, chosen} == _INDEX_FORMS:
        fits_enough = fit_counts[form] == _total(answers) or form == gold_form
    else:
        fits_enough = fit_counts[form] > 0.75 * _total(answers)
    return fits_enough and _count_differences(answers, chosen, form) > 0


def _form_warnings(
    form: str, alternatives: Sequence[str], answers: CountedReadings, earlier_forms: Sequence[str]
) -> list[ReadingWarning]:
    """Warn that a form was chosen over alternatives, or was used as a fallback after `earlier_forms`."""
    if earlier_forms and (alternatives or form in _INDEX_FORMS):
        fitting = sum(count for readings, count in answers if form in readings)
        text = (
            f"The file holds {OPTION_FORMS[earlier_forms[0]]}, but {counted(fitting, 'answer')} "
            f"did not fit that, and {OPTION_FORMS[form]} were read instead."
        )
        return [
            ReadingWarning(
                text + (f" They could also be {_describe_forms(alternatives)}." if alternatives else "")
            )
        ]
    if not alternatives:
        return []
    count = max(_count_differences(answers, form, alternative) for alternative in alternatives)
    text = (
        f"The answers were read as {OPTION_FORMS[form]}. They could also be {_describe_forms(alternatives)}, "
        f"which would change {count:,} of them."
    )
    return [ReadingWarning(text, Remedy("option_form", [form, *alternatives], "Settle it with"))]


def _answers_not_fitting(answers: CountedReadings, form: str) -> CountedReadings:
    """Return the answers that do not fit a form.

    In one file, numbers mean only one thing. So if the form has read any number, the other answers may no
    longer be read as indexes.
    """
    form_reads_numbers = any(form in readings and readings.keys() & _INDEX_FORMS for readings, _ in answers)
    excluded = _INDEX_FORMS if form_reads_numbers else set()
    remaining = (
        ({other: option for other, option in readings.items() if other not in excluded}, count)
        for readings, count in answers
        if form not in readings
    )
    return [(readings, count) for readings, count in remaining if readings]


def _count_differences(answers: CountedReadings, form: str, other: str) -> int:
    """Count the answers that fit both forms, and name a different option in each."""
    return sum(
        count
        for readings, count in answers
        if form in readings and other in readings and readings[form] != readings[other]
    )


def _clearly_beats(answers: CountedReadings, form: str, other: str) -> bool:
    """Return whether far more answers fit `form` and not `other` than the other way round."""
    only_form = sum(count for readings, count in answers if form in readings and other not in readings)
    only_other = sum(count for readings, count in answers if other in readings and form not in readings)
    return only_form >= _CLEAR_MAJORITY * only_other


def _total(answers: CountedReadings) -> int:
    return sum(count for _, count in answers)


def _in_standard_order(forms: Iterable[str]) -> list[str]:
    present = set(forms)
    return [form for form in OPTION_FORMS if form in present]


def _describe_forms(forms: Sequence[str]) -> str:
    return " or ".join(OPTION_FORMS[form] for form in forms)
