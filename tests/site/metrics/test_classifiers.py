"""A classifier's board and pages: MCC below zero, each class's figures, and the confusion matrix."""

from tests.support.benchmarks import items_with_gold

GOLD = ["calm"] * 3 + ["<rough>"] * 2
PROTOCOL = {"options": ["calm", "<rough>"], "metrics": ["mcc", "macro_recall"]}
ANSWERS = {"q0": "<rough>", "q1": "<rough>", "q2": "calm", "q3": "calm", "q4": "no idea"}


def test_the_evaluation_has_a_confusion_matrix_and_each_classs_figures(add_plain, owner, settle, read):
    add_plain("choice", items_with_gold(*GOLD), protocol=PROTOCOL)
    submission = owner.upload(ANSWERS)
    settle()
    page = read(f"/submissions/{submission}")
    assert page.texts("#confusion thead th") == ["Gold", "calm", "<rough>", "(no answer)"]
    assert page.rows("#confusion") == [["calm", "1", "2", "0"], ["<rough>", "1", "0", "1"]]
    assert page.rows("#classes")[0] == ["calm", "3", "50.00", "33.33", "40.00"]


def test_many_classes_list_their_commonest_confusions(add_plain, owner, settle, read):
    classes = [f"class {number}" for number in range(40)]
    add_plain("choice", items_with_gold(*classes), protocol={"options": classes, "metrics": ["macro_f1"]})
    submission = owner.upload({f"q{number}": name for number, name in enumerate(classes)} | {"q3": "class 5"})
    settle()
    assert read(f"/submissions/{submission}").rows("#confusion") == [["class 3", "class 5", "1"]]


def test_a_negative_correlation_is_ranked_claimed_and_drawn(add_plain, owner, settle, board, read):
    add_plain("choice", items_with_gold(*GOLD), protocol=PROTOCOL)
    owner.upload(ANSWERS)
    owner.upload(system="Claimed", claimed_score=-50)
    settle()
    assert (board()["ranked"][0]["score"], board()["unranked"][0]["would_place"]) == (-36.08, 2)
    # An interval reaches -100, so zero is in the middle, and the claim runs to the left of it.
    assert read("/benchmarks/shop/overview").bars("#overview-table")[1] == (25, 25)
    refusal = owner.post(system="Claimed", claimed_score=-50, metric="macro_recall").json()["detail"]
    assert refusal == "A claimed score is a percentage from 0 to 100, not -50."


def test_hidden_gold_hides_the_classes_from_all_but_maintainers(add_plain, owner, maintainer, settle):
    add_plain("choice", items_with_gold(*GOLD), protocol=PROTOCOL, gold="hidden", submissions_per_day=5)
    submission = owner.upload(ANSWERS)
    settle()
    evaluation = owner.status(submission)["evaluation"]["id"]
    for person, sees_classes in ((owner, False), (maintainer, True)):
        assert bool(person.page(f"/submissions/{submission}").texts("#confusion, #classes")) == sees_classes
        assert ("confusion" in person.api.get(f"/api/v1/evaluations/{evaluation}").text) == sees_classes
