"""How the site names itself in its email."""

from email.utils import formataddr, parseaddr

from django.conf import settings

from apps.site_profile.models import SiteProfile


def site_subject(subject: str) -> str:
    return f"[{SiteProfile.current().name}] {subject}"


def site_sender() -> str:
    """Return the From header, which has the site's name unless PARIBUS_EMAIL_FROM gives a name itself."""
    name, address = parseaddr(settings.DEFAULT_FROM_EMAIL)
    return settings.DEFAULT_FROM_EMAIL if name else formataddr((SiteProfile.current().name, address))
