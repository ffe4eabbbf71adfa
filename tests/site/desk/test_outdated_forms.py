"""Saving a form that was opened before someone else saved it."""

from dataclasses import dataclass

import pytest
from django import forms
from django.urls import get_resolver

from apps.accounts.password_reset import NewPasswordForm
from apps.benchmarks.models import Benchmark, Revision
from apps.defects.forms import ReviewForm
from apps.defects.services import report
from apps.desk.judges.forms import ProtocolForm
from apps.desk.settings.forms import BenchmarkSettingsForm, FrontPageForm, SiteProfileForm, TrackForm
from apps.submissions.forms import DeclarationsForm, SystemForm
from apps.submissions.models import System
from apps.suites.forms import SuiteWordsForm
from apps.suites.models import Suite
from apps.web.editing import EditingForm

POLICIES = "/benchmarks/shop/desk/policies"


@dataclass
class Case:
    elsewhere: dict
    """What is saved in another tab."""
    unrelated: dict
    """An edit of other fields."""
    conflicting: dict
    """Another value for one of the fields that were saved elsewhere."""


CASES = {
    BenchmarkSettingsForm: Case(
        {"hidden": "on", "quota": "5", "attempts": "2", "maintainers": "outsider"},
        {"minutes": "60"},
        {"quota": "9"},
    ),
    FrontPageForm: Case(
        {"title": "Shop", "about": "# One\r\n\r\n    two", "links": "The paper https://example.org/a"},
        {"citation": "@misc{shop}"},
        {"title": "Store"},
    ),
    TrackForm: Case(
        {"description": "Small ones.", "size_billions": "7", "open_weights": "True"},
        {"temperature": "0.5"},
        {"description": "Large ones."},
    ),
    SiteProfileForm: Case(
        {"name": "Boards", "contact": "a@example.org"}, {"introduction": "Hello."}, {"name": "Scores"}
    ),
    SystemForm: Case(
        {"co_owner_names": "", "open_weights": "true", "size_billions": "7.0"},
        {"affiliation": "Example College"},
        {"size_billions": "70.0"},
    ),
    DeclarationsForm: Case(
        {"claimed_score": "6.0", "tuned_on_benchmark": "true"},
        {"temperature": "0.5"},
        {"claimed_score": "7.0"},
    ),
    SuiteWordsForm: Case({"title": "Theirs"}, {"description": "Two parts."}, {"title": "Mine"}),
    ReviewForm: Case(
        {
            "confirmation": "confirmed",
            "level": "L3",
            "run_record": "Ran it.\r\nIt failed.",
            "names": "101\r\n103",
        },
        {"note": "Seen."},
        {"level": "L1"},
    ),
}

# Every other form, with the reason why an outdated copy of it undoes nothing.
EXEMPT = {
    "EditingForm": "It is only a base.",
    "DetailsForm": "It is only a base.",
    "ReasonForm": "It shows no stored value, and its page names one action.",
    "RestoreForm": "It shows no stored value, and restores only what is invalid when it is sent.",
    "NewSuiteForm": "It adds a suite, and refuses a name that is taken.",
    "DeletionForm": "It shows no stored value, and erases all that the account has when it is sent.",
    "RemovalForm": "It shows no stored value, and its page names one submission.",
    "ReportRemovalForm": "It shows no stored value, and its page names one report.",
    "SuspensionForm": "It shows no stored value, and names one account.",
    NewPasswordForm.__name__: "It shows no stored value. allauth imports it only when it is first used.",
    "UploadForm": "It adds a submission.",
    "ReportForm": "It adds a defect.",
    "TrialForm": "It adds a trial, which changes no score.",
    "CorrectedRevisionForm": "It adds a draft, which has a dry run before it is published.",
    "ArchiveForm": "It adds a draft, which has a dry run before it is published.",
    "ItemsFileForm": "It only keeps a file.",
    "NewBenchmarkForm": "It adds a draft, which has a dry run before it is published.",
    "NextRevisionForm": "It adds a draft, which has a dry run before it is published.",
    "RevalidationForm": "It adds evaluations.",
    "ExclusionForm": "It adds an exclusion, after a preview.",
    "ClaimsForm": "It shows no stored value: all comes from its file.",
    "DefectRecordsForm": "It shows no stored value: all comes from its files.",
    "JudgmentsForm": "It only leads to a preview.",
    "NewJudgeForm": "It adds a judge to whichever protocol is current when it is sent.",
    "FamilyForm": "It shows no stored value, and sets the one that the user chooses.",
    "AnswerLabelsForm": "It adds labels, and refuses an answer that has been labelled meanwhile.",
    "StoreTableForm": "Its preview keeps the labels that it showed, and storing refuses if they changed.",
    "LabelCorrectionForm": "It carries the labels that it showed, and correcting refuses if they changed.",
}


