"""Rewording the library's messages for someone who has never seen a manifest or the command line.

The library tells its reader which key of a manifest to set. Here there is a form in the place of those keys.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from paribus.errors import Refusal, quoted, quoted_list
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, TEXT
from paribus.loading.scaffold import GoldReading

# The ways in which gold can name an option. Each completes "Gold names an option".
GOLD_FORMS = {
    TEXT: "by its text",
    LETTER: "by its letter or label, such as B",
    INDEX_FROM_1: "by its number, counted from 1",
    INDEX: "by its number, counted from 0",
}

# The files that a draft is laid out in, which the maintainer knows by no such name.
_FILE_PREFIX = re.compile(r"^(?:\S*revision/(?:benchmark\.toml|items(?:\.\w+)?): )+")
# A pattern, what replaces it, and the field of the form at which the fault can be mended.
_REWORDINGS = [
    (r" Name one under \[columns\]\.$", " Rename one of them.", None),
    (
        r" Set \w+ under \[columns\] in a manifest\.$",
        " Give the column that heading, and upload the corrected file.",
        None,
    ),
    (r"\. If it counts from 1, set gold_as = .*$", ".", None),
    *(
        (
            rf", the {form} of no option\.$",
            f", which names none of that item's options {words}. Correct the cell, or change this choice.",
            "gold_form",
        )
        for form, words in GOLD_FORMS.items()
    ),
    (r" Set gold_as under \[columns\] to one\.$", " Choose which.", "gold_form"),
    (r" Set gold_as = .* in its manifest\.$", " Check the items below.", None),
    (r" Set tokenize = .* under \[protocol\]\.$", "", None),
    (
        r"^\[protocol\] extract_gold finds nothing in any item's gold\.",
        "No item's gold has its answer in the place that is chosen.",
        "gold_rule",
    ),
    (
        r"^\[protocol\] \S+ needs a package: .*$",
        "BLEU for this language needs a word splitter that this site does not have. Choose chrF.",
        "text_metric",
    ),
    (
        r"^(?:macro_f1|macro_recall|mcc) needs one class for each item, .*$",
        "This metric needs one right option for each item, so it cannot score select-all questions.",
        "choice_metric",
    ),
    (r"^(?:macro_f1|macro_recall|mcc) needs ", "This metric needs ", "choice_metric"),
    (
        r"^the column (.*) can only be the first of the prompt\.$",
        r"A column named \1 cannot be further context. Give it another heading in the file.",
        "context",
    ),
]


def describe_gold_readings(gold: str, readings: Sequence[GoldReading]) -> str:
    """Say what one cell of the column `gold` would mean in each of the forms that fit."""
    meanings = [
        f"{quoted_list(reading.options)} if gold names an option {GOLD_FORMS[reading.form]}"
        for reading in readings
    ]
    return (
        f"{quoted(gold)} can be read in more than one way. In {readings[0].place}, "
        f"{quoted(readings[0].cell)} means {', or '.join(meanings)}."
    )


def reworded(message: str) -> tuple[str, str | None]:
    """Return a message in the form's terms, with the field that it is about, if there is one."""
    message = _FILE_PREFIX.sub("", message)
    field = None
    for pattern, replacement, pattern_field in _REWORDINGS:
        message, count = re.subn(pattern, replacement, message)
        if count:
            field = pattern_field
    return message[:1].upper() + message[1:], field


@contextmanager
def plain_refusals() -> Iterator[None]:
    """Reword every refusal that is raised inside."""
    try:
        yield
    except Refusal as refusal:
        message, field = reworded(refusal.cause)
        refusal.args = (message,)
        refusal.field = refusal.field or field
        raise
