"""Reading batch output, HELM runs, and logs whose keys or questions differ from the benchmark's."""

import json

import pytest

from paribus import Refusal
from tests.support.benchmarks import score_answers, verdicts
from tests.support.layouts import json_lines
from tests.support.quiz import GOLD, IDS, LETTERS, QUESTIONS, write_quiz

THINKING = {"type": "thinking", "thinking": "Perhaps D."}
REPLIES = {
    "chat": lambda text: {"response": {"body": {"choices": [{"message": {"content": text}}]}}},
    "completions": lambda text: {"response": {"body": {"choices": [{"text": text}]}}},
    "responses": lambda text: {
        "response": {
            "body": {
                "output": [
                    {"type": "reasoning", "content": [{"type": "text", "text": "Perhaps D."}]},
                    {"type": "message", "content": [{"type": "output_text", "text": text}]},
                ]
            }
        }
    },
    "anthropic": lambda text: {
        "result": {"type": "succeeded", "message": {"content": [THINKING, {"type": "text", "text": text}]}}
    },
}


@pytest.mark.parametrize("service", REPLIES)
def test_batch_output_goes_by_custom_id_and_a_failed_request_is_missing(tmp_path, service):
    failure = {"result": {"type": "expired"}} if service == "anthropic" else {"response": None, "error": {}}
    lines = [
        {"id": f"batch_req_{item_id}", "custom_id": item_id, **REPLIES[service](letter)}
        for item_id, letter in zip(IDS[1:], LETTERS[1:], strict=True)
    ]
    # The request for q1 failed too, and was made again.
    lines += [{"custom_id": item_id, **failure} for item_id in IDS[:2]]
    result = score_answers(write_quiz(tmp_path), json_lines(lines[::-1]))
    assert verdicts(result["items"]) == ["missing"] + ["correct"] * 5
    assert result["warnings"] == ["1 request in the batch failed: 'q0'."]


def test_the_requests_of_a_batch_are_told_from_its_results(tmp_path):
    with pytest.raises(Refusal, match="holds the requests of a batch"):
        score_answers(write_quiz(tmp_path), json_lines([{"custom_id": "q0", "body": {"model": "m"}}]))


def helm_instance(number, options):
    question, item_options, gold = QUESTIONS[number]
    references = [
        {"output": {"text": text}, "tags": ["correct"] if text == item_options[gold] else []}
        for text in options
    ]
    return {"id": f"id{900 + number}", "input": {"text": question}, "references": references}


def test_helm_letters_follow_the_output_mapping_and_only_exact_ones_count(tmp_path):
    states = []
    for number, (_, options, gold) in enumerate(QUESTIONS):
        letter = "DCBA"[gold] if number else "(D)"
        completions = [{"text": " E", "logprob": -3}, {"text": f" {letter}", "logprob": -1}]
        states.append(
            {
                "instance": helm_instance(number, options[::-1]),
                "output_mapping": dict(zip("ABCD", options[::-1], strict=True)),
                "result": {"completions": completions},
            }
        )
    states.append(states[1] | {"instance": states[1]["instance"] | {"perturbation": {"name": "typos"}}})
    result = score_answers(write_quiz(tmp_path), json.dumps({"adapter_spec": {}, "request_states": states}))
    assert verdicts(result["items"]) == ["format_error"] + ["correct"] * 5
    assert result["warnings"] == ["Ignored 1 request for perturbed instances."]


def test_helm_scores_separate_options_by_log_probability_for_each_token(tmp_path):
    states = []
    for number, (_, options, gold) in enumerate(QUESTIONS):
        for index, text in enumerate(options):
            # Gold has the best mean, and by having a token for each letter, the worst sum.
            pieces = (
                [(letter, -1) for letter in text.replace(" ", "")] if index == gold else [(f" {text}", -2)]
            )
            tokens = [{"text": piece, "logprob": number} for piece, number in [("Answer:", -50), *pieces]]
            states.append(
                {
                    "instance": helm_instance(number, options),
                    "reference_index": index,
                    "request_mode": "original",
                    "result": {"completions": [{"text": "", "tokens": tokens}]},
                }
            )
    result = score_answers(write_quiz(tmp_path), json.dumps({"request_states": states}))
    assert (result["correct"], result["warnings"]) == (6, [])


def lm_eval_line(doc_id, question, answer):
    return {"doc_id": doc_id, "doc": {"question": question}, "filtered_resps": [answer], "filter": "none"}


def test_wrong_doc_ids_yield_to_the_questions_even_on_request(tmp_path):
    manifest = write_quiz(tmp_path)
    lines = [lm_eval_line(5 - number, QUESTIONS[number][0], LETTERS[number]) for number in range(6)]
    result = score_answers(manifest, json_lines(lines))
    assert (result["correct"], result["lined_up"]) == (6, "by question text")
    with pytest.raises(Refusal, match="line 1 is about another item"):
        score_answers(manifest, json_lines(lines[-1:] + lines[:-1]), pair_by="position")


def test_reworded_questions_are_refused_with_a_remedy_that_works(tmp_path):
    manifest = write_quiz(tmp_path)
    lines = [lm_eval_line(number, f"Frage {number}", LETTERS[number]) for number in range(6)]
    with pytest.raises(Refusal, match='only reworded, score it all the same with pair_by="position"'):
        score_answers(manifest, json_lines(lines))
    assert score_answers(manifest, json_lines(lines), pair_by="position")["correct"] == 6


def test_joined_logs_are_parts_of_a_run_unless_they_answer_the_same_items(tmp_path):
    def log(numbers, answers):
        return [
            lm_eval_line(doc_id, QUESTIONS[number][0], answers[number])
            for doc_id, number in enumerate(numbers)
        ]

    always_a = ["A"] * 6
    lines = (
        log([3, 4, 5], LETTERS)
        + log([0, 1, 2], LETTERS)
        + log([3, 4, 5], always_a)
        + log([0, 1, 2], always_a)
    )
    result = score_answers(write_quiz(tmp_path), json_lines(lines))
    assert (result["runs"], result["correct"], result["warnings"]) == (2, (6 + GOLD.count(0)) / 2, [])


def test_a_short_trial_before_the_full_log_is_another_run(tmp_path):
    lines = [lm_eval_line(number, QUESTIONS[number][0], "D") for number in range(2)]
    lines += [lm_eval_line(number, QUESTIONS[number][0], LETTERS[number]) for number in range(6)]
    result = score_answers(write_quiz(tmp_path), json_lines(lines))
    assert (result["runs"], result["warnings"][0][:30]) == (2, "Run 1: No answer for 4 of 6 it")


@pytest.mark.parametrize(("scorer", "correct"), [("exact", 6), ("choice", 1)])
def test_only_the_choice_scorer_of_inspect_needs_an_answer_line(tmp_path, scorer, correct):
    samples = [
        {
            "id": item_id,
            "input": question,
            "choices": options,
            "output": {"completion": letter},
            "scores": {scorer: {}},
        }
        for item_id, (question, options, _), letter in zip(
            IDS, QUESTIONS, ["ANSWER: A", *LETTERS[1:]], strict=True
        )
    ]
    log = json.dumps({"eval": {"task": "quiz"}, "samples": samples})
    assert score_answers(write_quiz(tmp_path), log)["correct"] == correct
