"""The functions that call Math-Verify and sacreBLEU, which run in child processes under a limit on CPU time.

Both libraries are slow to import, so each is imported only when its function is made.
"""

import logging
import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any


def make_math_check() -> Callable[[Sequence[str], str], str]:
    """Return a function that gives an answer's verdict against some accepted answers."""
    from math_verify import parse, verify
    from sympy.core.random import seed

    # Math-Verify's own timeouts go by the clock, so a busy machine would change verdicts. They are turned
    # off below, and this silences its warning about that.
    logging.disable(logging.WARNING)

    @lru_cache(maxsize=256)
    def parse_expression(text: str) -> list[Any]:
        return list(parse(f"${text}$", parsing_timeout=None))

    def check(accepted: Sequence[str], answer: str) -> str:
        # SymPy tries random values in some comparisons.
        seed(0)
        random.seed(0)
        gold_expressions = [expression for text in accepted for expression in parse_expression(text)]
        if not gold_expressions:
            return "gold_error"
        if not parse_expression(answer):
            return "format_error"
        is_equal = verify(gold_expressions, parse_expression(answer), timeout_seconds=None)
        return "correct" if is_equal else "wrong"

    # The first comparison loads much of SymPy, which no answer should be charged for.
    check([r"\frac{x^2}{\sqrt{2}} + \sin x"], r"(1, 2] \cup \{3\}")
    check([r"\frac{x^2}{\sqrt{2}} + \sin x"], "x + 0.5")
    return check


def make_ngram_counter(
    metric_names: Sequence[str], tokenizer: str
) -> Callable[[Sequence[str], str], dict[str, list[int]]]:
    """Return a function that gives each metric's statistics for one answer and its references.

    It takes the steps of sacreBLEU's own `corpus_score`, which has no public way to give one segment's.
    """
    metrics = {name: sacrebleu_metric(name, tokenizer) for name in metric_names}

    @lru_cache(maxsize=64)
    def reference_ngrams(name: str, references: tuple[str, ...]) -> Any:
        metric = metrics[name]
        return metric._extract_reference_info([metric._preprocess_segment(text) for text in references])

    def count(references: Sequence[str], answer: str) -> dict[str, list[int]]:
        return {
            name: metric._compute_segment_statistics(
                metric._preprocess_segment(answer), reference_ngrams(name, tuple(references))
            )
            for name, metric in metrics.items()
        }

    return count


def sacrebleu_metric(name: str, tokenizer: str) -> Any:
    """Return sacreBLEU's BLEU or chrF, with its default settings."""
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    class QuickerChrf(CHRF):
        _get_match_statistics = staticmethod(_count_shared_ngrams)  # type: ignore[assignment]

    return BLEU(tokenize=tokenizer) if name == "bleu" else QuickerChrf()


def _count_shared_ngrams(answer: Counter[str], reference: Counter[str]) -> list[int]:
    """Count the n-grams of an answer, those of its reference, and those that they share.

    sacreBLEU's own loop gives the same counts, but takes half of chrF's time.
    """
    shared = answer.keys() & reference.keys()
    if len(answer) == answer.total():
        # No n-gram repeats, as is usual for the longer ones.
        shared_count = len(shared)
    else:
        shared_count = sum(map(min, map(answer.__getitem__, shared), map(reference.__getitem__, shared)))
    return [answer.total() if reference else 0, reference.total(), shared_count]
