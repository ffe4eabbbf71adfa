"""Reading an uploaded file, as the preview and the upload both do."""

from dataclasses import dataclass
from typing import Any

from apps.benchmarks.models import Revision
from apps.benchmarks.queries import content_of
from apps.submissions.uploads import File
from paribus import revisions
from paribus.errors import counted, naming
from paribus.predictions import answers_alone, line_up
from paribus.predictions.alignment import Alignment
from paribus.slips import slips

_SAMPLES = 3


@dataclass(frozen=True)
class ReadFile:
    revision: Revision
    content: revisions.Revision
    alignment: Alignment
    warnings: list[str]
    kept: File
    """What is stored: the file, or of a log only its answers, since a log can hold keys."""

    @property
    def samples(self) -> list[tuple[str, str, Any]]:
        """The first, middle and last id, question and answer, where a shift would show."""
        answered = [item for item in self.content.items if item.position in self.alignment.answers]
        picked = sorted({(len(answered) - 1) * step // (_SAMPLES - 1) for step in range(_SAMPLES)})
        items = [answered[index] for index in picked]
        return [
            (it.id, self.content.listings[it.position].question, self.alignment.answers[it.position])
            for it in items
        ]


def read_file(file: File, revision: Revision, pair_by: str | None, answer_column: str | None) -> ReadFile:
    content, kind = content_of(revision), revision.protocol.kind
    with naming(file.plain_name):
        # A preview costs no quota, so nothing that it says may depend on hidden gold.
        known = content.without_gold() if revision.benchmark.hidden_gold else content
        alignment = line_up(
            file.data, known, revision.protocol.rules, pair_by=pair_by, answer_column=answer_column
        )
    slipped = [
        f"{counted(len(found), 'answer')} {'is' if len(found) == 1 else 'are'} {repair.fault}. "
        "Answers are scored as written."
        for repair, found in slips(kind, alignment.answers)
    ]
    kept = File("answers.jsonl", answers_alone(alignment)) if alignment.from_log else file
    return ReadFile(revision, content, alignment, [*alignment.warnings, *slipped], kept)
