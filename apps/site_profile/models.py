"""The table of the site's own details, which has at most one row."""

from django.db import models
from django.db.models import Q

DEFAULT_NAME = "Paribus"


class SiteProfile(models.Model):
    name = models.CharField(max_length=60, default=DEFAULT_NAME)
    introduction = models.TextField(blank=True, help_text="Markdown.")
    contact = models.CharField(max_length=300, blank=True, help_text="An email address or a web page.")

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_site_profile")]

    @classmethod
    def current(cls) -> "SiteProfile":
        """Return the site's details, which are the defaults until a maintainer has set any."""
        return cls.objects.first() or cls(pk=1)

    @property
    def contact_url(self) -> str:
        return self.contact if "://" in self.contact else f"mailto:{self.contact}"
