"""Publishing a revision through the browser, and what its dry run lists there and in `add-revision`."""

import io
import zipfile

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.benchmarks.models import Benchmark, Revision
from apps.cli import add_revision as add_revision_command
from apps.desk.drafts.archives import unpack_archive
from apps.desk.models import Draft
from tests.support.benchmarks import SHOP, answers, question, write_benchmark, write_plain

V2 = {"revision": "v2", "released": "2026-02-01"}


@pytest.fixture
def archive(tmp_path_factory):
    """Return a function that packs a benchmark as an upload, leaving out files with the suffix `without`."""

    def make(items, /, *, without="nothing", extra=(), **keys):
        folder = write_benchmark(tmp_path_factory.mktemp("draft"), items, **keys).parent
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as packed:
            for path in folder.rglob("*.*"):
                if path.suffix != without:
                    packed.write(path, f"my benchmark/{path.relative_to(folder)}")
            for name, text in extra:
                packed.writestr(name, text)
        return SimpleUploadedFile("a.zip", data.getvalue())

    return make


def test_a_dry_run_then_a_check_then_the_revision(shop, owner, maintainer, archive, settle, board):
    owner.upload(answers(shop, 10))
    settle()
    items = [
        shop[0] | {"SQL": "SELECT name FROM t ORDER BY n LIMIT 1"},
        shop[1] | {"SQL": "SELECT absent"},
        *shop[3:],
    ]
    page = maintainer.fill("/desk", archive=archive(items, without=".sqlite", **V2))
    assert (page.texts("#counts b"), page.texts("#regraded li")) == (
        ["0", "1", "0", "2", "7"],
        ["S owner in single-call"],
    )
    assert "taken from v1" in page.text()
    assert "has not ended" in maintainer.fill(page.path).text()

    settle()
    assert [summary.split(",")[0] for summary in maintainer.page(page.path).texts("#findings summary")] == [
        "Gold fails",
        "Gold has a tie under a LIMIT",
    ]
    assert Revision.objects.count() == 1
    for _ in range(2):
        assert "v2 is published" in maintainer.fill(page.path).text()
    settle()
    assert [(row["standing"], row["correct"], row["n"]) for row in board()["ranked"]] == [("regraded", 7, 9)]


def test_a_changed_database_costs_every_rank(shop, owner, maintainer, archive, settle):
    owner.upload(answers(shop, 10))
    settle()
    databases = {"shop": SHOP + "INSERT INTO t VALUES ('d', 3);"}
    page = maintainer.fill(
        "/desk", archive=archive([*shop, question(7, "SELECT 7")], databases=databases, **V2)
    )
    assert (page.texts("#counts b"), page.texts("#unranked li")) == (
        ["1", "0", "10", "0", "0"],
        ["S owner saw 0 of 11"],
    )
    assert "Databases changed" in page.text("#notes")


def test_a_downloaded_revision_is_known_when_it_comes_back(shop, maintainer):
    download = b"".join(maintainer.browser.get("/benchmarks/shop/desk/revision.zip").streaming_content)
    assert (
        "on the site already"
        in maintainer.fill("/desk", archive=SimpleUploadedFile("a.zip", download)).text()
    )


def test_what_an_archive_is_refused_for(shop, maintainer, archive, tmp_path):
    outside = str(write_benchmark(tmp_path, shop[1:]).with_name("items.json"))
    cases = [
        (SimpleUploadedFile("a.zip", b"text"), "not a ZIP archive"),
        (archive(shop, without=".toml"), "holds no benchmark.toml"),
        (archive(shop, extra=[("other/benchmark.toml", "")]), "Enter one of 'my benchmark/benchmark.toml'"),
        (
            archive(shop[1:]),
            "my benchmark/benchmark.toml: the revision 'v1' is on the site with other content",
        ),
        (archive(shop, without=".json", **V2), " my benchmark/items.json: cannot be read"),
        (archive(shop, **V2, items=outside), "items names a path outside the archive"),
    ]
    for file, cause in cases:
        page = maintainer.fill("/desk", archive=file)
        assert page.status == 400
        assert cause in page.text()
    assert not Draft.objects.exists()


