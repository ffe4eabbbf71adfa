"""The service that changes the site's own details."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from apps.site_profile.models import SiteProfile
from paribus.benchmark.front_page import is_web_address
from paribus.errors import field_refusal, quoted
from paribus.text import is_safe_text, sanitize_lines


def edit_site_profile(edits: Mapping[str, str]) -> SiteProfile:
    """Check and store the edited details, and leave the others as they are."""
    if not is_safe_text(edits.get("name", "")):
        raise field_refusal("name", "The name has a character that cannot be printed.")
    if contact := edits.get("contact"):
        _check_contact(contact)
    values = {name: sanitize_lines(text) for name, text in edits.items()}
    profile, _ = SiteProfile.objects.update_or_create(pk=1, defaults=values)
    return profile


def _check_contact(contact: str) -> None:
    if is_web_address(contact):
        return
    try:
        validate_email(contact)
    except ValidationError:
        cause = f"{quoted(contact)} is neither an email address nor an address that starts with https://."
        raise field_refusal("contact", cause) from None
