"""The rules for how far a score can be trusted: its standing, the reason for that, and its flags.

Every page, export and API reply takes them from here.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from apps.boards.rules.entries import BoardContext, Entry, EntryScore
from paribus.errors import counted
from paribus.metrics.base import Scale

_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ABANDONMENT_REASONS = {
    "failed": "Its scoring failed.",
    "cancelled": "Its scoring was cancelled.",
    "stopped": "Its scoring was stopped before it finished.",
}


class Standing(StrEnum):
    """The category of a row, which decides whether it is ranked. docs/boards.md defines each value."""

    VERIFIED = "verified"
    REGRADED = "regraded"
    SELF_REPORTED = "self_reported"
    OTHER_REVISION = "other_revision"
    UNKNOWN_REVISION = "unknown_revision"
    BLOCKED = "blocked"
    EXCLUDED = "excluded"

    @property
    def ranked(self) -> bool:
        return self in (Standing.VERIFIED, Standing.REGRADED)

    @property
    def label(self) -> str:
        """The name that pages show."""
        return _STANDING_WORDS[self][0]

    @property
    def meaning(self) -> str:
        """A sentence for a reader who has not met the standing."""
        return _STANDING_WORDS[self][1]


_STANDING_WORDS = {
    # "Verified" would suggest that the named model is known to have written the predictions.
    Standing.VERIFIED: (
        "Scored here",
        "This site worked the score out from the uploaded answers. Which model wrote them is only declared.",
    ),
    Standing.REGRADED: (
        "Regraded",
        "Scored here too. It was sent for an earlier revision with the same questions, and scored again.",
    ),
    Standing.SELF_REPORTED: (
        "Self-reported",
        "Someone typed in this score, and sent no answers. It cannot be checked, so it has no rank.",
    ),
    Standing.OTHER_REVISION: (
        "Other revision",
        "It was made for a revision with other questions, so its score cannot be compared here.",
    ),
    Standing.UNKNOWN_REVISION: (
        "Unknown revision",
        "It is self-reported, and does not say which revision of the data it was made on.",
    ),
    Standing.BLOCKED: (
        "No score",
        "Its answers have no score on this board, or have none yet. Its row says why.",
    ),
    Standing.EXCLUDED: ("Excluded", "A maintainer has taken it out of the ranking, and has said why."),
}

# What each flag means in general. A row's own `Flag` gives the particulars.
FLAG_MEANINGS = {
    "claim differs": "Its submitter claimed another score than its answers earn. The earned one is shown.",
    "partial": "Its file leaves out some items, which count as missed.",
    "differs from its log": "Its file has verdicts of its own, and over 2% of them differ from ours.",
    "matches gold": "Nearly all its answers are the benchmark's own, word for word.",
    "matches another upload": "Nearly all its answers are those of someone else's earlier upload.",
    "uncertain order": "Its file has no ids, and its answers may be shifted against the questions.",
    "unconfirmed timeouts": "Some answers timed out on a busy machine, and might finish on an idle one.",
    "judge's family": "It is related to the model that judges the answers, which may favour it.",
    "stale": "The benchmark scores everything again at intervals, and this score is overdue.",
    "invalid": "A maintainer has taken this score back, so no board shows it.",
}


@dataclass(frozen=True)
class Flag:
    """A warning that is shown wherever its score is."""

    name: str
    explanation: str

    def __post_init__(self) -> None:
        assert self.name in FLAG_MEANINGS, "readers must be able to look every flag up"


def standing(entry: Entry, board_context: BoardContext) -> Standing:
    """Return an entry's standing on a board. The first rule that matches decides."""
    made_for_this_revision = entry.made_for == board_context.revision
    if entry.exclusion is not None:
        return Standing.EXCLUDED
    if entry.made_for is None:
        return Standing.UNKNOWN_REVISION
    if entry.sent_for or (not made_for_this_revision and (entry.is_claim or entry.changed_prompts)):
        return Standing.OTHER_REVISION
    if entry.is_claim:
        return Standing.SELF_REPORTED
    if entry.scored is None or entry.scored.invalid:
        return Standing.BLOCKED
    if board_context.primary_metric not in entry.scored.summary.metrics:
        return Standing.BLOCKED
    if _has_no_answer_to_extract(entry.scored, board_context):
        return Standing.BLOCKED
    return Standing.VERIFIED if made_for_this_revision else Standing.REGRADED


def standing_label(entry: Entry, board_context: BoardContext) -> str:
    """Return the name that pages show for an entry's standing, which tells a wait from a failure."""
    entry_standing = standing(entry, board_context)
    is_waiting = entry.pending and not (entry.withdrawn or board_context.lacks_required_runs(entry))
    if entry_standing is Standing.BLOCKED and is_waiting:
        return "Waiting for labels" if entry.awaits_labels else "Being scored"
    return entry_standing.label


