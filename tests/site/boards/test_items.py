"""The item pages: solve rates, each system's answer, and who may see it."""

import pytest

from tests.support.benchmarks import question

ITEMS = [
    question(101, "SELECT name, n FROM t", evidence="A hint"),
    question(102, "SELECT 5"),
    question(103, "SELECT 7"),
    question(104, "SELECT * FROM absent"),
]


@pytest.fixture
def private_evaluation(add_revision, owner, chunk_worker):
    """Score three public systems and a private one, and return the id of the private evaluation."""
    add_revision(ITEMS)
    files = {
        "a": {"101": "SELECT name, n FROM t", "102": "VALUES (1), (2)", "103": "SELECT 1 WHERE 0"},
        "b": {
            "101": "VALUES ('a', 1), ('b', '1'), ('z', NULL)",
            "102": "VALUES (2.0), (1), (1)",
            "103": "SELECT 2, 3 WHERE 0",
        },
        "c": {"101": "SELECT name, n FROM t", "102": "SELECT 5", "103": None},
    }
    for name, file in files.items():
        owner.upload(file, system=name, track="system" if name == "c" else "single-call")
    secret = owner.upload({"103": "SELECT 7 -- secret"}, system="private", private="true")
    chunk_worker.drain()
    return owner.status(secret)["evaluation"]["id"]


def test_items_by_solve_rate(private_evaluation, api, read):
    listed = api("/benchmarks/shop/items")["items"]
    assert [
        (item["id"], item["solved"], item["systems"], item["unsolved"], item["agreed"]) for item in listed
    ] == [
        ("103", 0, 3, True, False),
        ("104", 0, 3, True, False),
        ("102", 1, 3, False, True),
        ("101", 2, 3, False, False),
    ]
    assert "2 of 3 agree on one other answer" in read("/benchmarks/shop/items", show="agreed").text(
        "#items-table"
    )
    unsolved = read("/benchmarks/shop/items", show="unsolved").texts("#items-table .flag")
    assert unsolved == ["No system solves it.", "Gold fails, so no answer can be correct."]
    assert [row[0] for row in read("/benchmarks/shop/items", q="102").rows("#items-table")] == ["102"]


def test_an_item_shows_gold_every_answer_and_the_rows_that_differ(private_evaluation, api, read):
    reply = api("/benchmarks/shop/items/0")
    assert reply["gold_excerpts"][0]["rows"] == [["'a'", "1"], ["'b'", "1"], ["'c'", "2"]]
    answers = {answer["entry"]["system"]: answer for answer in reply["answers"]}
    assert {name: answer["verdict"] for name, answer in answers.items()} == {
        "a": "correct",
        "b": "wrong",
        "c": "correct",
    }
    assert [(excerpt["title"], excerpt["rows"]) for excerpt in answers["b"]["excerpts"]] == [
        ("Only in the answer", [["'b'", "'1'"], ["'z'", "NULL"]]),
        ("Only in gold", [["'b'", "1"], ["'c'", "2"]]),
    ]
    page = read("/benchmarks/shop/items/0")
    for text in (
        "Question 101?",
        "Evidence: A hint",
        "Solved by 2 of the 3",
        "Only in the answer: 2 rows column1 column2 'b' '1' 'z' NULL",
    ):
        assert text in page.text()
    assert "no such table: absent" in read("/benchmarks/shop/items/3").text("#gold")


@pytest.mark.parametrize(
    ("values", "tags"),
    [
        ([1, 1, 2, 2, 3], ["one of 2 equally common wrong answers"] * 4),
        ([1, 1, 1, 2, 2], ["the commonest wrong answer"] * 3),
        ([1, 1, 5, 5, 3], ["the commonest wrong answer"] * 2),
        ([1, 2, 3], []),
    ],
    ids=["a tie", "no tie", "as many are correct", "none agree"],
)
def test_a_wrong_answer_is_called_the_commonest_only_if_no_other_ties_with_it(
    add_revision, owner, chunk_worker, read, values, tags
):
    add_revision([question(101, "SELECT 0"), question(102, "SELECT 5")])
    for number, value in enumerate(values):
        owner.upload({"101": "SELECT 0", "102": f"SELECT {value} AS c{number}"}, system=f"s{number}")
    chunk_worker.drain()
    assert read("/benchmarks/shop/items/1").texts(".commonest") == tags
    list_names_one_answer = "agree on one other answer" in read("/benchmarks/shop/items").text()
    assert list_names_one_answer == (values.count(1) == 3)


def test_a_private_answer_is_shown_only_to_its_owner(private_evaluation, owner, outsider, client):
    path = "/benchmarks/shop/items/2"
    assert "secret" not in client.get(path).text
    assert outsider.browser.get(path, {"evaluation": private_evaluation}).status_code == 404
    assert outsider.api.get(f"/api/v1{path}", {"evaluation": private_evaluation}).status_code == 404
    assert "-- secret" in owner.browser.get(path, {"evaluation": private_evaluation}).text
    assert client.get("/benchmarks/shop/items/9").status_code == 404


def test_answers_follow_their_item_across_revisions(private_evaluation, add_revision, chunk_worker, api):
    add_revision([ITEMS[1], ITEMS[0] | {"question": "Reworded?"}], revision="v2", released="2026-02-01")
    chunk_worker.drain()
    moved, reworded = (api(f"/benchmarks/shop/items/{position}")["answers"] for position in (0, 1))
    assert {answer["entry"]["system"]: (answer["answer"], answer["saw_this_prompt"]) for answer in moved}[
        "c"
    ] == (
        "SELECT 5",
        True,
    )
    assert [answer["saw_this_prompt"] for answer in reworded] == [False] * 3
