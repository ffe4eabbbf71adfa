"""A classifier's files, which often have no ids and hold only numbers."""

import pytest

import paribus
from tests.support.benchmarks import write_plain

CLASSES = ["cat", "dog", "eel"]
GOLD = [0, 1, 2, 0, 1, 2, 0, 1, 2, 0]
PREDICTED = [0, 1, 2, 1, 1, 0, 0, 1, 2, 2]


@pytest.fixture
def score(tmp_path):
    """A function that scores a file's text on ten items whose ids count from 0."""

    def run(text, classes=CLASSES, **options):
        items = [{"id": row, "prompt": f"Picture {row}", "gold": gold} for row, gold in enumerate(GOLD)]
        protocol = {"options": classes, "metrics": ["macro_f1"]}
        manifest = write_plain(tmp_path, "choice", items, protocol=protocol)
        (tmp_path / "p.csv").write_text(text)
        return paribus.score(manifest, tmp_path / "p.csv", **options)

    return run


def lines(first, second, separator=","):
    return "".join(f"{left}{separator}{right}\n" for left, right in zip(first, second, strict=False))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "headings", [("y_true", "y_pred"), ("actual", "predicted"), ("True label", "Predicted label")]
)
@pytest.mark.parametrize("spell", [str, CLASSES.__getitem__], ids=["numbers", "names"])
def test_gold_beside_predictions_with_no_ids_is_a_table(score, headings, separator, spell):
    result = score(
        separator.join(headings) + "\n" + lines(map(spell, GOLD), map(spell, PREDICTED), separator)
    )
    # The F1 of the three classes is 4/7, 6/7 and 2/3.
    assert (result["correct"], result["metrics"]["macro_f1"]) == (7, 69.84)


def test_a_title_and_a_separator_at_the_end_of_each_row_change_nothing(score):
    rows = ("y_true,y_pred\n" + lines(GOLD, PREDICTED)).replace("\n", ",\n")
    assert score(f"Results of the first run\n\n{rows}")["correct"] == 7


def test_two_columns_with_no_headings_are_refused_and_not_scored_where_they_agree(score):
    with pytest.raises(paribus.Refusal, match=r"lists several options, such as '0,1'.*give it headings"):
        score(lines(GOLD, PREDICTED))


def test_a_short_file_whose_ids_count_from_1_gets_a_warning_until_the_user_settles_it(score):
    text = "id,prediction\n" + lines(range(1, 10), PREDICTED)
    assert any("ids count up from 1, and the items' from 0" in warning for warning in score(text)["warnings"])
    assert not any("count up" in warning for warning in score(text, pair_by="id")["warnings"])
    assert score(text, pair_by="position-from-1")["correct"] == 7


def test_a_class_that_is_listed_twice_gets_a_warning(score):
    result = score("id,prediction\n" + lines(range(10), PREDICTED), classes=[*CLASSES, "cat"])
    assert any("lists 'cat' more than once" in warning for warning in result["warnings"])
