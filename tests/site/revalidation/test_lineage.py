"""Tests of invalidating and restoring, in fixed cases and against a simple model of the rules."""

import random
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from apps.benchmarks.models import GoldRun, Revision
from apps.benchmarks.validity import invalidation_of, only_valid
from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.entries import BoardContext
from apps.boards.rules.standing import is_stale
from apps.revalidation.lineage import invalidate, restore
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.evaluating.results import results_of
from apps.submissions.models import Evaluation
from paribus import Refusal
from tests.support.benchmarks import answers, numbered


def all_nodes():
    return [node for model in (Revision, GoldRun, Evaluation) for node in model.objects.order_by("id")]


@pytest.mark.extended
def test_any_history_keeps_to_the_rules(add_revision, owner, settle):
    items = numbered(1)
    revisions = [
        add_revision(items),
        add_revision([items[0] | {"SQL": "SELECT 0"}], revision="v2", released="2026-02-01"),
    ]
    first = owner.upload(answers(items, 1), system="a")
    owner.upload(answers(items, 0), system="b", revision="v2")
    settle()
    outcomes_seen = set()

    class Lineage(RuleBasedStateMachine):
        """The model: each node's parent, and the set of invalid nodes."""

        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            self.parent = {}
            self.invalid = set()
            self.history = []
            self.add_new_nodes()

        def teardown(self):
            for moment, shown in self.history:
                assert self.ranked_evaluations(moment) == shown
            transaction.savepoint_rollback(self.savepoint)

        def add_new_nodes(self):
            for node in all_nodes():
                parent = getattr(node, "gold_run", None) or getattr(node, "revision", None)
                if node not in self.parent:
                    assert not self.invalid & {*self.chain(parent)}, "something new used an invalid node"
                    self.parent[node] = parent

        def chain(self, node):
            return [node, *self.chain(self.parent[node])] if node else []

        def ranked_evaluations(self, moment=None):
            rows = [
                (revision, row)
                for revision in revisions
                for row in Snapshot(revision, revision.protocol, moment).rows
            ]
            assert all(
                (row.standing == "blocked") == (not row.entry.scored) == (not row.rank) for _, row in rows
            )
            return {
                (revision.pk, row.entry.submission): row.entry.scored.evaluation
                for revision, row in rows
                if row.rank
            }

        @rule(seed=st.integers())
        def step(self, seed):
            """Take a random action. With a rule for each, Hypothesis would leave some out of a run."""
            generator = random.Random(f"{seed} {len(self.history)}")
            actions = [self.invalidate, self.restore, self.restore, self.restore, self.revalidate]
            generator.choice(actions)(generator)

        def invalidate(self, generator):
            node = generator.choice(list(self.parent))
            assert invalidate(None, node, "Why.") == (node not in self.invalid)
            self.invalid |= {other for other in self.parent if node in self.chain(other)}

        def restore(self, generator):
            node = generator.choice(
                [other for other in self.parent if other in self.invalid] or list(self.parent)
            )
            if self.invalid & {*self.chain(node)[1:]}:
                outcomes_seen.add("refused")
                with pytest.raises(Refusal, match="which is invalid"):
                    restore(None, node, "Why.")
            else:
                outcomes_seen.add("restored" if restore(None, node, "Why.") else "valid")
                self.invalid.discard(node)

        def revalidate(self, generator):
            revision = generator.choice(revisions)
            submission = generator.choice([None, first])
            scope = Scope(revision.label, submission=submission)
            if revision in self.invalid:
                with pytest.raises(Refusal, match="is invalid"):
                    revalidate(None, revision.benchmark, scope, "Why.")
            else:
                outcomes_seen.add("rescored")
                revalidate(None, revision.benchmark, scope, "Why.")
                settle()
                self.add_new_nodes()

        @invariant()
        def site_matches_model(self):
            valid_nodes = {
                node for model in (Revision, GoldRun, Evaluation) for node in only_valid(model.objects.all())
            }
            assert valid_nodes == self.parent.keys() - self.invalid
            newest = {
                (node.revision_id, node.submission_id): node.pk
                for node in self.parent
                if node in valid_nodes and isinstance(node, Evaluation)
            }
            assert self.ranked_evaluations() == newest
            self.history.append((timezone.now(), newest))

    run_state_machine_as_test(
        Lineage, settings=settings(max_examples=6, stateful_step_count=25, phases=[Phase.generate])
    )
    assert outcomes_seen >= {"refused", "restored", "rescored"}


