"""The URLs of the pages about the whole site."""

from django.urls import path

from apps.home import views

urlpatterns = [
    path("", views.home, name="home"),
    path("how-ranking-works", views.how_ranking_works, name="how_ranking_works"),
]
