"""Finding the same question in two revisions, so that answers to one can be scored on the other."""

from collections import Counter, defaultdict

from paribus.benchmark.dataset import Dataset, Item


def pair_items(source: Dataset, target: Dataset) -> dict[int, Item]:
    """Return, for each position scored in `target`, the item of `source` that is the same question.

    Items pair by explicit id, else by prompt hash, and never by position. Repeats pair in order.
    """
    by_key: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in source.hashed_items:
        by_key["prompt", item.prompt_hash].append(item)
        if source.has_ids and target.has_ids:
            by_key["id", item.id].append(item)

    pairs: dict[int, Item] = {}
    times_paired: Counter[tuple[str, str]] = Counter()
    for item in target.hashed_items:
        key = ("id", item.id) if ("id", item.id) in by_key else ("prompt", item.prompt_hash)
        if key not in by_key:
            continue
        same_prompt = [candidate for candidate in by_key[key] if candidate.prompt_hash == item.prompt_hash]
        candidates = same_prompt or by_key[key]
        repeat_key = (key[1], item.prompt_hash)
        pairs[item.position] = candidates[min(times_paired[repeat_key], len(candidates) - 1)]
        times_paired[repeat_key] += 1
    return pairs


def unchanged_positions(source: Dataset, target: Dataset) -> list[int]:
    """Return the positions in `target` whose prompt is what a system saw in `source`."""
    pairs = pair_items(source, target)
    return [
        item.position
        for item in target.hashed_items
        if item.position in pairs and pairs[item.position].prompt_hash == item.prompt_hash
    ]


def changed_positions(source: Dataset, target: Dataset) -> set[int]:
    """Return the positions in `target` whose prompt or gold is not that of `source`."""
    pairs = pair_items(source, target)
    return {
        item.position
        for item in target.hashed_items
        if (earlier := pairs.get(item.position)) is None
        or (earlier.prompt_hash, earlier.gold_hash) != (item.prompt_hash, item.gold_hash)
    }
