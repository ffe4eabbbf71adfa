"""Searches all that a site holds or shows for a marker, for tests of what must have been erased."""

import zipfile
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.utils import timezone
from django.utils.http import urlencode

from apps.cli.backup.archive import write_backup
from paribus.zstd import zstd
from tests.support.site.crawling import all_paths, body_of

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _holds(value, marker):
    data = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
    if data.startswith(_ZSTD_MAGIC):
        data = zstd.decompress(data)
    return marker.lower().encode() in data.lower()


def columns_holding(marker):
    return {
        f"{model.__name__}.{column}"
        for model in apps.get_models(include_auto_created=True)
        for row in model._base_manager.values()
        for column, value in row.items()
        if _holds(value, marker)
    }


def files_holding(marker):
    paths = (path for path in Path(settings.HOME).rglob("*") if path.is_file())
    return {path.name for path in paths if marker.lower().encode() in path.read_bytes().lower()}


def backup_members_holding(marker, path):
    write_backup(path)
    with zipfile.ZipFile(path) as archive:
        return {name for name in archive.namelist() if _holds(archive.read(name), marker)}


def routes_holding(marker, client, numbers, public, at=None):
    """Return the paths that show a marker, today or at a past time. None of them may crash."""
    past = urlencode({"at": (at or timezone.now()).isoformat()})
    found = set()
    for path in set(all_paths(numbers, public)):
        dated = [f"{path}?{past}"] if "?" not in path and "/desk" not in path else []
        for url in (path, *dated):
            response = client.get(url)
            assert response.status_code < 500, url
            if _holds(body_of(response), marker):
                found.add(url)
    return found
