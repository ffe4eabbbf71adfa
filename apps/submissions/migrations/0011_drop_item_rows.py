from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0010_rows_into_blocks")]

    operations = [migrations.DeleteModel("Answer"), migrations.DeleteModel("ItemResult")]
