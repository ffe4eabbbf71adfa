"""What the ready-made rule for multiple choice takes from an output."""

import pytest

from paribus.kinds.choice.answer_rules import CHOICE_ANSWER_RULES
from paribus.scoring.extraction import Extractor


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("It floats. So the answer is (B).", "(B)"),
        ("The answer is (B). I hope that helps.", "(B)"),
        ("The answer is (B) the bark of an oak", "(B)"),
        ("The answer is A. No, wait.\nANSWER: C\nThanks", "C"),
        ("**Answer:** B", "B"),
        ("The correct answer is **D**.", "D"),
        ("Answer: I think the answer is:\nB", "B"),
        ("The answer is B, because it floats.", "B"),
        ("The answer is a tree.", "a tree"),
        ("The answer is 2.5.", "2.5"),
        ("The answer is (A) or (B).", "(A) or (B)"),
        ("Answer: A, C", "A, C"),
        ("The answer isn't clear", "The answer isn't clear"),
        ("B", "B"),
        ([-1.0, -2.0], [-1.0, -2.0]),
    ],
)
def test_the_stated_answer_or_else_the_whole_output(output, answer):
    assert Extractor(CHOICE_ANSWER_RULES["stated-or-whole"]).answer_in(output) == answer
