"""Multiple choice: one field, whose value is one of the options."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from paribus.errors import Refusal, counted, quoted, some
from paribus.hashing import short_digest
from paribus.items_file import ItemsFile
from paribus.kinds.base import Means, Scorer
from paribus.manifests import Manifest
from paribus.plain.items import gold_column, read_items
from paribus.plain.kind import PlainKind
from paribus.plain.options import WAYS, Options, named_options, options_of
from paribus.plain.values import as_structure, is_blank, spelt
from paribus.protocols import Protocol
from paribus.revisions import Item, Revision
from paribus.runs import runs_in
from paribus.tables import Table
from paribus.verdicts import Finding, Gold, Result, Verdict


class ChoiceKind(PlainKind):
    name, version = "choice", 1
    metrics = {
        "accuracy": "Accuracy",
        "accuracy_norm": "Accuracy, normalised",
        "group_accuracy": "Group accuracy",
        "trap_rate": "Trap rate",
    }

    def protocol(self, settings: Table) -> Protocol:
        options = settings.any("options")
        if options is not None and not (
            isinstance(options, list)
            and len(options) > 1
            and all(isinstance(it, str | int) and not is_blank(it) for it in options)
        ):
            raise settings.refuse("options", "a list of two or more options")
        metric = settings.choice(
            "primary_metric", [each for each in self.metrics if each != "trap_rate"], "accuracy"
        )
        return Protocol(self.name, self.version, metric, {"options": [*map(spelt, options or ())]}, {})

    def settings(self, protocol: Protocol) -> dict[str, Any]:
        return {
            "primary_metric": protocol.primary_metric,
            **(protocol.options if protocol.options["options"] else {}),
        }

    def revision(self, file: ItemsFile, declared: Table, protocol: Protocol) -> Revision:
        options, gold = _options(file, declared, protocol), gold_column(file, declared)
        trap, way = (
            file.optional("trap", declared.text("trap")),
            declared.text("gold_as") and declared.choice("gold_as", WAYS),
        )
        accepted = named_options(gold, [row.values.get(gold) for row in file.rows], options, way)
        traps = named_options(
            trap or "", [row.values.get(trap) if trap else None for row in file.rows], options, way
        )
        for row, right, trapping in zip(file.rows, accepted, traps, strict=True):
            if not right:
                raise row.refuse(gold, "is empty")
            if len(trapping) > 1 or set(trapping) & set(right):
                raise row.refuse(trap, "must be one option, and not an accepted one")
        golds = [_gold(right, trapping) for right, trapping in zip(accepted, traps, strict=True)]
        return read_items(file, declared, golds, [each.shown for each in options])

    def check(self, protocol: Protocol, items: Sequence[Item]) -> None:
        if protocol.options["options"] and any(
            it.prompt["options"] != protocol.options["options"] for it in items
        ):
            raise Refusal("The options are part of every prompt, so other options need a new revision.")

    def scorer(self, protocol: Protocol, means: Means) -> Scorer:
        return ChoiceScorer(protocol)

    def glance(self, protocol: Protocol, item: Item, answer: Any) -> Result:
        return ChoiceScorer(protocol).score(item, answer, Gold())

    def applies(
        self, metric: str, protocol: Protocol, items: Sequence[Item], results: Sequence[Result]
    ) -> bool:
        if metric == "trap_rate":
            return any(_trap(item.gold) is not None for item in items)
        return super().applies(metric, protocol, items, results)

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> dict[str, list[Result]]:
        def letters(item: Item) -> list[str]:
            return [
                chr(65 + at)
                for at, text in enumerate(item.prompt["options"][:26])
                if text in _accepted(item.gold)
            ]

        shared = all(item.prompt["options"] == items[0].prompt["options"] for item in items)
        counts = Counter(
            each for item in items for each in (_accepted(item.gold) if shared else letters(item))
        )
        scorer = ChoiceScorer(protocol)
        return {
            f"Always {quoted(answer)}": [scorer.score(item, answer, Gold()) for item in items]
            for answer, _ in counts.most_common(1)
        }

    def chance(self, item: Item) -> float:
        options = item.prompt["options"]
        return sum(each in _accepted(item.gold) for each in options) / len(options)

    def read_gold(self, text: str, item: Item, protocol: Protocol) -> Any:
        options, given = Options.of(item), as_structure(text)
        found = [options.find(each) for each in (given if isinstance(given, list) else [text])]
        if not found or None in found:
            raise Refusal(f"Gold must be one of {some(options.texts, 10)}, or a JSON list of them.")
        trap = _trap(item.gold)
        return _gold([*dict.fromkeys(map(str, found))], [] if trap is None or trap in found else [trap])

    def gold_cells(
        self, gold: Any, file: ItemsFile, manifest: Manifest, protocol: Protocol
    ) -> dict[str, Any]:
        declared = Table(manifest.columns)
        trap = file.optional("trap", declared.text("trap"))
        return {gold_column(file, declared): _accepted(gold)} | ({trap: _trap(gold)} if trap else {})

    def restated(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        return {**columns, "gold_as": "text"}

    def as_asked(self, answer: Any, options: Sequence[str], item: Item) -> Any:
        """A harness may have shuffled the options, and its answers follow its own order."""
        ours, theirs = ([text.strip() for text in each] for each in (item.prompt["options"], options))
        if len(ours) != len(theirs):
            return answer
        shown = theirs if sorted(ours) == sorted(theirs) else ours
        if isinstance(answer, list) and len(answer) == len(shown):
            return answer if shown == ours else [answer[shown.index(text)] for text in ours]
        return Options(shown).by_letter(answer) or answer

    def doubts_of_answers(self, items: Sequence[Item], answers: Mapping[int, Any]) -> list[str]:
        places, both = [], []
        for item in items:
            for answer in runs_in(answers.get(item.position)) or [answers.get(item.position)]:
                options = Options.of(item)
                text, letter = options.by_text(answer), options.by_letter(answer)
                if text is None and (letter or spelt(answer).isdecimal()):
                    places.append((None if letter else spelt(answer), str(len(options.texts))))
                if text is not None and (letter or options.by_index(answer)) not in (None, text):
                    both.append(item.id)
        doubts = []
        if both and places:
            doubts.append(
                "Some answers are letters or indexes, "
                f"but on {counted(len(both), 'item')} the answer is also an option's "
                f"own text, and is read as that text: {some(both)}. Answer with the options' text throughout."
            )
        if all(given != "0" for given, _ in places) and any(given == last for given, last in places):
            doubts.append(
                "Indexes count from 0, but these seem to count from 1. If so, this score is wrong: "
                "use letters."
            )
        return doubts


class ChoiceScorer(Scorer):
    def __init__(self, protocol: Protocol) -> None:
        self._deciding = "accuracy_norm" if protocol.primary_metric == "accuracy_norm" else "accuracy"

    def doubts(self, item: Item, gold: Gold) -> list[Finding]:
        options = item.prompt["options"]
        repeated = [text for text, count in Counter(options).items() if count > 1]
        return [Finding("options", f"{some(repeated)} is there more than once.")] if repeated else []

    def score_one(self, item: Item, answer: Any, gold: Gold, *, alone: bool, explain: bool) -> Result:
        if is_blank(answer):
            return Result(Verdict.MISSING, detail="No answer.")
        options, accepted = Options.of(item), _accepted(item.gold)
        chosen, measures = options.find(answer), {}
        if chosen is None and isinstance(given := as_structure(answer), list | dict):
            numbers = options.log_probabilities(given)
            if numbers is None:
                detail = f"Log-probabilities must be one number for each of the {len(options.texts)} options."
                return Result(Verdict.FORMAT_ERROR, detail=detail)
            # As in lm-evaluation-harness: by length in characters, and the first of equals wins.
            normalised = [number / len(text) for number, text in zip(numbers, options.texts, strict=True)]
            picks = {
                name: options.texts[own.index(max(own))]
                for name, own in (("accuracy", numbers), ("accuracy_norm", normalised))
            }
            chosen, measures = (
                picks[self._deciding],
                {name: float(pick in accepted) for name, pick in picks.items()},
            )
        if chosen is None:
            return Result(
                Verdict.FORMAT_ERROR, detail=f"{quoted(spelt(answer))} is no option's text, letter or index."
            )
        said, trapped = short_digest(chosen), chosen == _trap(item.gold)
        if chosen in accepted:
            return Result(Verdict.CORRECT, 1.0, measures=measures, said=said)
        detail = f"Chose {quoted(chosen, 120)}{', the trap' * trapped}."
        return Result(
            Verdict.WRONG,
            0,
            detail,
            measures | ({"trap_rate": 1.0} if trapped else {}),
            signature=said,
            said=said,
        )


def _options(file: ItemsFile, declared: Table, protocol: Protocol) -> list[Options]:
    named = declared.names("options")
    if protocol.options["options"] and not named:
        return [Options(protocol.options["options"])] * len(file.rows)
    if protocol.options["options"]:
        raise Refusal("options is under both [columns] and [protocol]. Keep one.")
    columns = (
        [file.require("options", [name]) for name in named]
        if named
        else [file.require("options", ["options", "choices"])]
    )
    return [options_of(row, columns) for row in file.rows]


def _gold(accepted: list[str], traps: list[str]) -> Any:
    """As plain as it can be, since pages show it: a text, a list of them, or an object with the trap."""
    accepted = sorted(accepted)
    if traps:
        return {"accepted": accepted, "trap": traps[0]}
    return accepted if len(accepted) > 1 else accepted[0]


def _accepted(gold: Any) -> list[str]:
    return list(gold["accepted"] if isinstance(gold, dict) else gold if isinstance(gold, list) else [gold])


def _trap(gold: Any) -> str | None:
    return gold["trap"] if isinstance(gold, dict) else None