def reason(entry: Entry, board_context: BoardContext) -> str:
    """Explain to a reader why an entry has its standing."""
    if entry.removed:
        return f"Submission {entry.submission} has been removed. This placeholder keeps the place it had."
    match standing(entry, board_context):
        case Standing.EXCLUDED:
            return f"Excluded by a maintainer: {entry.exclusion}"
        case Standing.UNKNOWN_REVISION:
            return (
                "A claim with no predictions file, which does not say what data it was made on. "
                f"{_date_against_releases(entry, board_context)}"
            )
        case Standing.OTHER_REVISION if entry.sent_for:
            return _wrong_revision_reason(entry, board_context)
        case Standing.OTHER_REVISION if entry.is_claim:
            return f"A claim on {entry.made_for}, with no predictions to score on {board_context.revision}."
        case Standing.OTHER_REVISION:
            return _changed_prompts_reason(entry, board_context)
        case Standing.SELF_REPORTED:
            return _self_reported_reason(entry, board_context)
        case Standing.BLOCKED if board_context.lacks_required_runs(entry):
            return (
                f"Its file has {counted(entry.runs, 'run')} of each item, "
                f"and this board takes exactly {board_context.required_runs}."
            )
        case Standing.BLOCKED if entry.scored:
            return entry.scored.invalid or _no_value_reason(entry.scored, board_context)
        case Standing.BLOCKED if entry.pending and entry.withdrawn:
            return "It was withdrawn before it had a score."
        case Standing.BLOCKED if entry.awaits_labels:
            return "It waits for a maintainer to label its answers."
        case Standing.BLOCKED if entry.pending:
            return "Its score will appear when all its answers have been checked."
        case Standing.BLOCKED if entry.invalidation:
            return f"It has no valid evaluation. {entry.invalidation}"
        case Standing.BLOCKED if entry.abandoned_as:
            return _ABANDONMENT_REASONS[entry.abandoned_as]
        case Standing.BLOCKED:
            return (
                f"Made for {entry.made_for}, and not scored here. An upload is scored on its own revision "
                "and on later ones."
            )
        case Standing.VERIFIED:
            return "This site worked the score out from the uploaded predictions."
        case Standing.REGRADED:
            return f"Made for {entry.made_for} with the same questions, and scored again on this revision."


def flags(entry: Entry, board_context: BoardContext) -> list[Flag]:
    """Return the warnings about an entry's score. An entry with no evaluation has none, nor a removed one."""
    if entry.scored is None or entry.removed:
        return []
    explanations = _flag_explanations(entry, entry.scored, board_context)
    return [Flag(name, explanation) for name, explanation in explanations.items()]


def _flag_explanations(entry: Entry, scored: EntryScore, board_context: BoardContext) -> dict[str, str]:
    """Return the explanation of each flag that applies, by the flag's name."""
    explanations = {}
    earned = scored.summary.metrics.get(entry.claimed_metric)
    # A claim is about the revision that it was made for.
    claimed = entry.claimed_score if entry.made_for == board_context.revision else None
    scale = board_context.scale(entry.claimed_metric)
    if claimed is not None and earned is not None and not _rounds_to(earned, claimed, scale):
        heading = board_context.heading(entry.claimed_metric)
        explanations["claim differs"] = (
            f"Claimed {scale.format(claimed)} {heading}; the predictions earn {scale.format(earned)}."
        )
    if scored.invalid:
        explanations["invalid"] = "A maintainer has taken this evaluation back, so no board shows it."
    elif is_stale(scored.scored_at, board_context):
        explanations["stale"] = f"Scored on {scored.scored_at:%Y-%m-%d %H:%M} UTC, and due for revalidation."
    if scored.absent:
        in_runs = " in some or all of its runs" if scored.summary.runs > 1 else ""
        explanations["partial"] = (
            f"The file leaves out {counted(scored.absent, 'item')}{in_runs}, counted as missing."
        )
    if scored.log_difference:
        explanations["differs from its log"] = scored.log_difference
    if entry.affiliated_judge:
        explanations["judge's family"] = (
            f"A maintainer declares it related to the judge, {entry.affiliated_judge}, which may favour it."
        )
    if entry.matches_gold:
        explanations["matches gold"] = "Nearly all its answers are the gold, word for word."
    if entry.duplicate_of:
        explanations["matches another upload"] = (
            f"Nearly all its answers are those of submission {entry.duplicate_of}, "
            "an earlier one of another owner."
        )
    if entry.uncertain_order:
        explanations["uncertain order"] = (
            "The file goes by position and does not start or end as the items do, so answers may be shifted."
        )
    if count := scored.unconfirmed_timeouts:
        explanations["unconfirmed timeouts"] = (
            f"{counted(count, 'answer')} timed out on a busy host, and might finish on an idle one."
        )
    return explanations


