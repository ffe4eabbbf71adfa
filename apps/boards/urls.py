from django.urls import path

from apps.boards.views import board, home, submission

urlpatterns = [
    path("", home.home, name="home"),
    path("benchmarks/<str:slug>/board", board.board, name="board"),
    path("submissions/<int:number>", submission.submission, name="submission"),
]
