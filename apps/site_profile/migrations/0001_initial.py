from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="SiteProfile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="Paribus", max_length=60)),
                ("introduction", models.TextField(blank=True, help_text="Markdown.")),
                (
                    "contact",
                    models.CharField(blank=True, help_text="An email address or a web page.", max_length=300),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_site_profile")
                ],
            },
        ),
    ]
