"""The conditions that a submitter can declare about how predictions were made, such as the temperature."""

from typing import NamedTuple

TUNED = "tuned_on_benchmark"
COST = "cost_usd"
SECONDS = "seconds"
PUBLISHED_IN = "published_in"
DATE_AS_PUBLISHED = "date_as_published"


class Condition(NamedTuple):
    """A known condition: its label on pages, and the values that it may have."""

    label: str
    type: type
    minimum: int = 0


# Other names may be declared too, and are shown as they are.
CONDITIONS = {
    "model_calls": Condition("Model calls for each item", float, minimum=1),
    "execution_feedback": Condition("Saw the results of running its answers", bool),
    "candidates_per_item": Condition("Candidates for each item", int, minimum=1),
    TUNED: Condition("Tuned on this benchmark", bool),
    "oracle_knowledge": Condition("Given the evidence, or other oracle knowledge", bool),
    "token_limit": Condition("Token limit of an answer", int, minimum=1),
    "temperature": Condition("Temperature", float),
    COST: Condition("Cost of the whole run, in US dollars", float),
    SECONDS: Condition("Time of the whole run, in seconds", float),
}

# These are declared once for a system, and not for each upload. A track's rule can name them too.
SYSTEM_DETAILS = {
    "size_billions": Condition("Size, in billions of parameters", float),
    "open_weights": Condition("Open weights", bool),
}
DECLARABLE = CONDITIONS | SYSTEM_DETAILS

# An import of published scores records these. No form asks for them.
_IMPORTED_LABELS = {PUBLISHED_IN: "Published in", DATE_AS_PUBLISHED: "Date, as published"}


def condition_label(name: str) -> str:
    return DECLARABLE[name].label if name in DECLARABLE else _IMPORTED_LABELS.get(name, name)
