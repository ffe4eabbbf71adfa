"""The errors for a request to a judge's model that gave no judgment. None of them becomes a verdict."""

from paribus.benchmark.dataset import Item
from paribus.errors import MissingJudgment, ScorerFailure, ServiceUnavailable, quoted
from paribus.scoring.judgments import FailureKind, JudgeFailure

LABEL_ADVICE = "A maintainer can label that answer in the judge's table."


class NoJudgment(Exception):
    """One request gave no judgment. With `may_pass`, it is worth sending again soon."""

    def __init__(
        self,
        kind: FailureKind,
        cause: str,
        message: str = "",
        *,
        may_pass: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(cause)
        self.failure = JudgeFailure(kind, cause, message)
        self.may_pass = may_pass
        self.retry_after = retry_after


class JudgeUnavailable(ServiceUnavailable):
    """The judge's service is down or busy. `retry_after` is the wait that it asked for, in seconds."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def scoring_error(
    judge_name: str, item: Item, failure: JudgeFailure, retry_after: float | None, *, has_queue: bool
) -> Exception:
    """Return the error that makes scoring wait for the service, wait for a label, or end.

    A queue shows the error's text to anyone, so only a command's error quotes the service.
    """
    text = f"The judge {quoted(judge_name)} gave no judgment on item {item.id}: {failure.cause}."
    if failure.message and not has_queue:
        text += f" Details: {failure.message}"
    if failure.needs_label:
        return MissingJudgment(f"{text} {LABEL_ADVICE}")
    if failure.kind is FailureKind.UNAVAILABLE:
        return JudgeUnavailable(text, retry_after)
    if has_queue:
        text += " Maintainers can see why on the judge's page."
    return ScorerFailure(text)
