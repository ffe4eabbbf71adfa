import re

_TOKEN = re.compile(
    r"""
    [ \t\r\n\f\ufeff]+ | --[^\n]* | /\*.*?(?:\*/|\Z)
    | (
        [xX]?'[^']*(?:''[^']*)*' | "[^"]*(?:""[^"]*)*" | `[^`]*(?:``[^`]*)*` | \[[^\[\]]*\]
        | (?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]))(?:[eE][-+]?\d+)? | [\w$]+
        | ->> | -> | <= | >= | <> | != | == | << | >> | \|\| | ::
        | .
    )
    """,
    re.VERBOSE | re.DOTALL,
)


def tokens(sql: str) -> list[str]:
    """Without white space and comments. This goes into gold hashes, which are stored data."""
    return [token for token in _TOKEN.findall(sql) if token]


def placed_tokens(sql: str) -> list[tuple[int, str]]:
    """Each token, after the offset at which it starts."""
    return [(match.start(), match[1]) for match in _TOKEN.finditer(sql) if match[1]]


def is_blank(sql: str) -> bool:
    return all(not match[1] or match[1] == ";" or match[1].isspace() for match in _TOKEN.finditer(sql))


def first_statement(sql: str) -> str:
    return sql[: next((match.start() for match in _TOKEN.finditer(sql) if match[1] == ";"), len(sql))]


def has_several_statements(sql: str) -> bool:
    """Whether anything but comments follows the first statement, which the official scorers refuse."""
    if ";" not in sql:
        return False
    found = tokens(sql)
    start = next((index for index, token in enumerate(found) if token != ";"), len(found))
    return ";" in found[start:-1]


def without_end(sql: str) -> str:
    """A server takes one closing semicolon for a second, empty statement in some places."""
    return sql.strip().rstrip("; \t\r\n")
