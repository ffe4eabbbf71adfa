"""Starting a benchmark from a spreadsheet: the guesses, going back, the short name, and who may do it."""

import pytest

from apps.benchmarks.models import Benchmark, Revision, StoredFile
from apps.cli.serve import first_steps
from apps.desk.drafts import services
from apps.desk.models import Draft
from tests.support.site.sheets import (
    NUMBERED,
    QUIZ,
    as_upload,
    choices_on,
    choose,
    gold_options,
    publish,
    start,
    workbook,
)


def test_the_guesses_are_enough_for_a_usual_sheet(maintainer, owner, settle, board):
    page = start(maintainer, QUIZ, "My Quiz.csv")
    assert page.rows("#first-rows")[0] == ["row 2", "q1", "sums", "One and one?", "two", "three", "four", "A"]
    expected = {"title": "My Quiz", "slug": "my-quiz", "kind": "choice", "id": "id", "question": "question"}
    expected |= {"gold": ["answer"], "tags": ["topic"], "options": ["A", "B", "C"], "gold_form": "letter"}
    assert choices_on(page).items() >= expected.items()

    draft = choose(maintainer, page, description="Four <b>easy</b> ones.", label="v1", licence="CC0")
    assert gold_options(draft) == ["A. two", "C. sea", "A. a"]
    assert not Benchmark.objects.exists()
    published = publish(maintainer, draft, settle)
    assert published.text("h1") == "My Quiz is published"
    assert [link["href"] for link in published.soup.select("p.actions a")] == [
        "/benchmarks/my-quiz/board?revision=v1",
        "/benchmarks/my-quiz/upload",
    ]
    revision = Revision.objects.get()
    assert (revision.benchmark.description, revision.licence) == ("Four <b>easy</b> ones.", "CC0")

    owner.upload({"q1": "A", "q2": "B", "q3": "C", "q4": "B"}, slug="my-quiz")
    settle()
    assert [(row["correct"], row["n"]) for row in board("my-quiz")["ranked"]] == [(3, 4)]
    assert maintainer.fill(page.path, **choices_on(page)).path == draft.path


def test_gold_that_reads_two_ways_is_explained_and_can_be_changed_afterwards(maintainer, settle):
    page = start(maintainer, workbook(NUMBERED), "fragen.xlsx")
    assert (
        "In row 2, '1' means 'zwei' if gold names an option by its number, counted from 1, "
        "or 'drei' if gold names an option by its number, counted from 0."
    ) in page.text("#doubt-gold_form")
    assert "Choose which" in choose(maintainer, page, gold_form="").field_errors()["gold_form"]
    first = choose(maintainer, page, gold_form="index", title="Fragen")
    assert gold_options(first) == ["B. drei", "C. vier", "C. acht"]
    assert "Here it names an option by its number, counted from 0." in first.text(".notice")

    again = maintainer.page(first.link("form.actions a"))
    again.path = page.path
    assert choices_on(again).items() >= {"gold_form": "index", "title": "Fragen", "id": "Nr"}.items()
    second = choose(maintainer, again, gold_form="index-from-1")
    settle()
    assert "This draft was discarded" in maintainer.fill(first.path).text(".fault")
    publish(maintainer, second, settle)
    assert [item.gold for item in Revision.objects.get().items.all()] == ["zwei", "drei", "zwei"]


@pytest.mark.parametrize(
    ("sheet", "field", "doubt"),
    [
        ("Frage,Antwort\nWer?,Ich\nWo?,Hier\n", "question", "No column has a usual heading"),
        ("question,Antwort\nWer?,Ich\nWo?,Hier\n", "gold", "No column looks like the right answers"),
        ("question,A,B,mine,yours\nx?,p,q,A,B\ny?,r,s,B,A\n", "gold", "'mine', 'yours' could each hold"),
        ("Question,QUESTION,answer\nx?,X?,a\ny?,Y?,b\n", "question", "could each be the column question"),
        ("code,question,answer\nx,Wer?,Ich\ny,Wo?,Hier\n", "id", "No column looks like an id"),
        ("question,db_id,SQL\nx?,shop,SELECT 1\n", "kind", "as a ZIP, with the databases"),
        (QUIZ.replace("four,B", "four,E"), "gold_form", "name none of their item's options"),
    ],
)
def test_a_guess_that_fails_says_why_on_the_form(maintainer, sheet, field, doubt):
    page = start(maintainer, sheet)
    assert page.status == 200
    assert doubt in page.text(f"#doubt-{field}")


