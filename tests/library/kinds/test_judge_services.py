"""The shapes of a judge's requests and replies, against stand-ins that enforce each service's rules."""

import json

import pytest

from paribus.errors import MissingJudgment, ScorerFailure
from paribus.kinds.judged import endpoint
from paribus.kinds.judged.connection import retry_after_seconds
from paribus.kinds.judged.failures import JudgeUnavailable
from tests.support import judge_services as services
from tests.support.benchmarks import items_with_gold, score_answers, verdicts, write_plain
from tests.support.judges import JUDGE, Reply, completion, error

YES = '{"label": "yes"}'


@pytest.fixture
def score(tmp_path):
    """A function that returns the verdicts of answers to items whose gold is Oslo."""

    def run(*answers, **settings):
        items = items_with_gold(*["Oslo"] * len(answers))
        manifest = write_plain(tmp_path, "judged", items, protocol={"judge": JUDGE | settings})
        return verdicts(score_answers(manifest, list(answers), cache=False)["items"])

    return run


@pytest.mark.parametrize(
    "service",
    [
        services.openai,
        services.openai_reasoning,
        services.anthropic,
        services.anthropic_without_temperature,
        services.anthropic_ignoring_the_schema,
        services.mistral,
        services.vllm,
        services.ollama(),
    ],
)
def test_the_default_request_works(score, judge, service):
    judge.service = service
    assert score("Oslo", "Bergen") == ["correct", "wrong"]


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_gets_its_query_string_and_header(score, judge, monkeypatch, ending):
    judge.service = services.azure
    monkeypatch.setenv("PARIBUS_JUDGE_URL", f"{judge.url}/deployments/d{ending}?api-version=2024-10-21")
    assert score("Oslo") == ["correct"]


def test_only_a_rejected_temperature_of_zero_is_left_out(score, judge):
    judge.service = services.openai_reasoning
    score("Oslo")
    score("Bergen")
    assert [request.get("temperature") for request in judge.requests] == [0, None, None]
    with pytest.raises(ScorerFailure, match="Unsupported value: 'temperature'"):
        score("Oslo", parameters={"temperature": 0.5})


@pytest.mark.parametrize("thinking", ["", "<think>Hm.</think>", 'It ends </think>{"label": "yes"}.</think>'])
def test_valid_json_may_quote_the_end_of_thinking(score, judge, thinking):
    judge.faults += [thinking + json.dumps({"reasoning": "It says </think> yes", "label": "no"})]
    assert (score("Oslo"), len(judge.requests)) == (["wrong"], 1)


@pytest.mark.parametrize(
    "refusal",
    [
        completion(None, refusal="I cannot help."),
        completion([{"type": "refusal", "refusal": "I cannot help."}]),
        completion(YES, "content_filter"),
        error(400, "The prompt was filtered.", "content_filter"),
    ],
)
def test_a_refusal_is_no_verdict_and_is_paid_for_once(score, judge, refusal):
    judge.faults += [refusal]
    for _ in range(2):
        with pytest.raises(MissingJudgment, match=r"refused|content filter"):
            score("Oslo")
    assert len(judge.requests) == 1


@pytest.mark.parametrize(("content", "reason"), [(None, "length"), ("yes", "length"), (YES, "model_length")])
def test_a_cut_reply_is_not_stored(score, judge, content, reason):
    judge.faults += [completion(content, reason)]
    with pytest.raises(MissingJudgment, match="reply was cut"):
        score("Bergen")
    assert (score("Bergen"), len(judge.requests)) == (["wrong"], 2)


@pytest.mark.parametrize(
    ("service", "length"),
    [
        (services.ollama(), 19_000),
        (services.ollama(context=1777), 3300),
        (services.ollama(cut_to=1026), 4000),
        (services.ollama(fingerprint=None), 4000),
        (services.ollama(context=1777, fingerprint=None), 19_000),
        (services.vllm, 19_000),
    ],
)
def test_a_cut_prompt_is_not_stored(score, judge, service, length):
    judge.service = service
    with pytest.raises(MissingJudgment, match=r"cut the prompt|too long for the model"):
        score("x" * length)
    judge.service = services.ollama(context=32_768)
    assert score("x" * length) == ["wrong"]


@pytest.mark.parametrize(("room", "fits"), [(5, False), (40, True)])
def test_the_context_must_hold_the_reply_too(score, judge, room, fits):
    score("Bergen")
    prompt_tokens = sum(len(message["content"]) for message in judge.requests[0]["messages"]) // 2
    judge.service = services.ollama(context=prompt_tokens + room)
    if fits:
        assert score("Tromso") == ["wrong"]
    else:
        with pytest.raises(MissingJudgment, match="cut the prompt"):
            score("Tromso")


def test_a_whole_prompt_with_a_round_count_is_kept(score, judge):
    judge.faults += [completion(YES, usage={"prompt_tokens": count}) for count in (2048, 2057)]
    assert (score("Oslo"), len(judge.requests)) == (["correct"], 2)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(401, "The key the-key or th*****ey is bad."), "The key [hidden] or [hidden] is bad."),
        (error(429, "No quota.", "insufficient_quota"), "no credit left"),
        (Reply({"error": "No model\x00 m."}, 404), "No model\ufffd m."),
        (Reply({"message": {"detail": [{"msg": "Extra inputs"}]}}, 422), "Extra inputs"),
        (Reply(b"<html>Moved", 301), "redirects"),
    ],
)
def test_a_rejection_ends_scoring_with_the_services_message(score, judge, reply, words):
    judge.faults += [reply]
    with pytest.raises(ScorerFailure) as raised:
        score("Oslo")
    assert words in str(raised.value)
    assert len(judge.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "60"}, 60),
        ({"Retry-After": "7.5"}, 7.5),
        ({"Retry-After": "1", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Fri, 01 Jan 2021 00:01:30 GMT", "Date": "Fri, 01 Jan 2021 00:00:00 GMT"}, 90),
        ({"Retry-After": "inf"}, 86_400),
        *(
            ({"Retry-After": text}, None)
            for text in ("", "soon", "-1", "nan", "Fri, 01 Jan 2021 00:00:00 GMT")
        ),
    ],
)
def test_the_forms_of_retry_after(headers, seconds):
    assert retry_after_seconds(headers) == seconds


@pytest.mark.parametrize("seconds", [60, 7.5])
def test_a_command_waits_as_long_as_it_is_asked(score, judge, monkeypatch, seconds):
    pauses = []
    monkeypatch.setattr(endpoint.time, "sleep", pauses.append)
    judge.faults += [error(429, "Slow down.", headers={"Retry-After": str(seconds)})]
    assert score("Oslo") == ["correct"]
    assert max(pauses) == seconds


def test_a_long_wait_holds_back_other_answers_too(score, judge):
    judge.faults += [error(429, "Slow down.", headers={"Retry-After": "3600"})]
    for answer in ("Oslo", "Bergen"):
        with pytest.raises(JudgeUnavailable) as raised:
            score(answer)
        assert raised.value.retry_after == pytest.approx(3600, abs=30)
    assert len(judge.requests) == 1
