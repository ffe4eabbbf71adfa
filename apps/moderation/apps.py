"""The app's configuration, which guards the writes that a stopped job can still make."""

from django.apps import AppConfig
from django.db.models.signals import pre_save


class ModerationConfig(AppConfig):
    name = "apps.moderation"

    def ready(self) -> None:
        from apps.benchmarks.models.judgments import StoredJudgeFailure, StoredJudgment
        from apps.moderation.erasing.judgments import drop_late_message, drop_late_reasoning

        # This is a signal because the app that stores judgments is below this one, and cannot call it.
        pre_save.connect(drop_late_reasoning, sender=StoredJudgment)
        pre_save.connect(drop_late_message, sender=StoredJudgeFailure)