@pytest.mark.parametrize("gold", ["C", "3"])
def test_options_follow_their_headings_and_not_their_places_in_the_sheet(maintainer, gold):
    page = start(maintainer, f"answer,C,B,A,question\n{gold},sea,be,a,Longest?\n")
    assert gold_options(choose(maintainer, page)) == ["C. sea"]


def test_one_mistyped_number_is_blamed_and_not_the_rows_that_count_from_1(maintainer):
    rows = "".join(f"Which {gold}?,x,y,z,{gold}\n" for gold in (1, 3, 4, 2))
    refused = choose(maintainer, start(maintainer, f"question,A,B,C,answer\n{rows}"))
    assert refused.field_errors()["gold_form"].startswith("'answer' in row 4 is '4'")


def test_a_class_that_cannot_be_printed_is_refused(maintainer):
    lines = '{"text": "x", "label": "a\\ud800"}\n{"text": "y", "label": "b"}\n' * 5
    refused = choose(maintainer, start(maintainer, lines, "odd.jsonl"))
    assert "cannot be a class" in refused.field_errors()["gold"]


def test_rows_above_the_headings_are_pointed_out(maintainer):
    assert not start(maintainer, QUIZ).texts("#late-start")
    assert "start in row 4" in start(maintainer, f"My quiz\n\n{QUIZ}").text("#late-start")


def test_columns_that_were_not_guessed_can_be_picked(maintainer):
    page = start(maintainer, 'Frage,"Richtige\nAntwort"\nWer?,Ich\nWo?,Hier\n')
    assert choose(maintainer, page).field_errors().keys() == {"kind", "question", "gold"}
    draft = choose(maintainer, page, kind="text", question="Frage", gold=["Richtige Antwort"])
    assert draft.texts("#sample pre") == ["Ich", "Hier"]


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"slug": "my quiz"}, "slug", "Use only the letters"),
        ({"title": "a\tb"}, "title", "one line"),
        ({"hidden_gold": "on"}, "quota", "Hidden gold needs a limit"),
        ({"context": ["answer"]}, "context", "'answer' cannot be both gold and further context"),
        ({"tags": ["answer"]}, "tags", "'answer' cannot be both gold and a tag"),
        ({"gold": ["answer", "topic"]}, "gold", "in one column"),
        ({"gold": ["absent"]}, "gold", "has no column absent"),
        ({"context": ["id"]}, "context", "Give it another heading"),
        ({"gold_form": "index"}, "gold_form", "'answer' in row 2 is 'A', which names none"),
        ({"shared_options": "yes\nno"}, "shared_options", "Keep one of the two"),
        ({"choice_metric": "macro_f1"}, "choice_metric", "This metric needs the same options"),
        ({"choice_metric": "mcc", "select_all": "on"}, "choice_metric", "select-all"),
        ({"kind": "text", "gold_rule": "hashes"}, "gold_rule", "No item's gold has its answer"),
        ({"kind": "judged", "judge_model": "m", "judge_prompt": ""}, "judge_prompt", "needs instructions"),
    ],
)
def test_a_refused_choice_is_named_and_the_rest_are_kept(maintainer, changes, field, cause):
    refused = choose(maintainer, start(maintainer, QUIZ), description="Kept.", **changes)
    assert refused.status == 400
    assert cause in refused.field_errors()[field]
    assert choices_on(refused)["description"] == "Kept."
    assert not Draft.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\xd0\xcf\x11\xe0 old", "Save it as .xlsx"), (b"question,answer\n", "The file has no items")],
)
def test_a_file_that_is_no_table_is_refused_and_not_kept(maintainer, content, cause):
    assert cause in start(maintainer, content).field_errors()["file"]
    assert not StoredFile.objects.exists()


