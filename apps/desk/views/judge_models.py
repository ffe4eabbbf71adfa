"""The pages on which a maintainer tests a judge's model, or lets it be asked again after a failure."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.benchmarks.access import maintainer_and_benchmark, require_maintainer
from apps.desk.judges.failures import ask_again, failed_answers
from apps.desk.judges.services import answers_for, judge_of
from apps.desk.judges.testing import begin_judge_test, find_judge_test
from apps.desk.views.judge_params import chosen_judge, judge_url
from apps.desk.views.pages import live_page
from apps.jobs.queue_position import progress_of


@login_required
@require_POST
def start_test(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    return redirect(begin_judge_test(user, revision, protocol))


@login_required
def judge_test_page(request: HttpRequest, number: int) -> HttpResponse:
    """Follow a test of a judge, and then show its outcome."""
    test = find_judge_test(number)
    revision = test.item.revision
    require_maintainer(request.user, revision.benchmark)
    context = {
        "benchmark": revision.benchmark,
        "revision": revision,
        "test": test,
        "outcome": test.outcome,
        "judge": judge_of(test.protocol),
        "judge_url": judge_url(revision, test.protocol),
        "test_url": judge_url(revision, test.protocol, "test_judge"),
        "running": test.job.unfinished,
        "progress": progress_of(test.job),
        "progress_label": "Asking the model",
    }
    return live_page(request, "judge_test", context)


@login_required
@require_POST
def ask_model_again(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    failed = failed_answers(benchmark, answers_for(revision, protocol))
    messages.info(request, ask_again(user, benchmark, failed))
    return redirect(judge_url(revision, protocol))
