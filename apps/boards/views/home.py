from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.benchmarks.models import Benchmark


def home(request: HttpRequest) -> HttpResponse:
    benchmarks = Benchmark.objects.order_by("title").prefetch_related("revisions")
    return render(request, "boards/home.html", {"benchmarks": benchmarks})
