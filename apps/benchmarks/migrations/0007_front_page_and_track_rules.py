from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import apps.benchmarks.fields


def store_single_call_rule(state: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Store the rule that the code had for every track of this name."""
    rule = {"model_calls": {"max": 1}, "execution_feedback": False, "candidates_per_item": {"max": 1}}
    state.get_model("benchmarks", "Track").objects.filter(name="single-call").update(requires=rule)


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0006_ordinary_names"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="track",
            options={"ordering": ["position", "id"]},
        ),
        migrations.AddField(
            model_name="benchmark",
            name="about",
            field=models.TextField(blank=True, help_text="Markdown."),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="citation",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="description",
            field=models.TextField(blank=True, help_text="One sentence."),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="links",
            field=apps.benchmarks.fields.ExactJSONField(
                default=dict, help_text="Each address, by its label."
            ),
        ),
        migrations.AddField(
            model_name="track",
            name="position",
            field=models.PositiveSmallIntegerField(
                default=0, help_text="The first track is the default one."
            ),
        ),
        migrations.AddField(
            model_name="track",
            name="requires",
            field=apps.benchmarks.fields.ExactJSONField(
                default=dict, help_text="Its rule. See `paribus.benchmark.tracks`."
            ),
        ),
        migrations.RunPython(store_single_call_rule, migrations.RunPython.noop),
    ]
