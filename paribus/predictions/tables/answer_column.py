"""Chooses which column of a table of predictions holds the answers.

The columns' names and the form of their values decide. Gold is used only as a safeguard, so that a file's own
copy of gold is not scored as if a system had written it.
"""

from collections.abc import Sequence

from msgspec import Struct

from paribus.errors import ReadingWarning, Refusal, Remedy, quoted, quoted_list
from paribus.formats.names import is_answer_name, is_context_name, normalize_name
from paribus.kinds.answer_reader import AnswerReader
from paribus.predictions.tables.column_profile import ColumnProfile

# With fewer items than this, every answer can equal gold word for word by chance.
_MIN_ITEMS_FOR_CERTAINTY = 20

Profiles = Sequence[ColumnProfile]


class AnswerColumn(Struct, frozen=True):
    """The chosen column, with any warnings about the choice."""

    profile: ColumnProfile
    warnings: Sequence[ReadingWarning] = ()
    copies_gold: bool = False
    """Whether the column seems to be the file's own copy of gold."""


def choose_answer_column(
    profiles: Profiles, reader: AnswerReader, requested: str | None, *, has_questions: bool
) -> AnswerColumn:
    """Return the column that holds the answers, or refuse the file if none or several could.

    `profiles` describe the columns that have no other role, such as key or question. `requested` is the
    column that the user named, if any.
    """
    profiles = _resolve_nested_columns(profiles, reader)
    eligible = [profile for profile in profiles if _is_eligible(profile, is_only_column=len(profiles) == 1)]
    if requested:
        chosen = _find_requested(requested, profiles, eligible)
    elif any(profile.is_named_prediction for profile in eligible):
        chosen = _require_single(_prediction_candidates(eligible))
    else:
        candidates = _unnamed_candidates(eligible, reader, has_questions=has_questions)
        if not candidates and len(profiles) == 1:
            candidates = [profile for profile in eligible if not profile.is_gold_copy]
        if not candidates:
            raise _no_column_refusal(profiles)
        _refuse_gold_copy(candidates, profiles)
        chosen = _require_single(candidates)

    if not requested:
        _refuse_answers_beside_outputs(chosen, eligible)
    warnings = [] if requested else _alternative_warnings(chosen, profiles, eligible, reader)
    copies_gold = _seems_copied_from_gold(chosen, profiles, reader, has_questions=has_questions)
    if copies_gold:
        text = f"{quoted(chosen.name)} equals gold. If it is the file's copy, this score means nothing."
        warnings.append(ReadingWarning(text))
    return AnswerColumn(chosen, warnings, copies_gold)


def _is_eligible(profile: ColumnProfile, *, is_only_column: bool) -> bool:
    """Return whether a column may be chosen without the user naming it."""
    if profile.is_named_gold:
        return False
    if is_context_name(profile.name) and not profile.is_field_group:
        return False
    if profile.is_blank and not profile.is_named_prediction:
        return False
    return is_only_column or not profile.is_sparse


def _seems_copied_from_gold(
    chosen: ColumnProfile, profiles: Profiles, reader: AnswerReader, *, has_questions: bool
) -> bool:
    """Return whether the chosen column equals gold in a file where a perfect score is not believable.

    A perfect score is believed, unless the file looks like the items file or has another column that a
    system could have written. For kinds such as SQL, it is believed only on a few items.
    """
    if reader.gold_match_implies_copy:
        is_suspect = len(reader.dataset.items) >= _MIN_ITEMS_FOR_CERTAINTY
    else:
        is_suspect = has_questions or any(
            profile.could_be_output for profile in _differing_from(chosen, profiles)
        )
    return is_suspect and not chosen.is_named_prediction and chosen.is_gold_copy


