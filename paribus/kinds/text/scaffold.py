"""Guesses the `[protocol]` of a text benchmark from its gold, for `paribus init`."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from paribus.formats.names import words_of
from paribus.kinds.text.gold import parse_gold_cell, read_gold
from paribus.kinds.text.languages import CHINESE, JAPANESE, tokenizer_for
from paribus.kinds.text.matching import number_form

_AFTER_HASHES = r"####\s*(.+)"
_NUMBER = r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?"
_LATEX = re.compile(r"\\[a-z]+|\^")
_REFERENCE_WORDS = {"reference", "references", "ref", "target", "tgt", "translation"}
_SQUAD_KEYS = {"text", "answer_start"}
_MAX_SHORT_WORDS = 10
_MIN_SENTENCE_WORDS = 5
_MOST = 0.9
# Many answers to a maths benchmark are plain numbers.
_MIN_LATEX_SHARE = 0.05

# The values of `extract` and `extract_gold` that a guess can have, by their names on the site's form.
ANSWER_RULES: dict[str, Any] = {
    "boxed-or-whole": ["boxed", "whole"],
    "boxed": "boxed",
    "hashes": {"pattern": _AFTER_HASHES},
    "last-number": [{"pattern": rf"####\s*\$?({_NUMBER})"}, {"pattern": f"({_NUMBER})"}],
}
GOLD_RULES = {name: ANSWER_RULES[name] for name in ("boxed", "hashes")}


class TextGuess(NamedTuple):
    protocol: dict[str, Any]
    note: str
    """What the protocol expects of a system, for the maintainer to check."""


def guess_text(column: str, cells: Sequence[Any], *, has_context: bool) -> TextGuess | None:
    """Return a protocol for gold that can be scored as text, or None if it takes a judge or fields.

    `has_context` says whether each question comes with a passage.
    """
    # An object with other keys than SQuAD's has several fields.
    if any(isinstance(cell, dict) and not cell.keys() <= _SQUAD_KEYS for cell in map(parse_gold_cell, cells)):
        return None
    golds = [read_gold(parse_gold_cell(cell)) for cell in cells]
    texts = [gold if isinstance(gold, str) else gold[0] for gold in golds if gold]
    if not texts or len(texts) < _MOST * len(cells):
        return None
    if _share(texts, lambda text: "####" in text) >= _MOST:
        return _after_hashes(texts)
    if _share(texts, lambda text: "\\boxed" in text) >= _MOST:
        protocol = {"extract": "boxed", "extract_gold": "boxed", "match": "math"}
        return TextGuess(
            protocol, "Gold and each answer are read from the last \\boxed{}, and compared as maths."
        )
    if is_reference_name(column) and _share(texts, _is_sentence) > 0.5:
        return TextGuess(bleu_protocol(cells), "Gold is taken for reference translations, and BLEU ranks.")
    if _share(texts, _is_short) >= _MOST:
        has_alternatives = any(isinstance(gold, list) for gold in golds)
        return _short_answers(texts, is_like_squad=has_context or has_alternatives)
    return None


def is_reference_name(column: str) -> bool:
    return not _REFERENCE_WORDS.isdisjoint(word.rstrip("0123456789") for word in words_of(column))


def _after_hashes(texts: Sequence[str]) -> TextGuess:
    protocol: dict[str, Any] = {"extract_gold": GOLD_RULES["hashes"]}
    if _share(texts, lambda text: _is_number(text.rpartition("####")[2])) < _MOST:
        protocol["extract"] = ANSWER_RULES["hashes"]
        return TextGuess(protocol, "Gold and each answer are read from after ####.")
    protocol["extract"] = ANSWER_RULES["last-number"]
    return TextGuess(
        protocol | {"match": "number"},
        "Gold is read from after ####. So is each answer, or else it is the last number in the output. "
        "If your prompt asks for another form, change extract to match it.",
    )


def _short_answers(texts: Sequence[str], *, is_like_squad: bool) -> TextGuess:
    boxed_note = "An answer is read from the last \\boxed{}, or else it is the whole output."
    if _share(texts, lambda text: bool(_LATEX.search(text))) >= _MIN_LATEX_SHARE and not is_like_squad:
        return TextGuess({"extract": ANSWER_RULES["boxed-or-whole"], "match": "math"}, boxed_note)
    if all(map(_is_number, texts)):
        return TextGuess({"extract": ANSWER_RULES["boxed-or-whole"], "match": "number"}, boxed_note)
    whole_note = "The whole output is the answer. If systems reason first, add an extract rule."
    if is_like_squad:
        return TextGuess({"match": "squad", "metrics": ["f1", "accuracy"]}, whole_note)
    return TextGuess({"match": "folded"}, whole_note)


def bleu_protocol(cells: Sequence[Any]) -> dict[str, Any]:
    """Return a protocol in which BLEU ranks, with the tokenizer that these references need."""
    protocol: dict[str, Any] = {"metrics": ["bleu", "chrf"]}
    golds = [read_gold(parse_gold_cell(cell)) for cell in cells]
    if tokenizer := tokenizer_for([gold if isinstance(gold, str) else gold[0] for gold in golds if gold]):
        protocol["tokenize"] = tokenizer
    return protocol


def _is_short(text: str) -> bool:
    return _word_count(text) <= _MAX_SHORT_WORDS


def _is_sentence(text: str) -> bool:
    return _word_count(text) >= _MIN_SENTENCE_WORDS


def _word_count(text: str) -> float:
    """Count a text's words. Chinese and Japanese have no spaces, and about two characters to a word."""
    return len(text.split()) + (len(CHINESE.findall(text)) + len(JAPANESE.findall(text))) / 2


def _is_number(text: str) -> bool:
    # A code such as 01230 is not a number.
    return number_form(text) is not None and not re.match(r"\s*0\d", text)


def _share(texts: Sequence[str], test: Callable[[str], bool]) -> float:
    return sum(map(test, texts)) / len(texts)
