"""`paribus submit` and a running site, on a harness's log and on a file large enough to be streamed."""

import hashlib
import json
from pathlib import Path

import paribus
from tests.harness_logs import questions
from tests.support.processes import run_paribus
from tests.support.quiz import IDS, LETTERS, write_quiz

LOGS = Path(questions.__file__).parent


def submit(site, token, manifest, file):
    [(slug, revision)] = site.query("SELECT slug, label FROM benchmarks_benchmark, benchmarks_revision")
    options = ["--benchmark", slug, "--revision", revision, "--track", "system", "--system", manifest.stem]
    return run_paribus("submit", file, *options, env={"PARIBUS_SITE": site.url, "PARIBUS_TOKEN": token})


def test_a_log_is_sent_condensed_and_scores_as_it_does_offline(site):
    manifest = LOGS / "benchmarks/choice.toml"
    log = LOGS / "logs/inspect-shuffled.eval"
    site.run("add-revision", manifest)
    _, token = site.add_user("owner")
    site.serve()
    process = submit(site, token, manifest, log)
    assert process.returncode == 0, process.stderr
    assert site.get("/submissions/1")["evaluation"]["metrics"] == paribus.score(manifest, log)["metrics"]
    sha256 = hashlib.sha256(log.read_bytes()).hexdigest()
    assert site.query("SELECT log_sha256 FROM submissions_submission") == [(sha256,)]


def test_long_outputs_are_stored_whole_and_a_file_past_the_limit_is_refused(site, tmp_path):
    manifest = write_quiz(tmp_path, protocol={"extract": ["boxed"]})
    reasoning = "Let me think about this once more. " * 10_000

    def write_runs(count):
        with (tmp_path / "p.jsonl").open("w") as file:
            for run in range(count):
                for item_id, letter in zip(IDS, LETTERS, strict=True):
                    output = f"{reasoning}\\boxed{{{letter if run % 2 else 'E'}}} {run}{reasoning}."
                    print(json.dumps({"id": item_id, "run": run, "output": output}), file=file)
        return tmp_path / "p.jsonl"

    site.run("add-revision", manifest)
    _, token = site.add_user("owner")
    site.serve(env={"PARIBUS_UPLOAD_MB": "101"})
    process = submit(site, token, manifest, write_runs(6))
    assert "accuracy 50.00" in process.stdout, process.stderr
    slug = site.query("SELECT slug FROM benchmarks_benchmark")[0][0]
    assert f"{reasoning}\\\\boxed{{B}} 3{reasoning}." in json.dumps(site.get(f"/benchmarks/{slug}/items/1"))

    again = site.upload(token, slug, file=tmp_path / "p.jsonl", system="benchmark", track="system")
    assert again == 1

    refused = submit(site, token, manifest, write_runs(26))
    assert refused.returncode == 2
    assert "limit of 101 MB" in refused.stderr
    assert "ask the site's maintainers" in refused.stderr