def _resolve_nested_columns(profiles: Profiles, reader: AnswerReader) -> list[ColumnProfile]:
    """Choose between each column that holds objects and the columns of its members, such as `a` and `a.b`.

    An object that can be read as an answer is kept, with only those members that are named like answers
    themselves. Any other object is dropped in favour of its members.
    """
    parent_names = {profile.name.rpartition(".")[0] for profile in profiles}
    parents = {profile.name: profile for profile in profiles if profile.name in parent_names}
    kept = []
    for profile in profiles:
        parent, _, member = profile.name.rpartition(".")
        is_part_of_answer = (
            parent in parents
            and parents[parent].is_readable
            and (member in reader.field_names or not is_answer_name(member))
        )
        if not is_part_of_answer and (profile.name not in parents or profile.is_readable):
            kept.append(profile)
    return kept


def _find_requested(requested: str, profiles: Profiles, eligible: Profiles) -> ColumnProfile:
    """Return the column that the user named. An exact name wins over one that differs in case or spacing."""
    matches = [profile for profile in profiles if requested in _aliases(profile)]
    if not matches:
        matches = [
            profile for profile in profiles if normalize_name(requested) == normalize_name(profile.name)
        ]
    if not matches:
        raise Refusal(f"there is no column of answers named {quoted(requested)}.", _remedy(eligible))
    if matches[0].is_surely_gold:
        raise Refusal(
            f"{quoted(matches[0].name)} holds gold, which is never taken for the answer. "
            "If a system wrote it, rename it to prediction."
        )
    return matches[0]


def _aliases(profile: ColumnProfile) -> list[str]:
    """Return the names by which a user may request a column.

    A group of field columns also goes by any one of them, and by the name that older submissions store.
    """
    if profile.field_group:
        return [profile.name, *profile.field_group.columns.values(), "(fields)"]
    return [profile.name]


def _prediction_candidates(eligible: Profiles) -> Profiles:
    """Return the best of the columns that are named as predictions. They win even beside a copy of gold."""
    predictions = [profile for profile in eligible if profile.is_named_prediction]
    readable = [profile for profile in predictions if profile.is_readable]
    if readable:
        preferred = [
            profile
            for profile in readable
            if profile.is_field_group or normalize_name(profile.name) == "prediction"
        ]
        return preferred or readable
    # If no prediction can be read, the answers may have been extracted into a column with another name.
    extracted = [profile for profile in eligible if profile.looks_like_answers and not profile.is_gold_copy]
    return predictions + extracted


def _unnamed_candidates(eligible: Profiles, reader: AnswerReader, *, has_questions: bool) -> Profiles:
    """Return the columns that could hold the answers, in a file where none is named as a prediction.

    Columns whose values can only be answers are preferred, then those that are named like an answer, and then
    any that can be read.
    """
    distinctive = [profile for profile in eligible if profile.is_distinctive]
    if reader.gold_match_implies_copy and (has_questions or len(distinctive) > 1):
        eligible = [profile for profile in eligible if not profile.is_gold_copy]
        distinctive = [profile for profile in eligible if profile.is_distinctive]
    named = [profile for profile in eligible if profile.is_named_answer]
    if not (reader.dataset.has_gold or reader.gold_match_implies_copy):
        # With gold hidden, a copy of it cannot be detected, so every column named like an answer competes.
        distinctive += [profile for profile in named if profile not in distinctive]
    return distinctive or named or [profile for profile in eligible if profile.is_readable]


def _refuse_gold_copy(candidates: Profiles, profiles: Profiles) -> None:
    """Refuse the file if a candidate equals gold and a system could have written another column."""
    for candidate in candidates:
        outputs = [profile for profile in _differing_from(candidate, profiles) if profile.could_be_output]
        if not (outputs and candidate.is_gold_copy):
            continue
        if alternatives := [profile for profile in outputs if not profile.is_gold_copy]:
            # A sparse column may be an unfinished run, so it still keeps a copy of gold from being scored.
            alternatives = [profile for profile in alternatives if not profile.is_sparse] or alternatives
            alternatives.sort(key=lambda profile: (not profile.is_readable, not profile.is_named_answer))
            raise Refusal(
                f"the file is ambiguous. {quoted(candidate.name)} equals gold throughout, so it may be "
                f"a copy of gold, and {_quoted_names(alternatives)} could hold the answers.",
                _remedy([*alternatives[:4], candidate]),
            )


