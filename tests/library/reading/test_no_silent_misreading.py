"""A property test: a multiple-choice file is never given a wrong score without a warning.

However its answers are written, it gets the right verdicts, a refusal, or a warning that offers another
reading.
"""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus import Refusal
from paribus.benchmark.manifest import read_manifest
from paribus.formats.source import Source
from paribus.kinds.choice.scorer import ChoiceScorer
from paribus.loading.revision import load_revision
from paribus.predictions.reading import ReadingOptions, read_predictions
from paribus.scoring.results import Verdict
from tests.support.benchmarks import write_plain
from tests.support.layouts import json_lines, sheet
from tests.support.quiz import grid_of, workbook

# Options that read like letters, indexes, comments, headings and nothing at all.
OPTION_POOLS = [
    ["oak", "elm", "a tall ash", "yew"],
    ["B", "C", "A", "Si"],
    ["2", "0", "1", "3"],
    ["3", "1", "4", "2"],
    ["no", "#fff", "null", "answer"],
]
FORMS = {
    "text": lambda index, text: text,
    "letter": lambda index, text: "ABCD"[index],
    "index": lambda index, text: index,
    "index-from-1": lambda index, text: index + 1,
}
ANSWER_STYLES = FORMS | {
    "bracketed": lambda index, text: f"({'ABCD'[index]})",
    "circled": lambda index, text: "①②③④"[index],
    "letter and text": lambda index, text: f"{'ABCD'[index]}. {text}",
}
KEYS = {
    "id": lambda position, item: {"id": item["id"]},
    "id under another name": lambda position, item: {"문항": item["id"]},
    "position": lambda position, item: {"index": position},
    "position from 1": lambda position, item: {"no": position + 1},
    "question": lambda position, item: {"question": item["prompt"]},
    "order": lambda position, item: {},
}
LAYOUTS = {
    "JSON Lines": lambda rows: json_lines(rows).encode(),
    "wrapped JSON": lambda rows: json.dumps({"model": "m", "results": rows}).encode(),
    "JSON columns": lambda rows: json.dumps({name: [row[name] for row in rows] for name in rows[0]}).encode(),
    "CSV": lambda rows: sheet(rows).encode(),
    "TSV under a title": lambda rows: sheet(rows, "\t", title="My run\n\n").encode(),
    "CSV with no headings": lambda rows: sheet(rows).partition("\n")[2].encode(),
    "workbook": lambda rows: workbook(Data=grid_of(rows)),
}


@st.composite
def benchmarks(draw):
    """Draw the items of a small benchmark, and the form in which they give gold."""
    count = draw(st.integers(3, 9))
    pools = draw(st.lists(st.sampled_from(OPTION_POOLS), min_size=1, max_size=2))
    gold_as = draw(st.sampled_from(list(FORMS)))
    ids = draw(
        st.sampled_from(
            [[f"q{number}" for number in range(count)], [*range(1, count + 1)], [*range(50, 50 + count)]]
        )
    )
    items = []
    for position, item_id in enumerate(ids):
        options = draw(st.permutations(draw(st.sampled_from(pools))))
        gold = draw(st.integers(0, 3))
        prompt = f"Which is in the box with the number {position}?"
        items.append(
            {
                "id": item_id,
                "prompt": prompt,
                "options": options,
                "gold": FORMS[gold_as](gold, options[gold]),
                "right": gold,
            }
        )
    return items, gold_as


@st.composite
def files(draw, items, gold_as):
    """Draw a predictions file, and return its bytes and whether each of its answers is right."""
    chosen = [draw(st.sampled_from([item["right"], 0, 1, 2, 3])) for item in items]
    write_answer = ANSWER_STYLES[draw(st.sampled_from(list(ANSWER_STYLES)))]
    key = draw(st.sampled_from(list(KEYS)))
    layout = draw(st.sampled_from(list(LAYOUTS)))
    column = draw(st.sampled_from(["prediction", "pred", "answer", "output", "mine"]))
    gold_column = draw(st.sampled_from([None, None, "gold", "label", "answer", "정답"]))
    extras = draw(st.sets(st.sampled_from(["model", "seconds", "options", "comment"])))
    if layout == "CSV with no headings":
        extras -= {"options"}
    rows = []
    for position, (item, index) in enumerate(zip(items, chosen, strict=True)):
        shown_options = draw(st.permutations(item["options"])) if "options" in extras else item["options"]
        text = item["options"][index]
        values = {
            "model": "m-7b",
            "seconds": 0.5 + position,
            "options": json.dumps(shown_options),
            "comment": f"took {position} tries",
        }
        row = KEYS[key](position, item) | {name: values[name] for name in sorted(extras)}
        if gold_column:
            row[gold_column] = item["gold"]
        rows.append(row | {column: write_answer(shown_options.index(text), text)})
    if key != "order":
        rows = draw(st.permutations(rows))
    return LAYOUTS[layout](rows), [index == item["right"] for item, index in zip(items, chosen, strict=True)]


@pytest.mark.thorough
def test_a_file_is_never_misread_without_a_warning(tmp_path):
    outcomes = Counter()

    @settings(max_examples=600)
    @given(benchmarks(), st.data())
    def check(benchmark, data):
        items, gold_as = benchmark
        loaded = load_revision(
            read_manifest(write_plain(tmp_path, "choice", items, columns={"gold_as": gold_as}))
        )
        file, expected = data.draw(files(items, gold_as))
        try:
            reading = read_predictions(Source(file), loaded.dataset, loaded.protocol, ReadingOptions())
        except Refusal:
            outcomes["refused"] += 1
            return
        scorer = ChoiceScorer(loaded.protocol)
        actual = [
            scorer.score(item, reading.answers.get(item.position)).verdict is Verdict.CORRECT
            for item in loaded.dataset.items
        ]
        outcomes["right" if actual == expected else "warned"] += 1
        if actual != expected:
            assert any(warning.remedy for warning in reading.warnings), reading

    check()
    # Refusing everything would pass too.
    assert outcomes["right"] > 0.65 * outcomes.total(), outcomes
