"""From a predictions file to the answers for a revision's items."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from paribus.errors import Ambiguous, Refusal, quoted, some
from paribus.kinds import KINDS
from paribus.layouts import LOGS, read_rows
from paribus.layouts.rows import SPACING, Rows, folded
from paribus.predictions import runs
from paribus.predictions.alignment import Alignment, align
from paribus.predictions.columns import KNOWN_NAMES, Columns, choose_columns, says_answer
from paribus.predictions.records import records_of
from paribus.protocols import Protocol
from paribus.revisions import Revision
from paribus.runs import runs_in
from paribus.verdicts import Verdict


def line_up(
    data: bytes,
    revision: Revision,
    protocol: Protocol,
    *,
    pair_by: str | None = None,
    answer_column: str | None = None,
) -> Alignment:
    kind = KINDS[protocol.scorer]
    fields = {*map(folded, kind.answer_fields(protocol))}
    layout, rows = read_rows(data, KNOWN_NAMES | fields)
    filled = [row for row in rows if SPACING not in row]
    if not any(filled):
        raise Refusal("the file holds no predictions.")
    run = runs.run_column(filled, fields)
    parts = list(runs.split(filled, run).values()) if run else [rows]
    columns = choose_columns(
        [row for row in max(parts, key=len) if SPACING not in row],
        revision,
        protocol,
        answer_column,
        logged=layout in LOGS,
    )

    def aligned(own: Rows, chosen: Columns = columns) -> Alignment:
        return align(records_of(own, chosen), revision, kind, pair_by)

    repeated = len(parts) > 1 and runs.merged([*map(aligned, parts)])
    alignment = repeated or aligned(rows)
    given = [answer for answer in alignment.answers.values() if answer and not repeated]
    if kind.text_only and len(given) > 1 and all(isinstance(answer, list | dict) for answer in given):
        raise Refusal(f"every answer is a list or an object, such as {quoted(given[0])}, and none is text.")
    if columns.rivals:
        answers = {
            it: aligned(parts[0], replace(columns, answer=it)).answers
            for it in (columns.answer, *columns.rivals)
        }
        _refuse_rivals(answers, columns.answer, revision, protocol)
    warnings = [
        *alignment.warnings,
        *columns.warnings,
        *kind.doubts_of_answers(revision.items, alignment.answers),
    ]
    return replace(
        alignment,
        warnings=warnings,
        layout=layout,
        answer_column=columns.named_answer,
        from_log=columns.logged,
    )


def answers_alone(alignment: Alignment) -> bytes:
    """A file that lines up by position to the same answers, and holds nothing else."""
    rows = [
        {"position": position, **({"run": run} if alignment.runs > 1 else {}), "prediction": answer}
        for position, given in sorted(alignment.answers.items())
        for run, answer in enumerate(runs_in(given) or [given], start=1)
    ]
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _refuse_rivals(
    answers: Mapping[str, Mapping[int, Any]], chosen: str, revision: Revision, protocol: Protocol
) -> None:
    """People add predictions beside an items file's gold, and an extracted answer beside the raw reply."""
    fitting = [
        it for it in answers if _share(answers[it], revision, protocol, Verdict.CORRECT, Verdict.WRONG) > 0.5
    ]
    is_gold = _share(answers[chosen], revision, protocol, Verdict.CORRECT) >= 0.95
    rivals = [it for it in answers if it != chosen and (it in fitting or (is_gold and says_answer(it)))]
    if rivals and (is_gold or chosen not in fitting):
        fault = (
            f"nearly all of {quoted(chosen)} is gold" if is_gold else f"most of {quoted(chosen)} is no answer"
        )
        raise Ambiguous(
            f"{fault}, and {some(rivals)} could be the answer too.", "answer_column", [*rivals, chosen]
        )


def _share(answers: Mapping[int, Any], revision: Revision, protocol: Protocol, *verdicts: Verdict) -> float:
    items = [item for item in revision.items if item.position in answers and item.gold is not None][:500]
    results = (KINDS[protocol.scorer].glance(protocol, item, answers[item.position]) for item in items)
    return sum(bool(result and result.verdict in verdicts) for result in results) / max(1, len(items))
