"""Hidden gold does not leak. The main tests crawl every route, and every link on its pages, for traces."""

import json
import re
from urllib.parse import urljoin, urlsplit

import pytest
from django.test import Client

from apps.benchmarks.models import Benchmark, StoredItem
from apps.defects.services import report, review
from apps.desk.settings.services import change_settings
from apps.desk.trials import begin_trial
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.models import Evaluation
from tests.support.benchmarks import question
from tests.support.site.crawling import all_paths, body_of
from tests.support.site.documents import Document

ITEMS = [
    question(101, "SELECT 'in_' || 'result' AS in_gold", difficulty="in_slice"),
    question(102, "SELECT 2"),
    question(103, "SELECT * FROM gold_fails_here"),
]
# Each thing that could give gold away, with a pattern that finds it in a response.
LEAK_PATTERNS = {
    "gold": "in_gold",
    "gold's result": "in_result",
    "gold's error": "gold_fails_here",
    "an answer, or its error": "answer_fails_here",
    "a slice": "in_slice",
    "a defect": "in_defect",
    "an item's verdict": r'"verdict"|class="tag (correct|wrong|error)"|Gold fails on|"solved": [1-9]',
    "a comparison": r'"gained"|Gained by|"p_against_leader": \d',
}


@pytest.fixture
def crawl(add_revision, owner, settle):
    """Fill a site that hides its gold, and return a function that lists the leaks that a client finds."""
    manifest_keys = {"gold": "hidden", "submissions_per_day": 9}
    add_revision([ITEMS[0] | {"SQL": "SELECT 0 AS in_gold"}, *ITEMS[1:]], **manifest_keys)
    revision = add_revision(ITEMS, revision="v2", released="2026-02-01", **manifest_keys)
    submission_ids = [
        owner.upload({"101": "SELECT 1", "102": sql, "103": ""}, system=name)
        for name, sql in (("a", "SELECT 2"), ("b", "SELECT answer_fails_here"))
    ]
    settle()
    defect = review(None, report(None, revision, title="in_defect", names=["101"]), confirmation="confirmed")
    trial = begin_trial(None, defect, revision, "101", "SELECT 1 AS in_gold")
    revalidation = revalidate(None, revision.benchmark, Scope(submission=submission_ids[1]), "Why.")
    settle()
    ids = {
        *submission_ids,
        defect.pk,
        trial.pk,
        revalidation.pk,
        Evaluation.objects.filter(submission=submission_ids[1]).first().pk,
    }
    patterns = LEAK_PATTERNS | {
        "a gold hash": "|".join(item.gold_hash[:12] for item in StoredItem.objects.all())
    }

    def run(client):
        paths = [*all_paths(sorted(ids), submission_ids[0])]
        paths += [
            f"{prefix}/benchmarks/shop/{page}"
            for prefix in ("", "/api/v1")
            for page in ("items/2", "board?slice=x:y", "items?show=unsolved")
        ]
        leaks = set()
        seen_link_shapes = set()
        for path in paths:
            response = client.get(path)
            assert response.status_code < 500, path
            body = body_of(response).decode(errors="replace") if path != "/api/v1/openapi.json" else ""
            leaks |= {name for name, pattern in patterns.items() if re.search(pattern, body)}
            if "html" not in response["Content-Type"]:
                continue
            # Follow one link for each combination of a route and the names of its query parameters.
            for link in Document(body).soup.select("main a[href]"):
                target = urlsplit(urljoin(path, link["href"]))
                shape = (re.sub(r"\d+", "N", target.path), frozenset(re.findall(r"(\w+)=", target.query)))
                if not target.netloc and target.query and shape not in seen_link_shapes:
                    seen_link_shapes.add(shape)
                    paths.append(f"{target.path}?{target.query}")
        return leaks

    return run


@pytest.mark.extended
def test_neither_an_outsider_nor_the_submitter_finds_anything(crawl, owner, outsider):
    for client in (outsider.browser, owner.browser, owner.api):
        assert crawl(client) == set()


@pytest.mark.extended
def test_the_same_crawl_finds_it_for_a_maintainer_and_where_gold_is_public(crawl, outsider):
    benchmark = Benchmark.objects.get()
    benchmark.maintainers.add(outsider.user)
    assert crawl(outsider.browser) == set(LEAK_PATTERNS)
    change_settings(None, benchmark, hidden_gold=False)
    assert crawl(Client()) == set(LEAK_PATTERNS)


def test_the_prompts_alone_are_enough_to_submit(add_revision, owner, settle, client):
    add_revision(ITEMS[:2], gold="hidden", submissions_per_day=2)
    lines = (
        body_of(client.get("/api/v1/benchmarks/shop/prompts.zip")).partition(b"SQLite format")[0].splitlines()
    )
    prompts = [json.loads(line) for line in lines]
    assert prompts[0] == {"id": "101", "question": "Question 101?", "evidence": "", "database": "shop"}
    submission_id = owner.upload([prompt | {"prediction": "SELECT 2"} for prompt in prompts])
    settle()
    assert owner.status(submission_id)["evaluation"]["correct"] == 1


def test_how_a_file_is_read_does_not_depend_on_hidden_gold(add_revision, owner):
    add_revision(ITEMS, gold="hidden", submissions_per_day=1)
    replies = [
        owner.post([{"id": 102, "sql": guess, "query": "SELECT 9"}]).json()["detail"]
        for guess in ("SELECT 2", "SELECT 3")
    ]
    assert replies[0] == replies[1]


def test_a_score_on_the_unchanged_items_would_give_away_the_rest(
    add_revision, owner, maintainer, settle, board
):
    manifest_keys = {"gold": "hidden", "submissions_per_day": 1}
    add_revision(ITEMS[:2], **manifest_keys)
    add_revision(
        [ITEMS[0] | {"question": "New?"}, ITEMS[1]], revision="v2", released="2026-02-01", **manifest_keys
    )
    submission_id = owner.upload({"101": "SELECT 0", "102": "SELECT 2"})
    settle()
    assert [(row["score"], row["correct"]) for row in board()["unranked"]] == [(None, None)]
    assert "1/1" not in owner.page(f"/submissions/{submission_id}").text()
    path = f"/api/v1/evaluations/{Evaluation.objects.get(revision__label='v2').pk}"
    assert (owner.api.get(path).status_code, maintainer.api.get(path).json()["entry"]["score"]) == (404, 100)
