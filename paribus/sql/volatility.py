"""Whether a query's text asks for the time, or for chance."""

from paribus.sql.tokens import tokens

_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "'now'", '"now"'}
# Each gives the present when it has this many arguments.
_CLOCK_CALLS = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
_RANDOM_CALLS = {"random", "randomblob"}


def clock_reads(sql: str) -> list[str]:
    words = [word.casefold() for word in tokens(sql)]
    found = [word for word in words if word in _CLOCK_WORDS]
    found += [f"{name}()" for name, count in _calls(words) if _CLOCK_CALLS.get(name) == count]
    return list(dict.fromkeys(found))


def random_reads(sql: str) -> list[str]:
    words = [word.casefold() for word in tokens(sql)]
    return list(dict.fromkeys(f"{name}()" for name, _ in _calls(words) if name in _RANDOM_CALLS))


def _calls(words: list[str]) -> list[tuple[str, int]]:
    """The word before each pair of brackets, and the number of arguments in them."""
    found, opened = [], []
    for index, word in enumerate(words):
        if word == "(":
            opened.append([index, 1])
        elif word == "," and opened:
            opened[-1][1] += 1
        elif word == ")" and opened:
            start, count = opened.pop()
            found.append((words[start - 1], count if index > start + 1 else 0))
    return found
