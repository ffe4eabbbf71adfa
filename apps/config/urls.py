"""The root URL configuration, which includes each app's routes."""

from django.urls import include, path

from apps.config import views
from apps.config.admin import site

urlpatterns = [
    path("healthz", views.health),
    path("api/v1/", include("apps.api.urls")),
    path("accounts/", include("apps.accounts.urls")),
    path("", include("apps.home.urls")),
    path("", include("apps.jobs.urls")),
    path("", include("apps.submissions.urls")),
    path("", include("apps.boards.urls")),
    path("", include("apps.defects.urls")),
    path("", include("apps.suites.urls")),
    path("", include("apps.desk.urls")),
    path("", include("apps.moderation.urls")),
    path("admin/", site.urls),
]
handler404 = views.not_found
