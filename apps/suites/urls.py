"""The URLs of a suite's page, and of the pages that add and edit one."""

from django.urls import path

from apps.suites import views

urlpatterns = [
    path("suites/<str:slug>", views.suite_page, name="suite"),
    path("desk/new-suite", views.new_suite, name="new_suite"),
    path("desk/suites/<str:slug>", views.edit_suite, name="edit_suite"),
]
