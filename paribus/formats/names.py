"""Guessing what a column, or a key of a JSON object, holds from its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# These lists hold names as `normalize_name` gives them. KEY_NAMES goes from the likeliest id to the least
# likely.
KEY_NAMES = (
    *("questionid", "qid", "itemid", "instanceid", "exampleid", "sampleid", "customid", "id", "key"),
    *("index", "idx", "position", "sqlidx", "row", "no", "number", "unnamed0"),
)
# The column for a DataFrame's unnamed index. It numbers the items only if its values fit and no other's do.
FRAME_INDEX = "frame index"
QUESTION_NAMES = ("question", "questiontext", "nl", "nlq", "utterance")
DATABASE_NAMES = ("dbid", "database", "db", "dbname", "databasename", "databaseid")
OPTIONS_NAMES = ("shuffledoptions", "shuffledchoices", "options", "choices", "endings")
ANSWER_NAMES = ("answer", "prediction", "predictions", "pred", "output", "response", "completion")
RUN_NAMES = frozenset(
    name + ending for name in ("run", "epoch", "seed", "repeat", "trial") for ending in ("", "id", "number")
)

# These may also name an item or its answer, so they are a run only if nothing else is.
SAMPLE_NAMES = ("sample", "samplenumber", "sampleindex", "sampleidx", "sampleid")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_GOLD_WORD = re.compile(
    r"gold\w*|groundtruth|truth|gt|refs?|references?|targets?|expected|true|correct|labels?"
)
_PREDICTION_WORD = re.compile(r"pred\w*|generat\w*|extracted|parsed")
_VERDICT_WORDS = {
    "correct",
    "iscorrect",
    "correctness",
    "right",
    "match",
    "acc",
    "accuracy",
    "em",
    "ex",
    "score",
}
_SYSTEM_WORDS = {"model", "llm", "my"}
_ANSWER_WORDS = {
    *("answers", "outputs", "responses", "completions", "hypothesis", "translation"),
    *("answer", "output", "response", "completion", "reply", "solution"),
    *("choice", "letter", "option", "logprobs", "sql", "query"),
}
# A name that ends in one of these describes the system's input, or a fact about its run.
_METADATA_WORDS = {
    *("prompt", "input", "instruction", "schema", "evidence", "hint", "options", "context", "passage"),
    *("category", "subject", "topic", "difficulty", "split", "source", "task", "date", "timestamp"),
    *(
        "correct",
        "status",
        "time",
        "seconds",
        "ms",
        "latency",
        "tokens",
        "length",
        "cost",
        "confidence",
        "score",
    ),
}
# These may be a system's own words, but are not its answer.
_COMMENTARY_WORDS = {"error", "reasoning", "explanation", "choices"}


def normalize_name(name: str) -> str:
    """Normalize a name, so that `question_id`, `Question ID` and `questionId` all give `questionid`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name))).casefold()


def words_of(name: str) -> list[str]:
    """Split a name in snake case, camel case or plain words into lower-case words."""
    return [word.casefold() for word in _WORD.findall(name)]


def is_prediction_name(name: str) -> bool:
    """Return whether the name says that a system gave the value, as `pred` and `model_answer` do."""
    words = words_of(name)
    if any(map(_PREDICTION_WORD.fullmatch, words)):
        return True
    return len(words) > 1 and words[0] in _SYSTEM_WORDS and words[-1] in (*_ANSWER_WORDS, "label")


def is_answer_name(name: str) -> bool:
    """Return whether the name suggests an answer, which may be a system's or the gold."""
    return is_prediction_name(name) or not _ANSWER_WORDS.isdisjoint(words_of(name))


def is_gold_name(name: str) -> bool:
    """Return whether the name suggests gold.

    The first word that suggests gold or a prediction decides: `gold_prediction` is gold, and
    `predicted_label` is not.
    """
    for word in words_of(name):
        if _GOLD_WORD.fullmatch(word):
            return True
        if _PREDICTION_WORD.fullmatch(word) or (word in _SYSTEM_WORDS and is_prediction_name(name)):
            return False
    return False


def is_verdict_name(name: str) -> bool:
    """Return whether a column of true and false under this name says which answers are right."""
    return not _VERDICT_WORDS.isdisjoint(words_of(name)[-1:])


def is_metadata_name(name: str) -> bool:
    """Return whether the name suggests something that no system wrote, such as a prompt or a latency."""
    if name == FRAME_INDEX:
        return True
    # A column named only "model" holds its name, where "my_model" may hold its answers.
    return normalize_name(name) in ("model", "modelname") or not _METADATA_WORDS.isdisjoint(
        words_of(name)[-1:]
    )


def is_context_name(name: str) -> bool:
    """Return whether the name suggests something that accompanies an answer: metadata or commentary."""
    return is_metadata_name(name) or not _COMMENTARY_WORDS.isdisjoint(words_of(name)[-1:])


def columns_named(columns: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Return the columns whose folded name is in `wanted`, in the order of `wanted`.

    A nested column such as `doc.id` matches by its last part, and comes after a top-level one of that name.
    """
    folded = {column: normalize_name(column.rpartition(".")[2]) for column in columns}
    matching = [column for column, name in folded.items() if name in wanted]
    return sorted(matching, key=lambda column: (wanted.index(folded[column]), "." in column))
