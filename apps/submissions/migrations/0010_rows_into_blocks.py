from typing import Any

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

# A block's format never changes, so this goes on writing what it did when it was released.
from apps.submissions.blocks import pack

_COST_COLUMNS = ("cpu_seconds", "wall_seconds", "cached", "had_company", "retried_alone")
_RESULT_COLUMNS = ("verdict", "score", "measures", "detail", "excerpts", "signature", "hint")


def as_answer(row: dict[str, Any]) -> list[Any]:
    return [row["value"], row["output"] or None, row["own_verdicts"] or None]


def as_result(row: dict[str, Any]) -> dict[str, Any]:
    cost = {name: row[name] for name in _COST_COLUMNS}
    return {**{name: row[name] for name in _RESULT_COLUMNS}, **row["more"], "cost": cost}


def copy_rows(state: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for row_name, block_name, parent, convert in (
        ("Answer", "AnswerBlock", "submission", as_answer),
        ("ItemResult", "ResultBlock", "evaluation", as_result),
    ):
        row_model = state.get_model("submissions", row_name)
        block_model = state.get_model("submissions", block_name)
        for parent_id in list(state.get_model("submissions", parent).objects.values_list("id", flat=True)):
            link = {f"{parent}_id": parent_id}
            rows = row_model.objects.filter(**link).order_by("position").values()
            blocks = pack((row["position"], convert(row)) for row in rows)
            block_model.objects.bulk_create(block_model(**link, **fields) for fields in blocks)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0009_blocks")]

    operations = [migrations.RunPython(copy_rows)]
