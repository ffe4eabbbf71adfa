"""The URLs of the pages that show benchmarks, boards, items, submissions and comparisons."""

from django.urls import path

from apps.boards.views import benchmarks, board, changes, comparison, items, submission, systems

urlpatterns = [
    path("benchmarks/<str:slug>/about", benchmarks.about, name="about"),
    path("benchmarks/<str:slug>", benchmarks.revisions, name="benchmark"),
    path("benchmarks/<str:slug>/board", board.board_page, name="board"),
    path("benchmarks/<str:slug>/overview", board.overview, name="overview"),
    path("benchmarks/<str:slug>/items", items.items, name="items"),
    path("benchmarks/<str:slug>/items/<int:position>", items.item, name="item"),
    path("benchmarks/<str:slug>/without-defects", board.board_without_defects, name="without_defects"),
    path("benchmarks/<str:slug>/diff", changes.diff, name="diff"),
    path("benchmarks/<str:slug>/log", changes.log, name="log"),
    path("benchmarks/<str:slug>/agreement", comparison.agreement, name="agreement"),
    path("side-by-side", comparison.two_benchmarks, name="side_by_side"),
    path("submissions", systems.my_submissions, name="mine"),
    path("systems/<int:number>/results", systems.system_page, name="system_results"),
    path("compare", comparison.compare_ticked, name="compare_ticked"),
    path("comparison", comparison.comparison, name="comparison"),
    path("submissions/<int:number>", submission.submission_page, name="submission"),
    path("evaluations/<int:number>", submission.evaluation_page, name="evaluation"),
]
