"""A backup that is killed, or that runs while the site changes, leaves nothing that it should not."""

import os
import signal
import sqlite3
import subprocess
import zipfile
from contextlib import closing

from tests.support.processes import wait_for

ERASE_DURING_BACKUP = """
import io
from pathlib import Path
from django.core.mail import get_connection, send_mail
from apps.benchmarks.storage import delete_if_unused, store
from apps.cli.backup import archive, tables
queue = get_connection("apps.mail.backend.QueueBackend")
send_mail("Reset", "A secret link", None, ["a@example.org"], connection=queue)
stored = store(io.BytesIO(b"removed"))
copy = tables.copy_site_to_backup
tables.copy_site_to_backup = lambda: (copy(), delete_if_unused(stored.sha256))
print(archive.write_backup(Path("site.zip")).missing_hashes)
"""


def test_a_killed_backup_leaves_no_folder(site, tmp_path):
    target = tmp_path / "backups"
    abandoned = target / ".backup-in-progress-powercut"
    abandoned.mkdir(parents=True)
    (abandoned / "partial.zip").touch()
    command = [*site.command, "backup", target / "site.zip"]
    with subprocess.Popen(command, env=os.environ | site.env, start_new_session=True) as backup:
        wait_for(lambda: not abandoned.exists() and any(target.glob("*/site.sqlite")), "the backup to begin")
        backup.kill()
    assert backup.returncode == -signal.SIGKILL
    wait_for(lambda: not any(target.iterdir()), "the folder to be deleted")


def test_a_backup_holds_no_queued_email_and_no_file_that_was_erased_meanwhile(site):
    site.run("manage", "createcachetable")
    assert site.run("manage", "shell", "--command", ERASE_DURING_BACKUP).endswith("[]\n")
    assert site.query("SELECT count(*) FROM mail_queuedemail") == [(1,)]
    with zipfile.ZipFile(site.folder / "site.zip") as archive:
        assert sorted(archive.namelist()) == ["backup.json", "site.sqlite"]
        assert b"A secret link" not in archive.read("site.sqlite")
        with closing(sqlite3.connect(archive.extract("site.sqlite", site.folder))) as database:
            assert database.execute("SELECT * FROM benchmarks_storedfile").fetchall() == []
