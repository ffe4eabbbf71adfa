import fcntl
import os

from paribus.errors import HostFailure


def set_up() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "apps.config.settings"
    django.setup()


def migrate() -> None:
    """Set Django up and bring the database up to date. Commands that start together take turns."""
    set_up()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError

    try:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if needs_migrating():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise HostFailure(f"The site's database cannot be used: {error}") from None


def needs_migrating() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
