from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("defects", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="defect",
            name="resolution",
            field=models.CharField(
                choices=[("found", "Not fixed"), ("fixing", "Being fixed"), ("fixed", "Fixed")],
                default="found",
                max_length=6,
            ),
        ),
    ]
