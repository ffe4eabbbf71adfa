"""Importers for the known layouts of predictions, such as a harness's log, in which the answer's place is
fixed.
"""

from importlib import import_module

from paribus.formats.records import ImportedFile
from paribus.formats.source import Source

# Modules of this package, tried in order. Each has a function `read`, which takes a `Source` and returns an
# `ImportedFile`, or None for a file in another layout.
IMPORTERS = (
    "plain",
    "condensed_log",
    "lm_eval",
    "inspect_ai",
    "helm",
    "batch_output",
)


def import_file(source: Source) -> ImportedFile | None:
    """Read a file with the first importer that recognizes it.

    Return None if none does. The caller then reads the file as a table.
    """
    for name in IMPORTERS:
        imported: ImportedFile | None = import_module(f"{__name__}.{name}").read(source)
        if imported:
            return imported
    return None