def test_a_benchmarks_own_maintainer_publishes_only_there(shop, outsider, archive):
    assert outsider.fill("/desk", archive=archive(shop[1:], **V2)).status == 403
    Benchmark.objects.get().maintainers.add(outsider.user)
    assert (
        "maintainer of the whole site"
        in outsider.fill("/desk", archive=archive(shop, benchmark="new")).text()
    )
    assert "Check v2 before you publish it" in outsider.fill("/desk", archive=archive(shop[1:], **V2)).text()


def test_a_manifest_changes_only_the_settings_that_it_names(shop, maintainer, archive, settle):
    maintainer.fill("/benchmarks/shop/desk/policies", quota=5, attempts=2)
    page = maintainer.fill(
        "/desk", archive=archive(shop[1:], **V2, attempts_per_system=3, revalidation_minutes=60)
    )
    assert page.texts("#settings p") == [
        "The number of attempts for each system would change from 2 to 3.",
        "The revalidation interval would change from none to 60 minutes.",
    ]
    settle()
    maintainer.fill(page.path)
    assert Benchmark.objects.values_list("submissions_per_day", "attempts_per_system").get() == (5, 3)


def move_on_the_desk(maintainer):
    maintainer.fill("/benchmarks/shop/desk/protocol", settings="time_limit = 5", reason="Quicker.")


def test_a_dry_run_with_the_same_settings_and_protocol_says_so(shop, maintainer, archive):
    page = maintainer.fill("/desk", archive=archive(shop[1:], **V2))
    assert page.text("#settings").endswith("would stay as they are.")


def test_a_dry_run_names_the_protocol_settings_that_differ(shop, maintainer, archive):
    page = maintainer.fill("/desk", archive=archive(shop[1:], **V2, protocol={"memory_mb": 1024}))
    [sentence] = page.texts("#settings p")
    assert sentence.startswith("The protocol differs from the one that v1 has now: memory_mb from")
    assert "1024" in sentence


@pytest.mark.parametrize(("has_switched", "wording"), [(False, "v1 is moving to"), (True, "v1 has now")])
def test_a_dry_run_shows_that_the_manifest_would_undo_a_move(
    shop, maintainer, archive, settle, monkeypatch, tmp_path, has_switched, wording
):
    move_on_the_desk(maintainer)
    if has_switched:
        settle()
    [sentence] = maintainer.fill("/desk", archive=archive(shop[1:], **V2)).texts("#settings p")
    assert wording in sentence
    assert ": time_limit from 5 to" in sentence

    # The test's database is set up already.
    monkeypatch.setattr(add_revision_command, "migrate", lambda: None)
    manifest = write_benchmark(tmp_path, shop[1:], **V2)
    result = CliRunner().invoke(add_revision_command.command, [str(manifest), "--dry-run"])
    assert sentence in result.output
    assert Revision.objects.count() == 1


def test_a_dry_run_lists_the_items_whose_tags_changed(add_revision, maintainer, archive):
    items = [question(number, f"SELECT {number}", difficulty="simple") for number in (1, 2)]
    add_revision(items)
    items[1]["difficulty"] = "hard"
    page = maintainer.fill("/desk", archive=archive(items, **V2))
    assert "Items with other tags or in another group: 1 ('2')." in page.texts("#notes li")


def test_an_outdated_dry_run_is_shown_again_before_it_overwrites_a_setting(shop, maintainer, archive, settle):
    policies = "/benchmarks/shop/desk/policies"
    maintainer.fill(policies, quota=5)
    path = maintainer.fill("/desk", archive=archive(shop[1:], **V2, submissions_per_day=5)).path
    settle()
    opened = maintainer.page(path).form_values()
    maintainer.fill(policies, quota=9)

    refused = maintainer.fill(path, **opened)
    assert "changed since you opened this page" in refused.text("[role=alert]")
    assert refused.texts("#settings p") == ["The daily quota would change from 9 to 5."]
    assert Revision.objects.count() == 1
    assert Benchmark.objects.get().submissions_per_day == 9

    assert maintainer.fill(path, **refused.form_values()).text("h1") == "v2 is published"
    assert Benchmark.objects.get().submissions_per_day == 5


