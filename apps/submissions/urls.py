from django.urls import path

from apps.submissions import views

urlpatterns = [
    path("benchmarks/<str:slug>/upload", views.upload, name="upload"),
]
