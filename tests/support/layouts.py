"""The same predictions, saved in each of the shapes that people use."""

import csv
import gzip
import io
import json


def records(items, answers, *columns):
    """`columns` are among position, question_id, question and db_id."""
    rows = [
        item | {"position": at, "predicted_sql": sql}
        for at, (item, sql) in enumerate(zip(items, answers, strict=True))
    ]
    return [{name: row[name] for name in (*columns, "predicted_sql")} for row in rows]


def sheet(rows, separator=",", headings=None, title="", gaps=False, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerow(headings or rows[0])
    for row in rows:
        writer.writerows([row.values(), *[[""] * len(row)] * gaps])
    return title + text.getvalue()


def json_lines(values):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in values)


def shapes(items, answers, shuffle):
    """Answers must be on one line. `shuffle` returns its list in another order."""

    def table(*columns):
        return shuffle(records(items, answers, *columns))

    by_id, by_position = table("question_id"), table("position", "db_id")
    numbered = [{"id": at} | row for at, row in enumerate(table("question", "db_id"))]
    with_gold = shuffle([item | {"my_model": sql} for item, sql in zip(items, answers, strict=True)])
    return {
        "keyed by position, sorted as text": json.dumps(
            {str(at): sql for at, sql in enumerate(answers)}, sort_keys=True
        ),
        "keyed by id": json.dumps({row["question_id"]: row["predicted_sql"] for row in by_id}),
        "keyed records": json.dumps({row["position"]: {"sql": row["predicted_sql"]} for row in by_position}),
        "keyed inside a wrapper": json.dumps({"model": "m", "predictions": dict(enumerate(answers))}),
        "a list of strings": json.dumps(answers, indent=1),
        "a wrapped list of strings": json.dumps({"model": "m", "seed": 1, "predictions": answers}),
        "a list of records": json.dumps(by_id),
        "wrapped records": json.dumps({"config": {"temperature": 0}, "results": by_position}),
        "nested records": json.dumps(
            [{"id": row["question_id"], "output": {"sql": row["predicted_sql"]}} for row in by_id]
        ),
        "records by question": json.dumps(table("question")),
        "ids that are row numbers": json.dumps(numbered),
        "the items file with one more column": json.dumps(with_gold),
        "columns": json.dumps({name: [row[name] for row in by_id] for name in by_id[0]}),
        "beside longer gold": json.dumps({"gold": [*with_gold, {}], "predictions": answers}),
        "ids under another name": json.dumps(
            [{"task": row["question_id"], "sql": row["predicted_sql"]} for row in by_id]
        ),
        "row numbers under keys": json.dumps(
            {row["question_id"]: {"id": at, "sql": row["predicted_sql"]} for at, row in enumerate(by_id)}
        ),
        "pairs": json.dumps([list(row.values()) for row in by_id]),
        "split": json.dumps({"columns": list(by_id[0]), "data": [list(row.values()) for row in by_id]}),
        "gold as the output": json.dumps(
            [{"question": it["question"], "output": it["SQL"], "sql": it["my_model"]} for it in with_gold]
        ),
        "JSON Lines": json_lines(by_id),
        "JSON Lines of strings": json_lines(answers),
        "CSV": sheet(by_id),
        "CSV, all quoted": sheet(by_id, quoting=csv.QUOTE_ALL),
        "CSV with gold": sheet(with_gold),
        "CSV of one column": sheet(records(items, answers)),
        "CSV from pandas, with only its index": sheet(
            [{"": it["position"], "pred": it["predicted_sql"]} for it in by_position]
        ),
        "CSV with unknown headings": sheet(by_id, headings=["题号", "Mine (final)"]),
        "TSV": sheet(by_position, "\t"),
        "semicolons, other headings": sheet(by_id, ";", [" Question ID", "Predicted SQL "]),
        "pipes, a title and empty rows": sheet(
            by_id, "|", title="Predictions|\nExported on Monday|\n\n", gaps=True
        ),
        "one query a line": "".join(f"{sql}\n" for sql in answers),
        "one query a line, with its database": "".join(
            f"{sql}\t{it['db_id']}\n" for it, sql in zip(items, answers, strict=True)
        ),
        "comment headers": "".join(
            f"-- [{r['position']}] db_id={r['db_id']}\n{r['predicted_sql']}\n\n" for r in by_position
        ),
        "id comments": "-- My run\n"
        + "".join(f"-- id: {r['question_id']}\n{r['predicted_sql']}\n" for r in by_id),
    }


SAVINGS = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "UTF-8 mark, CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16, gzip": lambda text: gzip.compress(text.encode("utf-16")),
}
