from django.db import migrations


class Migration(migrations.Migration):
    # PostgreSQL cannot alter a table in the transaction that changed its foreign keys.
    dependencies = [("benchmarks", "0010_share_gold_data")]

    operations = [migrations.RemoveField(model_name="goldresult", name="data")]
