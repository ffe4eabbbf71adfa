"""Scores SQL answers with nothing but `sqlite3` and sets, and prints whether each is correct, as JSON.

python bench/plain_sqlite.py DATABASE ITEMS PREDICTIONS
"""

import json
import sqlite3
import sys
from pathlib import Path


def main(database: Path, items: Path, predictions: Path) -> None:
    connection = sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)
    answers = json.loads(predictions.read_text())
    verdicts = []
    for item in json.loads(items.read_text()):
        gold_rows = connection.execute(item["SQL"]).fetchall()
        answer_rows = connection.execute(answers[str(item["question_id"])]).fetchall()
        verdicts.append(set(answer_rows) == set(gold_rows))
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
