"""The storage backend for a folder, in which a file appears whole or not at all."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

PARTIAL_FOLDER = "partial"
"""Where a file is while it is written. Only a killed process leaves anything there."""


class FolderStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        """Keep the name. It is the file's hash, so a file that has it already is the same, or is damaged."""
        return name

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        partial_folder = Path(self.path(PARTIAL_FOLDER))
        partial_folder.mkdir(parents=True, exist_ok=True)
        # Filling the disk even for a moment would make other writers fail, the database among them.
        usage = shutil.disk_usage(partial_folder)
        if usage.total and content.size > usage.free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        descriptor, partial_name = tempfile.mkstemp(dir=partial_folder)
        partial_path = Path(partial_name)
        try:
            with os.fdopen(descriptor, "wb") as target:
                target.writelines(content.chunks())
                target.flush()
                os.fsync(descriptor)
            if self.file_permissions_mode is not None:
                partial_path.chmod(self.file_permissions_mode)
            path.parent.mkdir(exist_ok=True)
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
        return name
