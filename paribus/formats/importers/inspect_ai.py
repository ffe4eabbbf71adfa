"""The importer for inspect_ai logs: JSON, or an .eval archive with a member for each sample and epoch."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from paribus.errors import Refusal, prefix_errors, quoted
from paribus.files import MAX_ROWS, USUAL_LIMIT, check_limit, decode, parse_json_values
from paribus.formats.cells import OptionList, as_key
from paribus.formats.importers.paths import dict_at, list_at, text_at, value_at
from paribus.formats.records import CORRECT, ImportedFile, Record
from paribus.formats.source import Source
from paribus.formats.unpacking import open_zip

# Most of a sample is its transcript, which is dropped member by member.
_UNPACKED_FACTOR = 4
_SAMPLE_MEMBER = re.compile(r"samples/.*\.json")
_VERDICTS = {"C": True, "I": False, "N": False, 1: True, 0: False}
# These scorers extract an answer from the completion, and log it.
_EXTRACTING_SCORERS = ("match", "answer", "pattern")

# A sample's two records: one with the completion, and one with the answer that a scorer extracted from it.
# They are the same object if no scorer extracted an answer.
_SampleRecords = tuple[Record, Record]


class _Solver(NamedTuple):
    """The settings of the log's solver that decide how a completion is read."""

    is_multiple_choice: bool
    allows_several_answers: bool


def read(source: Source) -> ImportedFile | None:
    """Import an inspect_ai log, or return None for a file in another layout."""
    if source.is_inspect_archive:
        samples = source.parsed_by(_read_archive)
    else:
        are_logs = ("task" in dict_at(log, "eval") for _, log in source.json_records())
        if source.first_json_record is None or not all(are_logs):
            return None
        logs = enumerate(source.json_records())
        samples = [_kept(sample, source) for part, (_, log) in logs for sample in _read_log(log, part)]
    if not samples:
        raise Refusal("this inspect_ai log holds no samples. Run it with log_samples on.")
    columns = {"completion": [completion for completion, _ in samples]}
    if any(extracted is not completion for completion, extracted in samples):
        columns["scores.answer"] = [extracted for _, extracted in samples]
    return ImportedFile(
        "an inspect_ai log",
        columns,
        default_column="completion",
        columns_are_fallbacks=True,
        is_log=True,
        holds_questions=True,
    )


def _read_log(log: dict[str, Any], part: int) -> Iterator[_SampleRecords]:
    solver = _read_solver(log)
    for sample in list_at(log, "samples"):
        yield _read_sample(sample, part, solver)


def _kept(sample: _SampleRecords, source: Source) -> _SampleRecords:
    completion, extracted = sample
    kept = source.long_texts.keep(completion)
    return kept, kept if extracted is completion else source.long_texts.keep(extracted)


def _read_archive(source: Source) -> list[_SampleRecords]:
    with open_zip(source.file) as archive:
        # A sample that was retried is written again under its name, and the last one counts.
        members = {member.filename: member for member in archive.infolist()}
        check_limit(len(members), MAX_ROWS, "samples")
        limit = source.limit._replace(max_bytes=_UNPACKED_FACTOR * source.limit.max_bytes)
        limit.check(sum(member.file_size for member in members.values()), " when it is unpacked")

        def read_member(name: str) -> Any:
            with prefix_errors(quoted(name)):
                USUAL_LIMIT.check(members[name].file_size)
                return parse_json_values(decode(archive.read(members[name])))[0]

        header = read_member("header.json" if "header.json" in members else "_journal/start.json")
        solver = _read_solver(header)
        names = filter(_SAMPLE_MEMBER.fullmatch, members)
        return [_kept(_read_sample(read_member(name), part=0, solver=solver), source) for name in names]


def _read_solver(log: Any) -> _Solver:
    for step in list_at(log, "plan", "steps"):
        if text_at(step, "solver").rpartition("/")[2] == "multiple_choice":
            return _Solver(
                is_multiple_choice=True,
                allows_several_answers=bool(value_at(step, "params", "multiple_correct")),
            )
    return _Solver(is_multiple_choice=False, allows_several_answers=True)


def _read_sample(sample: Any, part: int, solver: _Solver) -> _SampleRecords:
    sample_id = as_key(value_at(sample, "id"))
    if sample_id is None:
        raise Refusal("a sample of this inspect_ai log has no id.")
    attachments = dict_at(sample, "attachments")
    output = value_at(sample, "output", "completion") or value_at(sample, "output", "choices", 0)
    completion = _text_of(output, attachments)
    question = _text_of(sample.get("input"), attachments)
    choices = [_text_of(str(choice), attachments) for choice in list_at(sample, "choices")]
    scores = dict_at(sample, "scores")
    record = Record(
        place=f"the sample {quoted(sample_id)}",
        answer=completion,
        keys=(sample_id,),
        key_columns=("id",),
        run=as_key(sample.get("epoch")) or "1",
        part=part,
        texts=[question],
        own_verdicts=_verdicts(scores),
        options=OptionList(choices) if choices else None,
        prompt="" if choices else question,
    )
    extracting_scorer = next((name for name in _EXTRACTING_SCORERS if name in scores), None)
    if extracting_scorer:
        extracted = _text_of(value_at(scores, extracting_scorer, "answer"), attachments)
        return record, replace(record, answer=extracted or completion, output=completion)
    if choices:
        # Its patterns are slow to compile, and most files are in another layout.
        from paribus.formats.importers.inspect_answers import chosen_indexes

        chosen = chosen_indexes(completion, len(choices), several_allowed=solver.allows_several_answers)
        # The multiple-choice solver and the choice scorer accept only an ANSWER: line. In any other log,
        # a completion without one is left to be read like an ordinary answer.
        if chosen or solver.is_multiple_choice or "choice" in scores:
            record = replace(record, chosen=chosen)
    return record, record


def _verdicts(scores: Mapping[str, Any]) -> dict[str, bool]:
    """Return the verdict of the first scorer that says right or wrong."""
    for score in scores.values():
        value = value_at(score, "value")
        if isinstance(value, str | int | float) and value in _VERDICTS:
            return {CORRECT: _VERDICTS[value]}
    return {}


def _text_of(content: Any, attachments: Mapping[str, Any]) -> str:
    """Return the text of a string, a message, or a list of messages or parts. Reasoning is left out."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_text_of(member, attachments) for member in content)))
    if isinstance(content, dict):
        return _text_of(content.get("message") or content.get("content") or content.get("text"), attachments)
    if isinstance(content, str) and content.startswith("attachment://"):
        return str(attachments.get(content.removeprefix("attachment://"), content))
    return content if isinstance(content, str) else ""