def test_a_bad_row_is_mended_by_replacing_the_file_and_no_choice_is_lost(maintainer):
    page = start(maintainer, QUIZ.replace("Two and one?", ""))
    refused = choose(maintainer, page, title="Mine")
    assert refused.text(".fault").startswith("'question' in row 3 is empty.")
    refused = choose(maintainer, refused, file=as_upload(b"\xd0\xcf\x11\xe0"))
    assert "The corrected file was not taken" in refused.text(".fault")
    draft = choose(maintainer, refused, file=as_upload(workbook(QUIZ), "quiz.xlsx"))
    assert draft.text("h1") == "Check Mine before you publish it"


def test_a_short_name_that_is_taken_adds_nothing_to_that_benchmark(maintainer, outsider, settle):
    late = choose(maintainer, start(maintainer, NUMBERED), title="Late", label="other")
    publish(maintainer, choose(maintainer, start(maintainer, QUIZ), title="First"), settle)
    Benchmark.objects.get().maintainers.add(outsider.user)

    page = start(maintainer, NUMBERED)
    assert "already has the short name 'quiz'" in page.text("#doubt-slug")
    for slug in ("quiz", "QUIZ"):
        assert (
            "belongs to the benchmark 'First'" in choose(maintainer, page, slug=slug).field_errors()["slug"]
        )
    assert "has since been given to First" in maintainer.page(late.path).text(".fault")
    assert "belongs to the benchmark 'First'" in maintainer.fill(late.path).text(".fault")
    assert (Revision.objects.count(), Benchmark.objects.get().title) == (1, "First")
    assert outsider.browser.get(late.path).status_code == 403
    assert not services.open_drafts(Benchmark.objects.get())


def test_a_short_name_that_is_taken_while_publishing_is_refused(maintainer, add_plain, settle, monkeypatch):
    draft = choose(maintainer, start(maintainer, QUIZ))
    settle()
    real_publish = services.publish

    def publish_after_another(loaded, user):
        items = [{"prompt": "Yes?", "options": ["yes", "no"], "gold": "yes"}]
        add_plain("choice", items, benchmark="quiz")
        return real_publish(loaded, user)

    monkeypatch.setattr(services, "publish", publish_after_another)
    assert "belongs to the benchmark" in maintainer.fill(draft.path).text(".fault")
    assert not Revision.objects.filter(n=4).exists()


def test_hidden_gold_is_published_with_its_quota(maintainer, settle, read):
    draft = choose(
        maintainer, start(maintainer, "question,answer\nx?,hush\ny?,shush\n"), hidden_gold="on", quota=3
    )
    publish(maintainer, draft, settle)
    benchmark = Benchmark.objects.get()
    assert (benchmark.hidden_gold, benchmark.submissions_per_day) == (True, 3)
    assert "hush" not in read("/benchmarks/quiz/items/0").text()


def test_only_a_maintainer_of_the_site_sees_these_pages(shop, maintainer, outsider, client):
    Benchmark.objects.get().maintainers.add(outsider.user)
    page = start(maintainer, QUIZ)
    for path in ("/desk/new", page.path):
        assert outsider.browser.get(path).status_code == 403
        assert outsider.browser.post(path, {"file": as_upload(NUMBERED)}).status_code == 403
        assert client.get(path).url.startswith("/accounts/login/")
    assert maintainer.browser.get("/desk/files/999").status_code == 404


def test_the_desk_lists_a_file_until_it_is_published(maintainer, settle):
    page = start(maintainer, QUIZ)
    choose(maintainer, page)
    draft = choose(maintainer, page)
    assert [link["href"] for link in maintainer.page("/desk").soup.select("#unfinished a")] == [page.path]
    publish(maintainer, draft, settle)
    assert not maintainer.page("/desk").texts("#unfinished")


def test_serve_prints_only_the_first_steps_that_remain(request):
    account, command, benchmark, address = first_steps("http://here")
    assert "no maintainer" in account
    assert command.endswith("paribus add-user YOUR-NAME --admin")
    assert address.strip() == "http://here/desk/new"
    request.getfixturevalue("maintainer")
    assert first_steps("http://here") == [benchmark, address]
    request.getfixturevalue("shop")
    assert first_steps("http://here") == []
