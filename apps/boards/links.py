from django.urls import reverse

from apps.boards.ranking import Row


def source_of(row: Row) -> str:
    """The page that says where a row's number came from: the very evaluation, or else the submission."""
    if row.entry.scored:
        return reverse("evaluation", args=[row.entry.scored.evaluation])
    return reverse("submission", args=[row.entry.submission])