def _refuse_answers_beside_outputs(chosen: ColumnProfile, eligible: Profiles) -> None:
    """Refuse answers that a submitter extracted, if the protocol's rule gives others from the outputs."""
    outputs = [
        profile
        for profile in _differing_from(chosen, eligible)
        if profile.holds_longer_outputs and profile.looks_like_answers and not profile.is_gold_copy
    ]
    if outputs and not chosen.holds_longer_outputs:
        raise Refusal(
            f"the file is ambiguous. {quoted(chosen.name)} holds bare answers, and {_quoted_names(outputs)} "
            "could hold the whole outputs, from which this benchmark reads every entry's answers itself.",
            _remedy([*outputs, chosen]),
        )


def _require_single(candidates: Profiles) -> ColumnProfile:
    """Return the first candidate, or refuse the file if the candidates give different answers."""
    if _differing_from(candidates[0], candidates):
        raise Refusal(
            f"the file is ambiguous. {_quoted_names(candidates)} could each be the answer.",
            _remedy(candidates),
        )
    return candidates[0]


def _alternative_warnings(
    chosen: ColumnProfile, profiles: Profiles, eligible: Profiles, reader: AnswerReader
) -> list[ReadingWarning]:
    """Warn of the other columns that could hold the answers too."""
    alternatives = [
        profile
        for profile in _differing_from(chosen, eligible)
        if profile.looks_like_answers
        and not (chosen.is_named_prediction and profile.is_named_like_items_gold)
    ]
    if not chosen.is_named_prediction and not reader.gold_match_implies_copy:
        # The chosen column may be an outdated or unverifiable copy of gold, beside the system's real output.
        outputs = [profile for profile in _differing_from(chosen, profiles) if profile.could_be_output]
        if not reader.dataset.has_gold or (outputs and chosen.is_mostly_gold):
            alternatives += [profile for profile in outputs if profile not in alternatives]
    alternatives = [profile for profile in alternatives if not (profile.is_sparse or profile.is_gold_copy)]
    if not alternatives:
        return []
    names = _quoted_names(alternatives)
    text = f"The answers were taken from {quoted(chosen.name)}, but {names} could hold them too."
    return [ReadingWarning(text, _remedy([chosen, *alternatives], "Settle it with"))]


def _no_column_refusal(profiles: Profiles) -> Refusal:
    """Build the refusal of a file with no column of answers, saying what its columns hold instead."""
    if blank := [profile for profile in profiles if profile.is_named_answer and profile.is_blank]:
        return Refusal(f"every answer in {_quoted_names(blank)} is blank.")
    readable = [profile for profile in profiles if profile.is_readable]
    gold = [profile for profile in readable if profile.is_surely_gold or profile.is_gold_copy]
    cause = "no column holds predictions."
    if gold:
        cause += f" {_quoted_names(gold)} holds gold, which is never taken for the answer."
    if unreadable := [profile for profile in profiles if not profile.is_readable]:
        cause += f" No answers can be read in {_quoted_names(unreadable)}."
    if usable := [profile for profile in readable if profile not in gold and not profile.is_sparse]:
        return Refusal(cause, _remedy(usable, "If a system wrote one of the others, name it with"))
    return Refusal(f"{cause} Put the answers in a column named prediction.")


def _differing_from(profile: ColumnProfile, profiles: Profiles) -> list[ColumnProfile]:
    """Return the columns whose answers differ from those of `profile`."""
    return [other for other in profiles if other.answers != profile.answers]


def _quoted_names(profiles: Profiles) -> str:
    return quoted_list([profile.name for profile in profiles], 12)


def _remedy(profiles: Profiles, lead: str = "Say which with") -> Remedy | None:
    return Remedy("answer_column", [profile.name for profile in profiles], lead) if profiles else None
