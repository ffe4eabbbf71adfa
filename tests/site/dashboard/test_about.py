"""A benchmark's About page, its sample file and its downloads."""

import io
import json
import shlex
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.benchmarks.models import Benchmark
from apps.web.markdown import render_markdown
from paribus.benchmark.manifest import read_manifest
from paribus.errors import Refusal
from paribus.loading.revision import load_revision
from tests.support.benchmarks import items_with_gold, numbered, write_plain
from tests.support.site.crawling import body_of
from tests.support.site.documents import Document

ABOUT = "/benchmarks/shop/about"
FRONT_PAGE = "/benchmarks/shop/desk/front-page"
SAMPLE = "/api/v1/benchmarks/shop/sample.jsonl"
FRONT = {"description": "Say it.", "about": "README.md", "citation": "@misc{a,\n  b}", "licence": "CC0-1.0"}
FRONT["links"] = {"Paper": "https://example.org/paper"}


@pytest.fixture
def manifest(tmp_path):
    path = write_plain(
        tmp_path, "text", items_with_gold("secret-one", "secret-two"), revision="it's 1", **FRONT
    )
    (tmp_path / "README.md").write_text("# The task\r\n\r\nSay **it**.\r\n")
    return path


def test_the_page_has_what_the_manifest_says(manifest, add_manifest, read):
    add_manifest(manifest)
    page = read(ABOUT)
    assert (page.text("#about h2"), page.text("#about strong")) == ("The task", "it")
    assert page.soup.select_one("#citation").text == FRONT["citation"]
    assert (page.link("#links a"), page.text("#licence")) == ("https://example.org/paper", "Licence: CC0-1.0")
    assert "Ranked by Accuracy. The share of items" in page.text("#rules")
    command = shlex.split(page.text("#command"))
    assert command[command.index("--revision") + 1] == "it's 1"


def test_the_download_is_the_whole_benchmark_and_a_draft_takes_it(
    manifest, add_manifest, client, maintainer, tmp_path
):
    revision = add_manifest(manifest)
    content = b"".join(client.get("/api/v1/benchmarks/shop/revision.zip").streaming_content)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "copy")
    copy = load_revision(read_manifest(tmp_path / "copy/revision/benchmark.toml"))
    assert (copy.dataset.fingerprint, copy.manifest.about_text) == (
        revision.fingerprint,
        "# The task\n\nSay **it**.\n",
    )
    maintainer.fill(FRONT_PAGE, **maintainer.page(FRONT_PAGE).form_values() | {"about": "Edited."})
    draft = maintainer.fill("/desk", archive=SimpleUploadedFile("revision.zip", content))
    assert draft.text("#settings").startswith("The text of the About page would change from 'Edited.'")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><style>body{}</style>",
        "[a](javascript:alert(1)) <a href='JaVaScRiPt:alert(1)'>a</a> [b](data:text/html,x)",
        '<img src=x onerror=alert(1)> ![a](https://example.org/a.png) <iframe src="https://example.org"></iframe>',
        '<p style="position:fixed" class="leader" id="main" hx-post="/desk" onclick="x()">a</p></div></main>',
        "<form action='/accounts/logout/'><button>a</button></form> [a](/accounts/logout/) [b](docs/b.md)",
    ],
)
def test_markdown_keeps_only_text_and_plain_markup(text):
    html = render_markdown(text)
    for element in Document(html).soup.find_all():
        assert element.name in ("p", "a")
        assert element.attrs.keys() <= {"rel"}
    assert "</div>" not in html


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "example.org", "https://", "//example.org", "https://[a"]
)
def test_a_link_must_lead_to_a_web_page(add_plain, maintainer, url):
    with pytest.raises(Refusal, match="The link 'Paper' must be an http or https address"):
        add_plain("text", items_with_gold("a"), links={"Paper": url})
    add_plain("text", items_with_gold("a"))
    refused = maintainer.fill(FRONT_PAGE, title="Kept", links=f"Paper {url}")
    assert "must be an http or https address" in refused.field_errors()["links"]
    assert (refused.form_values()["title"], Benchmark.objects.get().title) == ("Kept", "shop")


def test_an_archive_cannot_name_a_text_outside_itself(tmp_path):
    (tmp_path / "private.md").write_text("Private.")
    path = write_plain(tmp_path / "archive", "text", items_with_gold("a"), about="../private.md")
    with pytest.raises(Refusal, match="outside the archive"):
        load_revision(read_manifest(path).updated(root=tmp_path / "archive"))


@pytest.mark.parametrize(
    ("kind", "items", "protocol"),
    [
        ("text", items_with_gold("secret", "secret too"), {}),
        ("text", [{"prompt": "One?", "gold": "secret"}, {"prompt": "Two?", "gold": "secret"}], {}),
        ("text", [item | {"id": "same"} for item in items_with_gold("secret", "secret too")], {}),
        ("text", items_with_gold("7001", "7002"), {"match": "number", "extract": "boxed", "runs": 3}),
        ("text", items_with_gold("7001", "7002"), {"match": "number", "extract": {"pattern": r"#### (\d+)"}}),
        ("text", items_with_gold("7001", "7002"), {"extract": {"pattern": r"RESULT=\[(\d+)\]\s*END"}}),
        (
            "choice",
            items_with_gold("x", "y", options=["x", "y"]),
            {"extract": {"pattern": r"answer is \((\w)\)"}},
        ),
        ("choice", items_with_gold("yes", "no"), {"options": ["yes", "no"]}),
        (
            "choice",
            items_with_gold("x", "y", options=["x", "y"]),
            {"extract": {"pattern": r"Answer: \(([A-D])\)"}},
        ),
        (
            "text",
            items_with_gold("7001", "7002"),
            {"extract": {"pattern": r"(?im)^(?:Answer|Final)\s*:? (-?\d{2,})$"}},
        ),
        ("choice", items_with_gold(["x"], ["y"], options=["x", "y"]), {"multiple": True}),
        (
            "fields",
            items_with_gold({"a": "secret", "b": 7001}, {"a": "x", "b": 1}),
            {"fields": {"a": "exact", "b": "number"}},
        ),
    ],
)
def test_the_sample_is_accepted_and_holds_no_gold(
    add_plain, client, owner, settle, board, kind, items, protocol
):
    add_plain(kind, items, protocol=protocol, gold="hidden", submissions_per_day=5)
    sample = client.get(SAMPLE).content
    assert b"secret" not in sample
    assert b"7001" not in sample
    accepted = owner.post(sample).json()
    assert accepted.get("warnings") == [], accepted
    settle()
    [row] = board()["ranked"]
    assert row["verdicts"]["correct"] + row["verdicts"]["wrong"] == 2
    assert owner.page("/benchmarks/shop/upload").soup.select_one("#sample").text in sample.decode()
    assert client.get("/api/v1/benchmarks/shop/revision.zip").status_code == 403


def test_the_sample_is_of_the_revision_that_is_asked_for(shop, add_revision, client, owner):
    add_revision(numbered(3), revision="v2", released="2026-02-01")
    older = body_of(client.get(SAMPLE, {"revision": "v1"}))
    assert [json.loads(line)["id"] for line in older.splitlines()] == [
        str(item["question_id"]) for item in shop
    ]
    assert len(client.get(SAMPLE).content.splitlines()) == 3
    owner.upload(older)
