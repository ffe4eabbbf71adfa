"""Predictions files that have several runs of each item."""

import json


def runs_file(answers_by_id):
    """Return JSON Lines with a row for each run, given the list of each item's answers."""
    rows = (
        {"id": item_id, "run": run, "prediction": answer}
        for item_id, answers in answers_by_id.items()
        for run, answer in enumerate(answers)
    )
    return "\n".join(map(json.dumps, rows)).encode()
