"""The logs of inspect_ai: JSON, or a ZIP with a member for each sample and epoch."""

import io
import json
import re
import sys
import zlib
from collections.abc import Collection
from typing import Any

from paribus.errors import Refusal, naming
from paribus.files import MOST_BYTES, MOST_ROWS, decode, parse_json_values
from paribus.layouts.rows import CONTEXT, LOGGED, OPTIONS, RUN, Rows

# Most of a sample is its transcript, which is dropped member by member.
_MOST_UNPACKED = 10 * MOST_BYTES
_KEPT = ("id", "epoch", "input", "choices", "output")
# What inspect_ai's multiple-choice solver asks for. As there, one at the start of a line comes first.
_CHOSEN = [re.compile(rf"(?im){start}ANSWER\s*+:\s*+([A-Z0-9 ,]{{1,60}}+)(?=\r?$|\.)") for start in ("^", "")]


def unzipped(data: bytes) -> bytes:
    """An .eval file as the JSON log that it stands for. Anything else comes back as it is."""
    if not data.startswith(b"PK\x03\x04"):
        return data
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not {"header.json", "_journal/start.json"} & set(archive.namelist()):
                return data
            # A sample that was retried is written again under its name, and the last one counts.
            members = {
                it.filename: it for it in archive.infolist() if re.fullmatch(r"samples/.*\.json", it.filename)
            }
            sizes = [each.file_size for each in members.values()]
            if len(sizes) > MOST_ROWS or sum(sizes) > _MOST_UNPACKED or max(sizes, default=0) > MOST_BYTES:
                raise Refusal(
                    f"the log passes the limit of {_MOST_UNPACKED // 2**20:,} MB when it is unpacked."
                )
            samples = []
            for name, member in members.items():
                with naming(repr(name)):
                    samples.append(_kept(parse_json_values(decode(archive.read(member)))[0]))
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError, OSError):
        raise Refusal(
            "the ZIP archive is damaged, or was cut short. If it is a workbook, save the sheet as CSV."
        ) from None
    return json.dumps({"eval": {"task": ""}, "samples": samples}).encode()


def read(text: str, names: Collection[str]) -> Rows | None:
    if '"eval"' not in text or not text.lstrip().startswith("{"):
        return None
    logs = parse_json_values(text)
    if not all(
        isinstance(log, dict) and isinstance(log.get("eval"), dict) and "task" in log["eval"] for log in logs
    ):
        return None
    if not all(isinstance(log.get("samples"), list) and log["samples"] for log in logs):
        raise Refusal("this inspect_ai log holds no samples. Run it with log_samples on.")
    return [_row(_kept(sample), number) for number, log in enumerate(logs) for sample in log["samples"]]


def _kept(sample: Any) -> dict[str, Any]:
    if not (isinstance(sample, dict) and "id" in sample):
        raise Refusal("a sample of this inspect_ai log has no id.")
    attachments = sample.get("attachments") if isinstance(sample.get("attachments"), dict) else {}
    output = sample["output"] if isinstance(sample.get("output"), dict) else {}
    choices = output.get("choices")
    completion = _text(
        output.get("completion") or (choices[:1] if isinstance(choices, list) else None), attachments or {}
    )
    kept = {name: sample.get(name) for name in _KEPT}
    return kept | {
        "input": _text(sample.get("input"), attachments or {}),
        "output": {"completion": completion},
    }


def _text(content: Any, attachments: dict[str, Any]) -> str:
    """Of a string, a message, or a list of messages or parts. A model's reasoning is not its answer."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_text(each, attachments) for each in content)))
    if isinstance(content, dict):
        return _text(content.get("message") or content.get("content") or content.get("text"), attachments)
    if isinstance(content, str) and content.startswith("attachment://"):
        return str(attachments.get(content.removeprefix("attachment://"), content))
    return content if isinstance(content, str) else ""


def _row(sample: dict[str, Any], log: int) -> dict[str, Any]:
    answer, options = sample["output"]["completion"], sample["choices"]
    options = [*map(str, options)] if isinstance(options, list) else []
    if options and (chosen := next(filter(None, (each.search(answer) for each in _CHOSEN)), None)):
        answer = chosen[1].strip()
    run = 1000 * log + (sample["epoch"] if isinstance(sample["epoch"], int) else 1)
    return {
        "id": sample["id"],
        RUN: run,
        CONTEXT: sample["input"],
        OPTIONS: options,
        f"{LOGGED}completion": answer,
    }
