"""Adding a revision of a suite, and changing a suite's title and description."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.urls import reverse
from django.utils.http import urlencode

from apps.accounts.access import Actor, Forbidden, Viewer
from apps.accounts.models import User
from apps.audit.services import record_action
from apps.benchmarks.models import Revision
from apps.benchmarks.queries import find_benchmark, find_revision
from apps.benchmarks.validity import invalidation_of
from apps.suites.compatibility import common_tracks, metric_conflict
from apps.suites.models import Suite, SuitePart, SuiteRevision
from paribus.benchmark.suite_file import SuiteDefinition
from paribus.errors import Refusal, quoted, quoted_list
from paribus.metrics.registry import ranking_metric

_Weights = Mapping[Revision, float]


class AddedSuite(NamedTuple):
    revision: SuiteRevision
    is_new: bool
    rewordings: list[str]
    """A sentence for each change to the title or description of a suite that was there already."""
    has_unused_words: bool
    """Whether another title or description was given and not taken, since a later revision is there."""

    @property
    def is_reworded(self) -> bool:
        return bool(self.rewordings)


def require_site_maintainer(viewer: Viewer) -> User:
    if not (isinstance(viewer, User) and viewer.is_maintainer):
        raise Forbidden("Only a maintainer of the whole site can add or change a suite.")
    return viewer


@transaction.atomic
def add_suite(actor: Actor, definition: SuiteDefinition) -> AddedSuite:
    """Add a revision of a suite. Repeating this adds nothing, and other parts need another label."""
    if actor:
        require_site_maintainer(actor)
    weights = {
        find_revision(find_benchmark(part.benchmark), part.revision): part.weight for part in definition.parts
    }
    # The lock makes two commands that add one revision together take turns.
    suite, _ = Suite.objects.select_for_update().get_or_create(
        slug=definition.slug,
        defaults={"title": definition.title or definition.slug, "description": definition.description or ""},
    )
    existing = suite.revisions.filter(label=definition.revision).first()
    if existing:
        _check_unchanged(existing, definition, weights)
    else:
        _check_parts(list(weights))
    revision = existing or _store_revision(actor, suite, definition, weights)
    # Adding an older revision's file again must not bring its words back.
    is_newest = revision == suite.revisions.last()
    given = {"title": definition.title, "description": definition.description}
    words = {name: text for name, text in given.items() if text and text != getattr(suite, name)}
    return AddedSuite(
        revision,
        is_new=existing is None,
        rewordings=reword_suite(actor, suite, words) if is_newest else [],
        has_unused_words=bool(words) and not is_newest,
    )


def reword_suite(actor: Actor, suite: Suite, words: Mapping[str, str]) -> list[str]:
    """Set a suite's "title", its "description" or both. Return a sentence for each that changed."""
    if actor:
        require_site_maintainer(actor)
    sentences = []
    for name, text in words.items():
        former = getattr(suite, name)
        if text == former:
            continue
        setattr(suite, name, text)
        if not text:
            sentences.append(f"Its {name} was removed.")
        elif not former:
            sentences.append(f"Its {name} is now {quoted(text, 200)}.")
        else:
            sentences.append(f"Its {name} changed from {quoted(former, 200)} to {quoted(text, 200)}.")
    suite.save(update_fields=list(words))
    return sentences


def _check_unchanged(existing: SuiteRevision, definition: SuiteDefinition, weights: _Weights) -> None:
    stored = {part.revision: part.weight for part in existing.parts.select_related("revision__benchmark")}
    if stored != weights:
        listed = [f"{part.benchmark.slug} {part} (weight {weight:g})" for part, weight in stored.items()]
        difference = f"other parts or weights: {', '.join(listed)}"
    elif existing.released != definition.released:
        difference = f"the release date {existing.released}"
    else:
        return
    raise Refusal(
        f"{definition.slug} {existing} is on the site already, with {difference}. "
        "A revision of a suite never changes, so give this one another label."
    )


def _check_parts(revisions: list[Revision]) -> None:
    if len(revisions) < 2:
        raise Refusal(f"A suite needs at least two parts, and this has {len(revisions)}.")
    for revision in revisions:
        if invalidation := invalidation_of(revision):
            raise Refusal(f"{revision.benchmark.slug} {revision} cannot be a part. {invalidation}")
    metrics = {revision.benchmark.slug: ranking_metric(revision.protocol.rules) for revision in revisions}
    if conflict := metric_conflict(metrics):
        raise Refusal(conflict)
    tracks = {
        revision.benchmark.slug: [track.name for track in revision.benchmark.tracks.all()]
        for revision in revisions
    }
    if not common_tracks(list(tracks.values())):
        listed = "; ".join(f"{slug} has {quoted_list(names)}" for slug, names in tracks.items())
        raise Refusal(f"The parts have no track in common, so no system could rank in all: {listed}.")


def _store_revision(
    actor: Actor, suite: Suite, definition: SuiteDefinition, weights: _Weights
) -> SuiteRevision:
    stored = SuiteRevision.objects.create(
        suite=suite, label=definition.revision, released=definition.released
    )
    link = suite_url(stored)
    for revision, weight in weights.items():
        SuitePart.objects.create(
            suite_revision=stored, revision=revision, weight=weight, first_protocol=revision.protocol
        )
        summary = f"Made {revision} a part of the suite {suite.slug} {stored}, with the weight {weight:g}."
        record_action(actor, revision.benchmark.slug, "add suite", summary, link=link)
    return stored


def suite_url(revision: SuiteRevision) -> str:
    return f"{reverse('suite', args=[revision.suite.slug])}?{urlencode({'revision': revision.label})}"
