"""The filter through which a benchmark's pages, which lie in a lower layer, link to its suites."""

from django import template

from apps.benchmarks.models import Benchmark
from apps.suites.queries import suites_containing
from apps.suites.services import suite_url

register = template.Library()


@register.filter
def suite_links(benchmark: Benchmark) -> list[tuple[str, str]]:
    """Return the title and the URL of each suite that has the benchmark as a part."""
    return [(revision.suite.title, suite_url(revision)) for revision in suites_containing(benchmark)]
