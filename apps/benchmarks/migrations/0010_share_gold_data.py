import hashlib

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from paribus.zstd import zstd


def share_data(state: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    results = state.get_model("benchmarks", "GoldResult").objects
    shared = state.get_model("benchmarks", "GoldData").objects
    stored_hashes = set()
    # One result may take many megabytes, so they are read one at a time.
    for result_id in list(results.exclude(data=b"").values_list("id", flat=True)):
        result = results.filter(id=result_id)
        data = bytes(result.values_list("data", flat=True).get())
        sha256 = hashlib.sha256(data).hexdigest()
        if sha256 not in stored_hashes:
            shared.create(sha256=sha256, compressed=zstd.compress(data))
            stored_hashes.add(sha256)
        # Emptying the old column as it goes lets SQLite use the same pages for the new table.
        result.update(output_id=sha256, data=b"")


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0009_gold_data")]

    operations = [migrations.RunPython(share_data)]
