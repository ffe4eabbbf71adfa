"""Live tests of concurrency: many uploads at once, fairness between owners, and several worker hosts."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.benchmarks import (
    ENDLESS,
    answers,
    counting_to,
    half_limit_benchmark,
    numbered,
    question,
    write_benchmark,
)
from tests.support.processes import busy_processes, wait_for

ITEMS = numbered(30)


def add_users(site, count):
    """Add `count` users in one process, and return their tokens."""
    script = (
        "from apps.accounts.services import *\n"
        f"for n in range({count}): print(issue_token(add_user(f'owner-{{n}}', None)))"
    )
    return site.run("manage", "shell", "--no-imports", "-c", script).split()


def test_200_uploads_from_20_clients(any_site):
    any_site.run("add-revision", write_benchmark(any_site.folder / "v1", ITEMS))
    any_site.serve()

    def client(token):
        return [any_site.upload(token, system=f"s{right}", file=answers(ITEMS, right)) for right in range(10)]

    with ThreadPoolExecutor(20) as clients:
        uploads = list(clients.map(client, add_users(any_site, 20)))
    unscored = "SELECT count(*) FROM submissions_evaluation WHERE scored_at IS NULL"
    wait_for(lambda: any_site.query(unscored) == [(0,)], "every upload to be scored", 300)
    ranked = any_site.get("/benchmarks/shop/board")["ranked"]
    expected = {number: right for client_uploads in uploads for right, number in enumerate(client_uploads)}
    assert {row["submission"]: row["correct"] for row in ranked} == expected
    assert any_site.query("SELECT count(*) FROM submissions_evaluation") == [(len(expected),)] == [(200,)]


def test_a_quota_of_5_admits_5_of_20_and_one_file_sent_20_times_is_one(any_site):
    any_site.run("add-revision", write_benchmark(any_site.folder / "v1", ITEMS, submissions_per_day=5))
    any_site.serve("--no-worker")
    first, second = add_users(any_site, 2)

    def post(token, right):
        fields = {"system": "S", "revision": "v1", "track": "system", "file": answers(ITEMS, right)}
        return any_site.post_upload(token, "shop", **fields)

    with ThreadPoolExecutor(20) as clients:
        assert Counter(status for status, _ in clients.map(post, [first] * 20, range(20))) == {
            202: 5,
            429: 15,
        }
        assert len({reply["id"] for _, reply in clients.map(post, [second] * 20, [25] * 20)}) == 1
    assert any_site.query("SELECT count(*) FROM submissions_evaluation") == [(6,)]


def test_an_upload_behind_30_of_another_owner_is_among_the_next_three(any_site):
    items = [question(101 + position, "SELECT 1") for position in range(60)]
    any_site.run("add-revision", write_benchmark(any_site.folder / "v1", items))
    any_site.serve("--no-worker")
    heavy_user, other_user = add_users(any_site, 2)

    def file(seed):
        return {str(position): counting_to(3e4 + 100 * seed + position) for position in range(60)}

    queued = [any_site.upload(heavy_user, file=file(seed)) for seed in range(33)]
    any_site.worker()
    any_site.wait_until_scored(queued[0])
    number = any_site.upload(other_user, file=file(40))
    done = "SELECT submission_id FROM submissions_evaluation WHERE scored_at IS NOT NULL ORDER BY scored_at"
    before = any_site.query(done)
    any_site.wait_until_scored(number)
    assert len(before) < 20, "the queue had all but emptied"
    assert any_site.query(done).index((number,)) < len(before) + 3


def test_one_owners_quiet_retries_do_not_hold_up_another_owner(site):
    site.run(
        "add-revision",
        write_benchmark(site.folder / "v1", numbered(50), protocol={"time_limit": 2.5, "quiet_retries": 6}),
    )
    site.serve()
    heavy_user, other_user = add_users(site, 2)
    # In two chunks, so that they run side by side and neither has the host to itself.
    site.upload(
        heavy_user, file={str(position): f"{ENDLESS} -- {position}" for position in (0, 1, 2, 25, 26, 27)}
    )

    def retries_left():
        return site.query("SELECT count(*) FROM jobs_chunk WHERE alone")[0][0]

    assert wait_for(retries_left, "the quiet retries") >= 4
    number = site.upload(
        other_user, file={str(position): f"SELECT {position} + 101" for position in range(20)}
    )
    before = retries_left()
    assert site.wait_until_scored(number)["evaluation"]["correct"] == 20
    assert before - retries_left() <= 2 < before


def test_two_hosts_share_one_evaluation(on_services):
    site = on_services
    site.run(
        "add-revision",
        write_benchmark(
            site.folder / "v1", [question(101 + position, "SELECT 1") for position in range(100)]
        ),
    )
    site.serve("--no-worker")
    site.worker("first-host", PARIBUS_SLOTS="1")
    site.worker("second-host", PARIBUS_SLOTS="2")
    wait_for(lambda: len(site.query("SELECT name FROM jobs_worker")) == 2, "both workers")
    number = site.upload(
        add_users(site, 1)[0], file={str(position): counting_to(4e5 + position) for position in range(100)}
    )
    assert site.wait_until_scored(number)["evaluation"]["correct"] == 100
    (first,), (second,) = site.query("SELECT items FROM submissions_hostshare")
    assert first + second == 100
    assert all(
        len(list((site.folder / host / "databases").glob("?" * 64))) == 1
        for host in ("first-host", "second-host")
    )


def test_a_query_that_needs_half_its_limit_stays_correct_beside_eight_busy_processes(site, tmp_path):
    manifest, file = half_limit_benchmark(tmp_path / "v1")
    site.run("add-revision", manifest)
    site.serve()
    (token,) = add_users(site, 1)
    with busy_processes(8):
        assert site.wait_until_scored(site.upload(token, file=file))["evaluation"]["correct"] == 2
    assert not any(result.cost.cached for *_, result in site.results())