def test_a_revision_invalidates_all_that_used_it_and_is_restored_alone(
    shop, owner, maintainer, settle, board, read
):
    number = owner.upload(answers(shop, 7))
    settle()
    revision, run, evaluation = all_nodes()
    cited_at = timezone.now().isoformat()
    path = f"/revisions/{revision.pk}"
    preview = maintainer.page(f"{path}/invalidate")
    assert preview.texts("#impact b") == ["1", "1", "0", "1"]
    assert preview.texts("#lineage .tag") == ["Would be invalid"] * 3
    assert len(maintainer.page("/benchmarks/shop/desk/lineage").texts("#lineage a[href$=invalidate]")) == 3
    assert maintainer.fill(f"{path}/invalidate", reason=" ").status == 400

    assert maintainer.fill(f"{path}/invalidate", reason="Leaked.").texts("#lineage .tag") == ["Invalid"] * 3
    assert "Invalidated with revision v1: Leaked." in board()["unranked"][0]["reason"]
    assert "takes no uploads" in owner.post(answers(shop, 8)).json()["detail"]
    assert board(at=cited_at)["ranked"][0]["score"] == 70
    assert "has since been invalidated" in read("/benchmarks/shop/board", at=cited_at).text()

    maintainer.fill(f"{path}/restore", reason="It had not.")
    assert [bool(invalidation_of(node)) for node in (revision, run, evaluation)] == [False, True, True]
    refused = maintainer.send(f"/evaluations/{evaluation.pk}/restore", reason="Too.")
    assert refused.status_code == 400
    assert f"gold run {run.pk}, which is invalid" in refused.json()["detail"]
    assert owner.upload(answers(shop, 7)) == number
    settle()
    assert board()["unranked"][0]["standing"] == "blocked"
    assert [row[2] for row in read("/benchmarks/shop/log").rows("#log")][:2] == [
        "Restored revision v1. It had not.",
        "Invalidated revision v1. Leaked.",
    ]


def test_an_older_evaluation_is_the_fallback_and_with_none_it_is_blocked(
    shop, owner, maintainer, settle, rescore, board, read
):
    number = owner.upload(answers(shop, 7))
    settle()
    rescore(number)
    older, newer = Evaluation.objects.order_by("id").values_list("id", flat=True)
    assert owner.send(f"/evaluations/{newer}/invalidate", reason="Mine.").status_code == 403
    assert maintainer.send(f"/evaluations/{newer}/invalidate").status_code == 400

    assert maintainer.send(f"/evaluations/{newer}/invalidate", reason="A bad host.").status_code == 200
    assert board()["ranked"][0]["evaluation"] == older
    assert owner.status(number)["evaluation"]["id"] == older
    page = read(f"/evaluations/{newer}").text("#outcome")
    assert "Invalidated: A bad host." in page
    assert "Ranked" not in page

    maintainer.send(f"/evaluations/{older}/invalidate", reason="That too.")
    assert [(row["standing"], row["score"]) for row in board()["unranked"]] == [("blocked", None)]
    assert owner.status(number)["evaluation"] is None
    assert "no valid evaluation" in read(f"/submissions/{number}").text("#outcome")
    assert maintainer.send(f"/evaluations/{older}/restore", reason="No.").json() == {
        "id": older,
        "valid": True,
        "changed": True,
    }
    assert board()["ranked"][0]["evaluation"] == older


def test_what_follows_an_invalid_gold_run_uses_no_cached_result(shop, owner, settle):
    owner.upload(answers(shop, 7))
    settle()
    waiting = owner.upload(answers(shop, 7), system="waiting")
    invalidate(None, GoldRun.objects.get(), "A bad disk.")
    settle()
    assert owner.status(waiting)["evaluation"]["correct"] == 7
    assert not results_of(Evaluation.objects.last().pk)[7].cost.cached


def test_the_default_board_skips_an_invalid_revision(shop, add_revision, board):
    invalidate(None, add_revision(shop[1:], revision="v2", released="2026-02-01"), "A mistake.")
    assert board()["revision"] == "v1"


@pytest.mark.parametrize(("minutes", "stale"), [(180, False), (200, True)])
def test_an_age_equal_to_the_interval_is_fresh(minutes, stale):
    now = timezone.now()
    board_context = BoardContext("v1", 10, "ex", metrics={}, interval=timedelta(minutes=180), now=now)
    assert is_stale(now - timedelta(minutes=minutes), board_context) is stale


def test_uploads_sent_while_a_revision_was_invalid_are_scored_when_it_is_restored(
    shop, add_revision, owner, settle, board
):
    later = add_revision(shop[1:], revision="v2", released="2026-02-01")
    settle()
    invalidate(None, later, "A mistake.")
    owner.upload(answers(shop, 7))
    restore(None, later, "It was not.")
    settle()
    assert [(row["standing"], row["correct"]) for row in board()["ranked"]] == [("regraded", 6)]
