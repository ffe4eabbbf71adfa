"""The frontier of score against something that is spent, such as money: the rows that none outdoes."""

from collections.abc import Callable, Iterable

from apps.boards.rules.ranking import Row


def frontier(rows: Iterable[Row], spent: Callable[[Row], float | None]) -> list[Row]:
    """Return, cheapest first, each row for which no other is as good in both respects and better in one.

    A row that does not declare what it spent is left out.
    """
    points = [
        ((amount, row.scale.without_noise(row.sort_key)), row)
        for row in rows
        if (amount := spent(row)) is not None
    ]
    points.sort(key=lambda point: point[0])
    best: tuple[float, float] | None = None
    on_frontier = []
    for position, row in points:
        if best is None or position[1] < best[1] or position == best:
            best = position
            on_frontier.append(row)
    return on_frontier
