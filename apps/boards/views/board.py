from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.benchmarks.queries import find_benchmark
from apps.boards.charts import MOST_BARS, score_chart
from apps.boards.queries import find_board
from apps.boards.standing import Standing
from apps.boards.times import parse_instant


def board(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark, asked = find_benchmark(slug), request.GET.get
    shown = find_board(
        benchmark, asked("revision"), asked("track"), asked("protocol"), parse_instant(asked("at"))
    )
    revisions, setting, unranked = list(benchmark.revisions.all()), shown.setting, shown.ranking.unranked
    context = {
        "benchmark": benchmark,
        "board": shown,
        "revisions": revisions,
        "newest": revisions[-1],
        "tracks": benchmark.tracks.all(),
        "heading": setting.heading(setting.primary_metric),
        "secondary": {
            name: text for name, text in setting.headings.items() if name != setting.primary_metric
        },
        "unranked": [row for row in unranked if row.standing is not Standing.UNKNOWN_REVISION],
        "on_unknown_data": [row for row in unranked if row.standing is Standing.UNKNOWN_REVISION],
        "chart": score_chart(shown),
        "most_bars": MOST_BARS,
    }
    return render(
        request, "boards/_results.html" if "HX-Request" in request.headers else "boards/board.html", context
    )