def test_a_dry_run_is_outdated_by_a_move_of_the_previous_revision(shop, maintainer, archive, settle):
    path = maintainer.fill("/desk", archive=archive(shop[1:], **V2)).path
    settle()
    opened = maintainer.page(path).form_values()
    move_on_the_desk(maintainer)
    assert ": time_limit from 5 to" in maintainer.fill(path, **opened).text("#settings")
    assert Revision.objects.count() == 1


def test_a_new_benchmark_is_published_from_its_dry_run(maintainer, archive, settle):
    path = maintainer.fill("/desk", archive=archive([question(1, "SELECT 1")])).path
    settle()
    assert maintainer.fill(path, **maintainer.page(path).form_values()).text("h1") == "v1 is published"


def test_a_draft_that_can_no_longer_be_published_says_so_on_its_page(shop, maintainer, archive, settle):
    first, second = (maintainer.fill("/desk", archive=archive(shop[cut:], **V2)).path for cut in (1, 2))
    settle()
    maintainer.fill(first)
    refused = maintainer.fill(second)
    assert (refused.status, refused.text("h1")) == (400, "Check v2 before you publish it")
    assert "on the site with other content" in refused.text("[role=alert]")
    assert "is not published" not in maintainer.page("/benchmarks/shop/desk").text()


def test_a_draft_can_be_discarded(shop, maintainer, archive, settle):
    path = maintainer.fill("/desk", archive=archive(shop[1:], **V2)).path
    assert "is not published" in maintainer.page("/benchmarks/shop/desk").text()
    assert "was discarded" in maintainer.fill(path, discard="").text("h1")
    settle()
    assert (maintainer.fill(path).status, Revision.objects.count()) == (400, 1)
    desk = maintainer.page("/benchmarks/shop/desk").text()
    assert "Discarded a draft of v2." in desk
    assert "is not published" not in desk


def test_names_in_utf8_are_read_though_the_archive_does_not_flag_them(tmp_path):
    data = io.BytesIO()
    placeholder = "x" * len("문항".encode())
    with zipfile.ZipFile(data, "w") as packed:
        packed.writestr(f"{placeholder}.csv", "id")
    unpack_archive(io.BytesIO(data.getvalue().replace(placeholder.encode(), "문항".encode())), tmp_path)
    assert (tmp_path / "문항.csv").read_text() == "id"


@pytest.mark.parametrize(("repeats", "last_line"), [(5, "  item 5: "), (40, "  and 35 more")])
def test_the_command_counts_repeated_items_and_lists_a_few(repeats, last_line, tmp_path, monkeypatch):
    monkeypatch.setattr(add_revision_command, "migrate", lambda: None)
    items = [{"id": number, "prompt": "The same?", "gold": "Yes"} for number in range(repeats + 1)]
    manifest = write_plain(tmp_path, "text", items)
    printed = CliRunner().invoke(add_revision_command.command, [str(manifest), "--dry-run"]).output
    assert f"count more than once: {repeats} items" in printed
    assert printed.count("It asks the same question") == 5
    assert [line for line in printed.splitlines() if line.startswith("  ")][-1].startswith(last_line)


def test_each_finding_turns_its_own_pages_and_stays_open(shop, maintainer, archive, settle):
    items = [question(number, "SELECT absent") | {"question": "The same?"} for number in range(53)]
    path = maintainer.fill("/desk", archive=archive(items, **V2)).path
    settle()
    first = maintainer.page(path)
    assert first.soup.select("#findings details[open]") == []
    second = maintainer.page(path + first.link("#finding-error a[rel=next]").partition("#")[0])
    assert second.texts("#finding-error[open] > p > b") == ["Item 50.", "Item 51.", "Item 52."]
    assert second.text("#finding-error summary").endswith("53 items")
    assert len(second.texts("#finding-repeated:not([open]) > p > b")) == 50
