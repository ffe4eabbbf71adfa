"""The routes of the desk's pages."""

from django.urls import path

from apps.desk.spreadsheets import views as spreadsheets
from apps.desk.views import (
    desk,
    drafts,
    exclusions,
    imports,
    judge_models,
    judges,
    labels,
    lineage,
    policies,
    revalidations,
    site,
    tracks,
    trials,
)
from apps.revalidation.lineage import NODE_MODELS

_DESK = "benchmarks/<str:slug>/desk"
urlpatterns = [
    path("desk", drafts.desk_index, name="desks"),
    path("desk/new", spreadsheets.new_benchmark, name="new_benchmark"),
    path("desk/files/<int:number>", spreadsheets.choices_page, name="items_upload"),
    path("drafts/<int:number>", drafts.draft_page, name="draft"),
    path(_DESK, desk.overview, name="desk"),
    path(f"{_DESK}/new-revision", spreadsheets.new_revision, name="new_revision"),
    path(f"{_DESK}/revision.zip", desk.download_revision, name="download_revision"),
    path(f"{_DESK}/policies", policies.edit_policies, name="policies"),
    path(f"{_DESK}/front-page", policies.front_page, name="front_page"),
    path(f"{_DESK}/tracks", tracks.edit_tracks, name="tracks"),
    path(f"{_DESK}/track", tracks.edit_track, name="track"),
    path("desk/site", site.edit_site, name="site_settings"),
    path(f"{_DESK}/exclude", exclusions.exclude_page, name="exclude"),
    path(f"{_DESK}/exclusions/<int:number>/lift", exclusions.lift_page, name="lift"),
    path(f"{_DESK}/claims", imports.import_claims_page, name="import_claims"),
    path(f"{_DESK}/claims/<int:number>/take-back", imports.take_back_page, name="take_back_claims"),
    path(f"{_DESK}/defects", imports.import_defects_page, name="import_defects"),
    path(f"{_DESK}/revalidate", revalidations.start_revalidation, name="revalidate"),
    path(f"{_DESK}/protocol", revalidations.change_protocol, name="move"),
    path(f"{_DESK}/judge", judges.judge_page, name="judge"),
    path(f"{_DESK}/judge/add", judges.add_judge, name="add_judge"),
    path(f"{_DESK}/judge/test", judge_models.start_test, name="test_judge"),
    path(f"{_DESK}/judge/ask-again", judge_models.ask_model_again, name="ask_judge_again"),
    path("judge-tests/<int:number>", judge_models.judge_test_page, name="judge_test"),
    path(f"{_DESK}/judge/preview", labels.confirm_table, name="store_judgments"),
    path(f"{_DESK}/judge/labels", labels.list_labels, name="labels"),
    path(f"{_DESK}/judge/correct", labels.correct_label, name="correct_label"),
    path(f"{_DESK}/judgments.csv", judges.download_table, name="judgments"),
    path(f"{_DESK}/lineage", lineage.lineage_page, name="lineage"),
    path("revalidations/<int:number>", revalidations.revalidation_page, name="revalidation"),
    path("defects/<int:number>/try", trials.try_gold, name="try_gold"),
    path("trials/<int:number>", trials.trial_page, name="trial"),
    path("trials/<int:number>/confirm", trials.confirm_defect, name="confirm_by_trial"),
    *(
        path(
            f"{kind}s/<int:number>/{action}",
            lineage.change_validity,
            {"kind": kind, "action": action},
            name=f"{action}-{kind}",
        )
        for kind in NODE_MODELS
        for action in ("invalidate", "restore")
    ),
]
