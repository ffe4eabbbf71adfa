"""The pages that cancel scoring, remove a submission or a defect report, and suspend or delete an account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from apps.accounts.access import Forbidden
from apps.accounts.form_guards import confirmation_page
from apps.accounts.models import User
from apps.accounts.views import signed_in_user
from apps.audit.models import AuditEntry
from apps.benchmarks.access import require_maintainer
from apps.defects.queries import find_defect
from apps.moderation import services
from apps.moderation.erasing.log import SITE_LOG
from apps.moderation.forms import DeletionForm, RemovalForm, ReportRemovalForm, SuspensionForm
from apps.moderation.queries import suspended_accounts
from apps.submissions.actions import perform_action
from apps.submissions.fields import describe_submission
from apps.submissions.models import Submission
from apps.submissions.queries import find_submission
from apps.web.forms import post_data, submit_form

_MAX_LOG_ENTRIES = 100


@login_required
def remove_submission(request: HttpRequest, number: int) -> HttpResponse:
    submission = find_submission(request.user, number, include_removed=True)
    user = require_maintainer(request.user, submission.benchmark)
    if submission.removed_at:
        return redirect(submission)
    form = RemovalForm(post_data(request))
    if submit_form(form, lambda fields: services.remove_submission(user, number, fields["reason"])):
        return redirect(submission)
    others = Submission.objects.filter(system=submission.system_id).exclude(pk=number).order_by("id")
    context = {
        "form": form,
        "submission": submission,
        "description": describe_submission(submission),
        "other_count": others.count(),
    }
    return render(request, "moderation/remove.html", context)


@login_required
def cancel_scoring(request: HttpRequest, number: int) -> HttpResponse:
    """Ask a maintainer for confirmation on GET, and cancel a submission's waiting scoring on POST."""
    submission = find_submission(request.user, number)
    user = require_maintainer(request.user, submission.benchmark)
    if request.method == "POST":
        perform_action(user, submission, "cancel")
        return redirect(submission)
    return confirmation_page(
        request,
        question=f"Cancel the scoring of submission {number}, of {submission.system}?",
        consequence="It is not scored, and leaves the boards. It still counts against any quota and "
        "attempts. Its owner can queue it again: to prevent that, remove it.",
        button="Cancel the scoring",
        back=submission.get_absolute_url(),
    )


@login_required
def remove_report(request: HttpRequest, number: int) -> HttpResponse:
    defect = find_defect(request.user, number)
    user = require_maintainer(request.user, defect.benchmark)
    form = ReportRemovalForm(post_data(request))
    if benchmark := submit_form(form, lambda fields: services.remove_report(user, number, fields["reason"])):
        messages.info(request, f"Defect report {number} is removed.")
        return redirect("defects", benchmark.slug)
    return render(request, "moderation/remove_report.html", {"form": form, "defect": defect})


@login_required
def suspensions(request: HttpRequest) -> HttpResponse:
    """List the suspended accounts, with the form that suspends one."""
    maintainer = _site_maintainer(request)
    form = SuspensionForm(post_data(request), initial={"name": request.GET.get("name", "")})
    if user := submit_form(form, lambda fields: services.suspend(maintainer, **fields)):
        messages.info(request, f"{user} is suspended.")
        return redirect("suspensions")
    context = {
        "form": form,
        "suspended": suspended_accounts(),
        "entries": AuditEntry.objects.filter(benchmark=SITE_LOG).select_related("actor")[:_MAX_LOG_ENTRIES],
    }
    return render(request, "moderation/suspensions.html", context)


@login_required
@require_POST
def lift_suspension(request: HttpRequest) -> HttpResponse:
    user = services.lift_suspension(_site_maintainer(request), request.POST.get("name", ""))
    messages.info(request, f"{user} can sign in again.")
    return redirect("suspensions")


@login_required
def delete_suspended(request: HttpRequest, number: int) -> HttpResponse:
    """Show what deleting a suspended account erases on GET, and delete it on POST."""
    maintainer = _site_maintainer(request)
    account = get_object_or_404(User.objects.exclude(suspended_at=None), pk=number)
    if request.method == "POST":
        deleted = services.delete_suspended_account(maintainer, account.username)
        messages.info(request, f"The account is deleted. The log and past boards call it {deleted}.")
        return redirect("suspensions")
    context = {
        "account": account,
        "private_count": services.private_uploads_of(account).count(),
        "public_count": services.public_entries_of(account).count(),
        "reports": services.unconfirmed_reports_of(account),
    }
    return render(request, "moderation/delete_suspended.html", context)


@sensitive_post_parameters("password")
@login_required
@never_cache
def delete_account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    public_count = services.public_entries_of(user).count()
    form = DeletionForm(user, post_data(request), has_public_entries=public_count > 0)

    def delete(fields: dict[str, Any]) -> bool:
        services.delete_account(user, remove_public=fields.get("public_entries") != "keep")
        return True

    if submit_form(form, delete):
        logout(request)
        messages.info(request, "Your account is deleted.")
        return redirect("home")
    context = {
        "form": form,
        "private_count": services.private_uploads_of(user).count(),
        "public_count": public_count,
        "report_count": len(services.reports_not_taken_up(user)),
    }
    return render(request, "moderation/delete_account.html", context)


def _site_maintainer(request: HttpRequest) -> User:
    user = signed_in_user(request)
    if not user.is_maintainer:
        raise Forbidden("Only the site's maintainers can suspend or delete an account, or lift a suspension.")
    return user
