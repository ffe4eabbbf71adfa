"""Copies every row between the site's database and the SQLite file inside a backup."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Model, TextField
from django.db.models.functions import Cast

from apps.benchmarks.fields import ExactJSONField
from apps.boards.cache_version import prune_changes
from apps.boards.models import BoardChange
from apps.cli.backup.work_folder import using
from apps.cli.startup import needs_migrating
from apps.jobs.models import Chunk, Worker
from apps.mail.models import QueuedEmail
from paribus.errors import HostFailure

# Django's aliases for the two database connections.
SITE_ALIAS = "default"
BACKUP_ALIAS = "backup"
DATABASE_FILE_NAME = "site.sqlite"
# These tables describe running processes, signed-in browsers and unsent email, not the site's content.
_SKIPPED_MODELS = (Session, Worker, BoardChange, QueuedEmail)
_BATCH_SIZE = 200


@contextmanager
def backup_database(folder: Path) -> Iterator[None]:
    """Connect to the SQLite file in a folder as `BACKUP_ALIAS`, after creating or migrating it as needed."""
    config = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / DATABASE_FILE_NAME,
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    connections.settings[BACKUP_ALIAS] = connections.configure_settings({SITE_ALIAS: config})[SITE_ALIAS]
    try:
        if needs_migrating(BACKUP_ALIAS):
            _migrate(folder)
        yield
    finally:
        connections[BACKUP_ALIAS].close()
        del connections[BACKUP_ALIAS], connections.settings[BACKUP_ALIAS]


def _migrate(folder: Path) -> None:
    """Migrate the SQLite file in a folder, in a subprocess that treats the folder as a site's home.

    In this process, a migration that changes rows would change those of the real site.
    """
    env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "PARIBUS_FILES")}
    env["PARIBUS_HOME"] = str(folder.absolute())
    command = [sys.executable, "-P", "-m", "paribus", "manage", "migrate", "--no-input", "--skip-checks"]
    with using(folder) as descriptor:
        result = subprocess.run(command, env=env, capture_output=True, text=True, pass_fds=[descriptor])
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}."
        raise HostFailure(f"The backup's database could not be migrated: {last_line}")


def copy_site_to_backup() -> None:
    """Copy the site as it is at one instant, without a lock that would hold up an upload."""
    site = connections[SITE_ALIAS]
    with site.cursor() as cursor:
        cursor.execute(
            "BEGIN DEFERRED" if site.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )
        try:
            _copy_tables(SITE_ALIAS, BACKUP_ALIAS)
        finally:
            cursor.execute("ROLLBACK")
    # The workers that hold these leases will not exist in a restored site.
    Chunk.objects.using(BACKUP_ALIAS).update(lease=None, lease_until=None, worker="")


def copy_backup_to_site() -> None:
    _copy_tables(BACKUP_ALIAS, SITE_ALIAS)


def _copy_tables(source: str, target: str) -> None:
    """Replace the target's rows with the source's, in one transaction. Foreign keys are checked last."""
    models = [model for model in apps.get_models(include_auto_created=True) if model not in _SKIPPED_MODELS]
    connection = connections[target]
    with transaction.atomic(target), connection.cursor() as cursor:
        for model in models:
            table = connection.ops.quote_name(model._meta.db_table)
            fields = model._meta.concrete_fields
            columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
            placeholders = ", ".join(["%s"] * len(fields))
            # The target is not quite empty: migrating it has added permissions, with other ids.
            cursor.execute(f"DELETE FROM {table}")
            rows = _rows_to_insert(model, source, target)
            while batch := list(islice(rows, _BATCH_SIZE)):
                cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", batch)
        # The triggers of the boards' cache have recorded each copied row.
        prune_changes(target)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _rows_to_insert(model: type[Model], source: str, target: str) -> Iterator[list[Any]]:
    """Yield each of a model's rows in the source, as the parameters of an INSERT into the target.

    This bypasses `Model.save`, which would give rows new timestamps. Exact JSON is copied as unparsed text.
    """
    fields: list[Any] = []
    columns: list[Any] = []
    for field in model._meta.concrete_fields:
        if isinstance(field, ExactJSONField):
            fields.append(TextField())
            columns.append(Cast(field.attname, TextField()))
        else:
            fields.append(field)
            columns.append(field.attname)
    connection = connections[target]
    for row in model._base_manager.using(source).order_by("pk").values_list(*columns).iterator(_BATCH_SIZE):
        yield [field.get_db_prep_save(value, connection) for field, value in zip(fields, row, strict=True)]
