"""The importer for a HELM run's `scenario_state.json`, which has each request and the model's reply."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from paribus.errors import ReadingWarning, Refusal, counted, quoted
from paribus.formats.cells import OptionList, as_key
from paribus.formats.importers.paths import dict_at, list_at, number_at, text_at, value_at
from paribus.formats.records import CORRECT, ImportedFile, Record
from paribus.formats.source import Source


def read(source: Source) -> ImportedFile | None:
    """Import one or more HELM runs, or return None for a file in another layout."""
    are_runs = (isinstance(value_at(run, "request_states"), list) for _, run in source.json_records())
    if source.first_json_record is None or not all(are_runs):
        return None
    records = []
    perturbed_count = 0
    for part, (_, run) in enumerate(source.json_records()):
        all_states = run["request_states"]
        unperturbed = [state for state in all_states if not value_at(state, "instance", "perturbation")]
        perturbed_count += len(all_states) - len(unperturbed)
        has_pattern = bool(value_at(run, "adapter_spec", "output_mapping_pattern"))
        for states in _group_by_instance(unperturbed):
            records.append(source.long_texts.keep(_read_instance(states, part, has_pattern)))
    if not records:
        raise Refusal("this HELM run holds no requests.")
    warnings = []
    if perturbed_count:
        warnings.append(
            ReadingWarning(f"Ignored {counted(perturbed_count, 'request')} for perturbed instances.")
        )
    return ImportedFile("a HELM run", {"": records}, is_log=True, holds_questions=True, warnings=warnings)


def _group_by_instance(states: Sequence[Any]) -> list[list[Any]]:
    """Group the requests that make up one answer. Some methods make a request for each option."""
    groups: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for number, state in enumerate(states):
        if value_at(state, "reference_index") is None:
            groups[(number,)].append(state)
        else:
            instance_id = text_at(state, "instance", "id")
            trial = number_at(state, "train_trial_index")
            groups[instance_id, trial].append(state)
    return list(groups.values())


def _read_instance(states: Sequence[Any], part: int, has_pattern: bool) -> Record:
    """Make the record for one instance, which is HELM's word for an item, from its requests.

    `has_pattern` says whether the run used a regular expression to extract the chosen option.
    """
    state = states[0]
    instance_id = as_key(value_at(state, "instance", "id"))
    references = list_at(state, "instance", "references")
    # As in HELM, the likeliest completion is the answer.
    completions = list_at(state, "result", "completions")
    likeliest = max(completions, key=lambda completion: number_at(completion, "logprob"), default=None)
    record = Record(
        place=f"the instance {quoted(instance_id)}",
        answer=None if likeliest is None else text_at(likeliest, "text").strip(),
        keys=(instance_id,),
        key_columns=("id",),
        run=str(number_at(state, "train_trial_index")),
        part=part,
        texts=[text_at(state, "instance", "input", "text") or text_at(state, "instance", "input")],
    )
    if value_at(state, "reference_index") is not None and references:
        options = OptionList([_reference_text(reference) for reference in references])
        chosen = [_likeliest_reference(states, options.texts)]
        record = replace(record, answer=options.texts[chosen[0]])
    elif mapping := dict_at(state, "output_mapping"):
        options = OptionList([*map(str, mapping.values())], list(mapping))
        chosen = [list(mapping).index(record.answer)] if record.answer in mapping else []
    else:
        return record
    # A pattern from a file is never run, so an answer that needed it is read like any other.
    if has_pattern and not chosen:
        return replace(record, options=options)
    correct_texts = {
        _reference_text(reference) for reference in references if "correct" in list_at(reference, "tags")
    }
    verdicts = (
        {CORRECT: any(options.texts[index] in correct_texts for index in chosen)} if correct_texts else {}
    )
    return replace(record, options=options, chosen=chosen, own_verdicts=verdicts)


def _reference_text(reference: Any) -> str:
    return text_at(reference, "output", "text") or text_at(reference, "output")


def _likeliest_reference(states: Sequence[Any], texts: Sequence[str]) -> int:
    """Return the index of the option with the highest mean log-probability per token.

    In a calibrated run, options are compared by how much the context raises their log-probability.
    """
    by_request = {
        (number_at(state, "reference_index"), text_at(state, "request_mode")): state for state in states
    }
    scores = []
    for index, text in enumerate(texts):
        original = _token_log_probabilities(by_request.get((index, "original")), text)
        if not original:
            raise Refusal(f"this HELM run has no log-probabilities for the option {quoted(text)}.")
        if calibration := _token_log_probabilities(by_request.get((index, "calibration")), text):
            scores.append(sum(original) - sum(calibration))
        else:
            scores.append(sum(original) / len(original))
    return scores.index(max(scores))


def _token_log_probabilities(state: Any, text: str) -> list[float]:
    """Return the log-probabilities of an option's tokens, which are at the end of the echoed prompt."""
    log_probabilities = []
    characters_left = len("".join(text.split()))
    for token in reversed(list_at(state, "result", "completions", 0, "tokens")):
        if characters_left <= 0:
            break
        log_probabilities.append(number_at(token, "logprob"))
        characters_left -= len("".join(text_at(token, "text").split()))
    return log_probabilities
