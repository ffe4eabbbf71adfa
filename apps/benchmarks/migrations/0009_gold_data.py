import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0008_judge_failures")]

    operations = [
        migrations.CreateModel(
            name="GoldData",
            fields=[
                (
                    "sha256",
                    models.CharField(
                        help_text="Of the data before compression.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("compressed", models.BinaryField()),
            ],
            options={"abstract": False},
        ),
        migrations.AddField(
            model_name="goldresult",
            name="output",
            field=models.ForeignKey(
                db_index=False,
                help_text="Null if empty.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="benchmarks.golddata",
            ),
        ),
    ]
