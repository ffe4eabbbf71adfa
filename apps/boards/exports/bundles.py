"""Builds an evaluation's bundle: a ZIP of all that it used, with the command that scores it again."""

import shlex

from apps.benchmarks.folders import FolderContents, revision_files, safe_file_name
from apps.boards.queries.shown_score import ShownScore
from apps.submissions.evaluating.judged_answers import judged_answers
from apps.submissions.models import Evaluation
from paribus.errors import counted
from paribus.kinds.judged.table import write_table
from paribus.loading.protocol import protocol_table
from paribus.text import sanitize

_SCORER_WARNING = "Read revision/scorer.py first: --trust-scorer runs it with all your rights.\n"

# This holds the revision that the file was made for, if it was scored on a later one.
_ORIGINAL_REVISION_FOLDER = "written-for"


def command_for(evaluation: Evaluation) -> str:
    """Return the shell command that repeats an evaluation in its unpacked bundle.

    The file names are ours and the column's name is quoted, so a user's text cannot act in a shell.
    """
    submission = evaluation.submission
    pair_by = "position" if submission.log_sha256 else submission.alignment_mode
    words = [
        "paribus score revision",
        safe_file_name("predictions", submission.file_name),
        f"--pair-by {pair_by}",
    ]
    if submission.answer_column and not submission.log_sha256:
        words.append(shlex.quote(f"--answer-column={sanitize(submission.answer_column)}"))
    if option_form := _value_of_option_form_flag(evaluation):
        words.append(f"--option-form {option_form}")
    if submission.revision_id != evaluation.revision_id:
        words.append(f"--written-for {_ORIGINAL_REVISION_FOLDER}")
    if evaluation.protocol.kind.runs_own_code:
        words.append("--trust-scorer")
    return " ".join([*words, "--no-cache"])


def _value_of_option_form_flag(evaluation: Evaluation) -> str:
    """Return how the file's answers name an option, such as "letter", or "" if the command need not say."""
    submission = evaluation.submission
    rules = evaluation.protocol.rules.extract
    if submission.log_sha256 and not rules:
        # In place of an evaluation harness's log, the site keeps a file that spells out each chosen option.
        return ""
    # If the rule that extracts answers has changed since the upload, the site worked the form out again,
    # and so will the command. A form that the submitter named holds under any rule.
    return submission.option_form if submission.option_form_declared or submission.extract == rules else ""


def _expected_score(evaluation: Evaluation) -> str:
    """Describe the score that the site shows, which leaves out items whose prompt the system never saw."""
    summary = evaluation.unchanged
    score = ShownScore.of(evaluation).value_text
    items = counted(summary["n"], "item" if summary["n"] == evaluation.summary["n"] else "unchanged item")
    if summary["correct"] is None:
        return f"{score}, on {items}"
    return f"{score}, {summary['correct']} correct of {items}"


def contents_of(evaluation: Evaluation) -> FolderContents:
    """Return the files of an evaluation's bundle, by their paths in the ZIP."""
    submission = evaluation.submission
    revision = evaluation.revision
    assert submission.file
    assert submission.revision
    contents: FolderContents = {
        "README.txt": (
            f"Evaluation {evaluation.pk}. In this folder, with Paribus installed, run:\n\n"
            f"    {command_for(evaluation)}\n\n"
            f"It should report {_expected_score(evaluation)}, with\n"
            f"revision {revision.fingerprint}\nprotocol {evaluation.protocol_id}\n"
            f"The protocol needs {evaluation.protocol.rules.runtime}.\n"
            f"{_SCORER_WARNING if evaluation.protocol.kind.runs_own_code else ''}"
        ),
        safe_file_name("predictions", submission.file_name): submission.file,
    }
    rules = evaluation.protocol.rules
    settings = protocol_table(rules)
    if rules.judge:
        # The judgments of this submission's answers are included, so that scoring it again needs no judge.
        settings["judge"]["judgments"] = "judgments.csv"
        judged = judged_answers(revision, evaluation.protocol, [submission], evaluation.scored_at)
        contents["revision/judgments.csv"] = write_table(rules.judge, judged.values())
    contents |= revision_files(revision, evaluation.protocol, "revision", protocol=settings)
    if submission.revision != revision:
        contents |= revision_files(
            submission.revision, submission.revision.protocol, _ORIGINAL_REVISION_FOLDER
        )
    return contents
