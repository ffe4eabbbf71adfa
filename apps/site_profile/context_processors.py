"""Gives every template the site's details, and says whether anyone may sign up."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from apps.site_profile.models import SiteProfile


def site_profile(request: HttpRequest) -> dict[str, Any]:
    return {"site_profile": SimpleLazyObject(SiteProfile.current), "signup_is_open": settings.SIGNUP_IS_OPEN}
