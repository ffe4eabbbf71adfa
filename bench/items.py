"""Does a benchmark of 10,000 items take time and memory in proportion?"""

import time
from functools import partial

from bench.measuring import (
    made_up_answers,
    made_up_benchmark,
    new_site,
    peak_mb,
    run_measured,
    seconds,
    until_idle,
)
from tests.support.benchmarks import write_json
from tests.support.processes import descendants

SIZES = (1000, 10_000)


def measure(count: int) -> dict[str, float]:
    found = {}
    with new_site(on_services=True) as site:
        manifest, items = made_up_benchmark(site.folder / "benchmark", count)
        file = write_json(site.folder / "predictions.json", made_up_answers(items, 0))
        found["paribus score, s"], found["paribus score, MB"] = run_measured(
            site, "score", manifest, file, "--json"
        )
        (site.home / "cache.sqlite").unlink()
        _, token = site.add_user("bench")
        found["add-revision, s"], found["add-revision, MB"] = run_measured(site, "add-revision", manifest)
        serving = site.serve()
        until_idle(site)
        began = time.time()
        site.upload(token, file=made_up_answers(items, 1))
        found["an upload, until scored, s"] = until_idle(site) - began
        found["the worker, MB"] = peak_mb(descendants(serving.pid, "-m worker")[0])
        for page in ("board", "items", "items/1"):
            found[f"{page}, s"] = min(
                seconds(partial(site.page, f"/benchmarks/shop/{page}")) for _ in range(5)
            )
    return found


if __name__ == "__main__":
    small, large = map(measure, SIZES)
    print(f"{'Items':28} {SIZES[0]:8} {SIZES[1]:8}")
    for name in small:
        print(f"{name:28} {small[name]:8.2f} {large[name]:8.2f} {large[name] / small[name]:6.1f}x")
