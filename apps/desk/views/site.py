"""The page on which a site's maintainers edit its name, introduction and contact."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.access import Forbidden
from apps.accounts.views import signed_in_user
from apps.desk.settings.forms import SiteProfileForm
from apps.desk.views.pages import form_page
from apps.site_profile.models import SiteProfile
from apps.site_profile.services import edit_site_profile
from apps.web.forms import post_data, submit_form


@login_required
def edit_site(request: HttpRequest) -> HttpResponse:
    if not signed_in_user(request).is_maintainer:
        raise Forbidden("Only a maintainer of the whole site can change its details.")
    profile = SiteProfile.current()
    stored = {name: getattr(profile, name) for name in SiteProfileForm.base_fields}
    form = SiteProfileForm(post_data(request), stored)
    if submit_form(form, edit_site_profile):
        messages.info(request, "Saved. This is what readers see.")
        return redirect("home")
    return form_page(
        request, "form", None, form, title="The site's name, introduction and contact", button="Save"
    )
