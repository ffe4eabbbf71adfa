"""Each kind that one file can hold is published from the form, and scores as its choices say."""

import json

import pytest

from apps.benchmarks.models import Revision
from paribus.benchmark.manifest import read_manifest
from paribus.cli import init
from paribus.loading.revision import load_revision
from tests.support.site.labelling import store
from tests.support.site.sheets import NUMBERED, QUIZ, choices_on, choose, gold_options, publish, start

CLASSES = "text,label\n" + "".join(f"Review {n},{'good' if n % 2 else 'bad'}\n" for n in range(10))
SHORT = "id,question,answer\na,Capital of Peru?,Lima\nb,Capital of Chad?,N'Djamena\n"
WORKED = "id,question,answer\na,Two and two?,Add them. #### 4\nb,Ten hundreds?,Multiply. #### 1000\n"
TRANSLATION = (
    "id,source,reference\na,Er schläft,He is asleep right now\nb,Es regnet,It is raining out there\n"
)
SELECT_ALL = 'id,question,A,B,C,answer\na,Even?,two,three,four,"A, C"\nb,Odd?,two,three,four,B\n'
FIELDS = "id,question,city,floors\na,Tower?,Paris,3\nb,Palace?,Rome,2\n"
LONG = "id,question,answer\n" + "".join(
    f"{name},Why {name}?,{'Because of many things. ' * 4}\n" for name in "ab"
)


@pytest.mark.parametrize("sheet", [QUIZ, NUMBERED, CLASSES, SHORT, WORKED, TRANSLATION, SELECT_ALL])
def test_the_guesses_give_the_revision_that_init_gives(maintainer, settle, tmp_path, sheet):
    items = tmp_path / "quiz.csv"
    items.write_text(sheet)
    init.command.main([str(items)], standalone_mode=False)
    loaded = load_revision(read_manifest(tmp_path / "benchmark.toml"))
    publish(maintainer, choose(maintainer, start(maintainer, sheet)), settle)
    revision = Revision.objects.get()
    assert (revision.fingerprint, revision.protocol_id) == (loaded.dataset.fingerprint, loaded.protocol.hash)


@pytest.mark.parametrize(
    ("sheet", "changes", "answers", "score"),
    [
        (SHORT, {}, {"a": "lima", "b": "N'Djamena"}, 100),
        (SHORT, {"match": "exact"}, {"a": "lima", "b": "N'Djamena"}, 50),
        (SHORT, {"text_metric": "f1"}, {"a": "Lima city of", "b": "N'Djamena"}, 75),
        (SHORT, {"text_metric": "chrf"}, {"a": "Lima", "b": "N'Djamena"}, 100),
        (SHORT, {"answer_rule": "boxed"}, {"a": "So \\boxed{Lima}", "b": "N'Djamena"}, 50),
        (WORKED, {}, {"a": "It is 5", "b": "That makes 1,000"}, 50),
        (SELECT_ALL, {}, {"a": "A", "b": "B"}, 50),
        (CLASSES, {"choice_metric": "macro_f1", "shared_options": ""}, ["good"] * 10, 33.33),
        (CLASSES, {"shared_options": "good\r\nbad"}, ["B", "A"] * 5, 100),
        (
            FIELDS,
            {"kind": "fields", "gold": ["city", "floors"], "fields_metric": "field_accuracy"},
            {"a": {"city": "paris", "floors": "3.0"}, "b": {"city": "Rome", "floors": 9}},
            75,
        ),
        (
            FIELDS,
            {"kind": "fields", "gold": ["city", "floors"], "field_match": "exact"},
            {"a": {"city": "paris", "floors": 3}, "b": {"city": "Rome", "floors": 2}},
            50,
        ),
    ],
)
def test_the_choices_decide_the_score(maintainer, owner, settle, board, sheet, changes, answers, score):
    publish(maintainer, choose(maintainer, start(maintainer, sheet), label="v1", **changes), settle)
    owner.upload(answers, slug="quiz")
    settle()
    assert [row["score"] for row in board("quiz")["ranked"]] == [pytest.approx(score, abs=0.01)]


def test_json_lines_with_a_list_of_options_and_a_passage(maintainer):
    rows = [
        {"question": "Who?", "passage": "Ann ran.", "choices": ["Ann", "Bo"], "label": 0},
        {"question": "Who now?", "passage": "Bo ran.", "choices": ["Ann", "Bo"], "label": 1},
    ]
    draft = choose(maintainer, start(maintainer, "\n".join(map(json.dumps, rows)), "who.jsonl"))
    assert gold_options(draft) == ["A. Ann", "B. Bo"]
    assert "Bo ran." in draft.text("#sample")


def test_a_tag_that_is_cleared_is_not_read(maintainer, settle):
    page = start(maintainer, QUIZ.replace("topic", "difficulty"))
    publish(maintainer, choose(maintainer, page, tags=[]), settle)
    assert Revision.objects.get().slices == []


def test_open_answers_are_ranked_once_the_maintainer_has_marked_them(maintainer, owner, settle, board):
    page = start(maintainer, LONG)
    assert choices_on(page)["kind"] == "judged"
    draft = choose(maintainer, page, slug="shop", label="v1")
    assert "You are the judge" in draft.text()
    publish(maintainer, draft, settle)
    owner.upload({"a": "Many things.", "b": "Nothing."})
    store(maintainer, "id,answer,label\na,Many things.,yes\nb,Nothing.,no\n")
    settle()
    assert [row["correct"] for row in board()["ranked"]] == [1]


def test_a_model_can_be_named_as_the_judge(maintainer, settle):
    draft = choose(maintainer, start(maintainer, LONG), judge_model="some/model", judge_prompt="Be fair.")
    assert "must connect it" in draft.text()
    publish(maintainer, draft, settle)
    judge = Revision.objects.get().protocol.rules.judge
    assert (judge["model"], judge["prompt"]) == ("some/model", "Be fair.")


def test_a_doubt_names_its_field_as_a_field(maintainer):
    doubts = start(maintainer, CLASSES).text("#doubts")
    assert doubts.endswith("Look most closely at the field “Options that every item has”.")


def test_a_repeated_question_names_the_earlier_item(maintainer, settle):
    draft = choose(maintainer, start(maintainer, QUIZ + "q5,sums,One and one?,two,three,four,B\n"))
    settle()
    assert (
        "It asks the same question as item 'q1', but has different gold."
        in maintainer.page(draft.path).text()
    )