def is_stale(scored_at: datetime | None, board_context: BoardContext) -> bool:
    """Return whether a score is older than the revalidation interval. One of exactly that age is not."""
    if not (scored_at and board_context.now and board_context.interval):
        return False
    return board_context.now - scored_at > board_context.interval


def _rounds_to(earned: float, claimed: float, scale: Scale) -> bool:
    """Return whether the earned score rounds to the claimed one, which may have fewer decimals than ours."""
    most = scale.decimals(earned)
    fewest = most - 1 if scale.is_bounded else most - 2
    decimals = next((count for count in range(fewest, most) if round(claimed, count) == claimed), most)
    return abs(earned - claimed) * 10.0**decimals <= 0.5 + 1e-7


def _has_no_answer_to_extract(scored: EntryScore, board_context: BoardContext) -> bool:
    """Return whether a board's rule reads none of a file's outputs, as after a switch from another rule.

    A new upload of that file would be refused, since its score says nothing about the system.
    """
    unread_count = scored.verdicts.get("format_error", 0) + scored.verdicts.get("missing", 0)
    return board_context.extracts_answers and unread_count == scored.summary.n and not scored.summary.correct


def _no_value_reason(scored: EntryScore, board_context: BoardContext) -> str:
    if _has_no_answer_to_extract(scored, board_context):
        return (
            "This board's rule finds an answer in none of its outputs. "
            "Its owner can upload whole outputs in the form that the rule expects."
        )
    heading = board_context.primary_heading
    numbered_count = sum(scored.verdicts.get(verdict, 0) for verdict in ("scored", "correct", "wrong"))
    if gap_count := scored.summary.n - numbered_count:
        return (
            f"It has no {heading}, which needs a readable answer to every item. "
            f"Items without one: {gap_count:,}."
        )
    return f"It has no {heading}: the formula has no value on the numbers that the scorer gave its answers."


def _self_reported_reason(entry: Entry, board_context: BoardContext) -> str:
    text = "A claim with no predictions file, so the score cannot be checked."
    if entry.track is None:
        text += " It names no track."
    if entry.claimed_metric != board_context.primary_metric:
        claimed_heading = board_context.heading(entry.claimed_metric)
        text += f" It gives {claimed_heading}, not {board_context.primary_heading}."
    return text


def _wrong_revision_reason(entry: Entry, board_context: BoardContext) -> str:
    fitting = " and ".join(entry.fitting_revisions)
    text = f"Sent for {entry.sent_for}, but the file fits {fitting} instead."
    if len(entry.fitting_revisions) > 1:
        return f"{text} It has no score until its owner sends it again for one of them."
    text += " It has no rank until its owner sends it again for that revision."
    return f"{text} {_changed_prompts_reason(entry, board_context)}" if entry.changed_prompts else text


def _changed_prompts_reason(entry: Entry, board_context: BoardContext) -> str:
    share = f"{entry.changed_prompts:,} of these {board_context.n:,} questions"
    text = f"Made for {entry.made_for}, where {share} were different or absent."
    if entry.scored and (unchanged := entry.scored.unchanged).n:
        correct = "" if unchanged.correct is None else f": {unchanged.correct:,} correct"
        text += f" The score is on the {unchanged.n:,} unchanged items{correct}."
    elif not entry.pending:
        text += f" It has no score here. {entry.invalidation}".rstrip()
    return text


def _date_against_releases(entry: Entry, board_context: BoardContext) -> str:
    """Set a claim's date against the release dates, which hints at the revision that it was made on."""
    if entry.date is None:
        return "Its date is unknown too."
    revision = board_context.revision
    days_before_release = (board_context.released - entry.date).days
    span = _days_in_words(abs(days_before_release))
    if days_before_release > 0:
        text = f"Dated {entry.date}, {span} before revision {revision} was released."
    elif days_before_release < 0:
        text = f"Dated {entry.date}, {span} after revision {revision} was released."
    else:
        text = f"Dated {entry.date}, the day that revision {revision} was released."
    newest = board_context.newest_on(entry.date)
    if newest not in (None, revision):
        text += f" The newest revision then was {newest}."
    return text


def _days_in_words(days: int) -> str:
    if days == 1:
        return "one day"
    if days < len(_NUMBER_WORDS):
        return f"{_NUMBER_WORDS[days]} days"
    return counted(days, "day")
