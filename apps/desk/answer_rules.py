"""The ready-made choices of where the answer is in a system's output, as the desk's forms offer them."""

from typing import Any

from paribus.loading.scaffold import ANSWER_RULES, CHOICE_ANSWER_RULES

ANSWER_RULE_LABEL = "Where the answer is in a system's output"
WHOLE_OUTPUT = "The whole output is the answer"

_RULES_BY_KIND = {"choice": CHOICE_ANSWER_RULES, "text": ANSWER_RULES}
_WORDS = {
    "stated-or-whole": "After “the answer is” or “Answer:”, or else the whole output",
    "boxed-or-whole": "In the last \\boxed{}, or else the whole output",
    "boxed": "In the last \\boxed{}",
    "hashes": "After ####",
    "last-number": "The number after ####, or else the last number",
}


def answer_rules(kind: str) -> dict[str, Any]:
    """Return a kind's ready-made values of `extract` by name. Some kinds have none."""
    return _RULES_BY_KIND.get(kind, {})


def answer_rule_choices(kind: str) -> dict[str, str]:
    """Return the words for each of a kind's ready-made rules, by name."""
    return {name: _WORDS[name] for name in answer_rules(kind)}
