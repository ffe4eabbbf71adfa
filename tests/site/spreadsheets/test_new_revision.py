"""Publishing a corrected spreadsheet as a benchmark's next revision."""

import json

import pytest

from apps.benchmarks.models import Benchmark, Revision
from tests.support.scorers import write_custom
from tests.support.site.sheets import (
    NUMBERED,
    QUIZ,
    as_upload,
    choose,
    gold_options,
    publish,
    start,
    workbook,
)

PATH = "/benchmarks/quiz/desk/new-revision"
CORRECTED = QUIZ.replace("sea,A", "sea,B")


@pytest.fixture
def quiz(maintainer, settle):
    choices = {"title": "Quiz", "description": "Short.", "label": "v1", "hidden_gold": "on", "quota": 5}
    publish(maintainer, choose(maintainer, start(maintainer, QUIZ), **choices), settle)
    return Benchmark.objects.get()


def test_a_corrected_sheet_keeps_the_columns_the_protocol_and_the_settings(
    quiz, owner, outsider, settle, board
):
    owner.upload({"q1": "A", "q2": "B", "q3": "C", "q4": "B"}, slug="quiz")
    settle()
    settings = Benchmark.objects.values().get()
    quiz.maintainers.add(outsider.user)
    draft = choose(outsider, start(outsider, workbook(CORRECTED), "fixed.xlsx", PATH))
    assert draft.texts("#regraded li") == ["S owner in single-call"]
    publish(outsider, draft, settle)
    settle()

    first, second = Revision.objects.all()
    assert (second.protocol, second.reading) == (first.protocol, first.reading)
    assert Benchmark.objects.values().get() == settings
    assert [row["correct"] for row in board("quiz")["ranked"]] == [4]
    assert [row["correct"] for row in board("quiz", revision="v1")["ranked"]] == [3]


def test_two_corrections_on_one_day_get_different_names(quiz, maintainer, settle):
    for sheet in (CORRECTED, CORRECTED.replace("four,A", "four,C")):
        publish(maintainer, choose(maintainer, start(maintainer, sheet, path=PATH)), settle)
    _, second, third = Revision.objects.all()
    assert third.label == f"{second.label}.2"


@pytest.mark.parametrize(
    ("sheet", "changes", "cause"),
    [
        (QUIZ, {}, "The same content is on the site already, as 'v1'."),
        (CORRECTED, {"label": "v1"}, "There is a revision named 'v1' already."),
        (CORRECTED.replace("answer", "key"), {}, "No column is named 'answer'"),
        (QUIZ.replace("sea,A", "sea,Z"), {}, "'answer' in row 5 is 'Z'"),
    ],
)
def test_a_refusal_names_its_cause_and_the_file_can_be_replaced(quiz, maintainer, sheet, changes, cause):
    refused = choose(maintainer, start(maintainer, sheet, path=PATH), **changes)
    assert cause in refused.text(".fault")
    draft = choose(maintainer, refused, label="v2", file=as_upload(CORRECTED))
    assert draft.text("h1") == "Check v2 before you publish it"


def test_a_new_column_is_pointed_out(quiz, maintainer):
    lines = CORRECTED.splitlines()
    page = start(maintainer, "\n".join([f"{lines[0]},D", *(f"{line},more" for line in lines[1:])]), path=PATH)
    for shown in (page, choose(maintainer, page)):
        assert "columns that the file of v1 did not: 'D'" in shown.text()


def test_numbered_gold_is_not_guessed_again(maintainer, settle):
    publish(maintainer, choose(maintainer, start(maintainer, NUMBERED), gold_form="index"), settle)
    draft = choose(maintainer, start(maintainer, NUMBERED.replace("acht,2", "acht,1"), path=PATH))
    assert gold_options(draft) == ["B. drei", "C. vier", "B. zwei"]


def test_the_databases_of_an_sql_benchmark_are_kept(shop, maintainer, settle):
    items = json.dumps([shop[0] | {"SQL": "SELECT 0"}, *shop[1:]])
    page = start(maintainer, items, "questions.json", "/benchmarks/shop/desk/new-revision")
    publish(maintainer, choose(maintainer, page), settle)
    first, second = Revision.objects.all()
    assert second.databases.get().file == first.databases.get().file
    assert second.items.first().gold == "SELECT 0"


def test_a_benchmark_s_own_scorer_is_kept(add_manifest, tmp_path, owner, settle):
    first = add_manifest(write_custom(tmp_path / "v1"))
    first.benchmark.maintainers.add(owner.user)
    corrected = write_custom(tmp_path / "v2", golds=(1, 2, 3, 5)).with_name(first.items_file_name)
    page = start(owner, corrected.read_bytes(), corrected.name, "/benchmarks/shop/desk/new-revision")
    publish(owner, choose(owner, page), settle)
    assert [revision.protocol for revision in Revision.objects.all()] == [first.protocol] * 2


def test_only_the_benchmark_s_maintainers_can_revise_it(quiz, maintainer, outsider):
    page = start(maintainer, CORRECTED, path=PATH)
    for path in (PATH, page.path):
        assert outsider.browser.get(path).status_code == 403
        assert outsider.browser.post(path, {"file": as_upload(CORRECTED), "label": "v2"}).status_code == 403
