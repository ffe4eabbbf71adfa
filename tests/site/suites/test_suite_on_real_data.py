"""Three language pairs of WMT22 form a suite whose scores are the means of the published BLEU."""

import csv
import shutil
from statistics import fmean

import pytest

from tests.support.needs import shared_data

pytestmark = pytest.mark.extended

PAIRS = ("de-en", "ru-en", "en-zh")
TRACKS = '\n[[tracks]]\nname = "constrained"\n\n[[tracks]]\nname = "unconstrained"\n'


def test_wmt22(tmp_path, add_manifest, make_suite, owner, settle, suite, read):
    folder = shared_data("wmt22")
    for pair in PAIRS:
        (tmp_path / pair).mkdir()
        shutil.copyfile(folder / pair / "items.jsonl", tmp_path / pair / "items.jsonl")
        manifest = tmp_path / pair / "benchmark.toml"
        manifest.write_text((folder / pair / "benchmark.toml").read_text() + TRACKS)
        add_manifest(manifest)
    make_suite(suite="wmt22", parts=[{"benchmark": f"wmt22-{pair}", "revision": "2022"} for pair in PAIRS])
    published = {}
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        slug = f"wmt22-{row['pair']}"
        track = "constrained" if row["constrained"] == "true" else "unconstrained"
        file = (folder / row["pair"] / "predictions" / f"{row['system']}.txt").read_bytes()
        owner.upload(file, slug=slug, system=row["system"], revision="2022", track=track)
        published.setdefault(row["system"], {})[slug] = float(row["bleu"])
    settle()

    constrained = suite("wmt22")
    unconstrained = suite("wmt22", revision="r1", track="unconstrained")
    assert [row["system"] for row in constrained["ranked"]] == ["JDExploreAcademy"]
    ranked_names = [row["system"] for row in unconstrained["ranked"]]
    assert ranked_names == ["Online-B", "Online-A", "Lan-Bridge", "Online-W"]
    for row in (*constrained["ranked"], *unconstrained["ranked"]):
        assert row["parts"] == pytest.approx(published[row["system"]], abs=0.0051)
        assert row["score"] == pytest.approx(fmean(published[row["system"]].values()), abs=0.0051)
        assert row["interval"][0] < row["score"] < row["interval"][1]
        assert not row["level_with_leader"]

    online_g = unconstrained["unranked"][0]
    assert (online_g["system"], online_g["score"]) == ("Online-G", None)
    assert online_g["parts"] == {"wmt22-de-en": 49.67, "wmt22-ru-en": 46.67, "wmt22-en-zh": None}
    assert online_g["reason"] == "Not ranked on wmt22-en-zh: It has no entry."
    assert "No entry" in " ".join(read("/suites/wmt22", track="unconstrained").rows("#unranked-table")[0])
