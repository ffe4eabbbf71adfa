import django.db.models.deletion
from django.db import migrations, models


def block_model(name: str, parent: str, kind: str) -> migrations.CreateModel:
    link: models.Field = models.ForeignKey(
        db_index=False,
        on_delete=django.db.models.deletion.PROTECT,
        related_name=f"{kind}_blocks",
        to=f"submissions.{parent}",
    )
    return migrations.CreateModel(
        name=name,
        fields=[
            (
                "id",
                models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
            ),
            ("first", models.PositiveIntegerField()),
            ("last", models.PositiveIntegerField()),
            ("data", models.BinaryField()),
            (parent, link),
        ],
        options={
            "indexes": [models.Index(fields=[parent, "last", "first"], name=f"{kind}_blocks_by_position")]
        },
    )


class Migration(migrations.Migration):
    dependencies = [("submissions", "0008_stored_outputs")]

    operations = [
        block_model("AnswerBlock", "submission", "answer"),
        block_model("ResultBlock", "evaluation", "result"),
    ]