@pytest.fixture
def paths(shop, maintainer, outsider):
    claim = maintainer.upload(claimed_score=5)
    system = System.objects.get()
    system.co_owners.add(outsider.user)
    defect = report(None, Revision.objects.get(), title="Wrong", summary="One.\nTwo.", names=["101", "102"])
    suite = Suite.objects.create(slug="both", title="Both")
    revision = Revision.objects.get()
    suite_revision = suite.revisions.create(label="r1", released=revision.released)
    suite_revision.parts.create(revision=revision, weight=1, first_protocol=revision.protocol)
    return {
        BenchmarkSettingsForm: POLICIES,
        FrontPageForm: "/benchmarks/shop/desk/front-page",
        TrackForm: "/benchmarks/shop/desk/track?name=system",
        SiteProfileForm: "/desk/site",
        DeclarationsForm: f"/submissions/{claim}/correct",
        SystemForm: f"/systems/{system.pk}",
        SuiteWordsForm: "/desk/suites/both",
        ReviewForm: defect.get_absolute_url(),
    }


def visible(values):
    return {
        name: value
        for name, value in values.items()
        if name not in ("shown", "reason", "csrfmiddlewaretoken")
    }


def project_subclasses(base):
    below = {form for child in base.__subclasses__() for form in (child, *project_subclasses(child))}
    return {form for form in below if form.__module__.startswith("apps.")}


def test_every_form_is_tested_here_or_exempt_for_a_reason():
    # This imports every view, and so every form that a page can show.
    get_resolver().check()
    tested = {*CASES, ProtocolForm}
    assert project_subclasses(EditingForm) == tested
    others = project_subclasses(forms.BaseForm) - tested
    assert sorted(form.__name__ for form in others) == sorted(EXEMPT)


def test_an_outdated_protocol_does_not_undo_another_move(shop, maintainer, settle):
    path = "/benchmarks/shop/desk/protocol"
    opened = maintainer.page(path).form_values() | {"reason": "Why."}
    maintainer.fill(path, **opened | {"settings": "time_limit = 5"})
    settle()
    moved = Revision.objects.get().protocol
    assert "has now" in maintainer.fill(path, **opened).field_errors()["settings"]
    refused = maintainer.fill(path, **opened | {"settings": "time_limit = 7"})
    assert "changed to have 'time_limit = 5" in refused.field_errors()["settings"]
    settle()
    assert Revision.objects.get().protocol == moved

    maintainer.fill(path, **refused.form_values())
    settle()
    assert Revision.objects.get().protocol.rules.limits["time_limit"] == 7


@pytest.mark.parametrize("form", CASES)
def test_only_what_was_edited_is_saved(paths, maintainer, form):
    path = paths[form]
    case = CASES[form]
    opened = maintainer.page(path).form_values() | {"reason": "A mistake."}
    assert maintainer.fill(path, **opened | case.elsewhere).status == 200
    assert maintainer.fill(path, **opened | case.unrelated).status == 200
    assert visible(maintainer.page(path).form_values()) == visible(opened | case.elsewhere | case.unrelated)


@pytest.mark.parametrize("form", CASES)
def test_a_conflict_is_reported_and_can_then_be_overruled(paths, maintainer, form):
    path = paths[form]
    case = CASES[form]
    opened = maintainer.page(path).form_values() | {"reason": "A mistake."}
    maintainer.fill(path, **opened | case.elsewhere)
    refused = maintainer.fill(path, **opened | case.unrelated | case.conflicting)
    [(name, fault)] = refused.field_errors().items()
    assert name in case.conflicting
    assert f"changed to '{case.elsewhere[name]}' after you opened the form" in fault
    assert visible(maintainer.page(path).form_values()) == visible(opened | case.elsewhere)

    assert maintainer.fill(path, **refused.form_values()).status == 200
    assert visible(maintainer.page(path).form_values()) == visible(
        opened | case.elsewhere | case.unrelated | case.conflicting
    )


def test_making_gold_public_is_confirmed_first(shop, maintainer):
    maintainer.fill(POLICIES, hidden="on", quota=5)
    cleared = maintainer.page(POLICIES).form_values() | {"hidden": ""}
    assert "cannot be unseen" in maintainer.fill(POLICIES, **cleared).field_errors()["reveal"]
    assert Benchmark.objects.get().hidden_gold
    maintainer.fill(POLICIES, **cleared, reveal="on")
    assert not Benchmark.objects.get().hidden_gold
