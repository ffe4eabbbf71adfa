"""A small SQL tokenizer for SQLite, PostgreSQL and MySQL, and the checks that need only tokens.

Its output goes into gold hashes and cache keys, so it must not change. A full parser such as sqlglot is
not used, because on BIRD and Spider it finds no more ties or clock calls, is slower to import and to run,
and cannot read the malformed answers that must be examined too.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import dropwhile

# These are fragments of a verbose regular expression, so the spaces in them are ignored.
_SPACE = r"[ \t\r\n\f\ufeff]+"
_STANDARD_COMMENT = r"--[^\n]* | /\*.*?(?:\*/|\Z)"
# MySQL runs what is in /*! */ and /*M! */, and a hint in /*+ */ can change a result, so those are kept.
_MYSQL_COMMENT = r"(?:\#|--(?=\s|\Z))[^\n]* | /\*(?!M?!|\+).*?(?:\*/|\Z)"
_STANDARD_QUOTED = r"""[xX]?'[^']*(?:''[^']*)*' | "[^"]*(?:""[^"]*)*" """
_STRING_WITH_ESCAPES = r"""'(?:[^'\\]++|\\.|'')*+'"""
_BACKTICK_QUOTED = r"`[^`]*(?:``[^`]*)*`"
_BRACKET_QUOTED = r"\[[^\[\]]*\]"
_DOLLAR_QUOTED = r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)"
_NUMBER_WORD_OR_OPERATOR = r"""
    (?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]))(?:[eE][-+]?\d+)? | [\w$]+
    | ->> | -> | <= | >= | <> | != | == | << | >> | \|\| | :: | .
"""

_COMMENTS_BY_DIALECT = {"sqlite": _STANDARD_COMMENT, "postgresql": _STANDARD_COMMENT, "mysql": _MYSQL_COMMENT}
_QUOTING_BY_DIALECT = {
    "sqlite": (_STANDARD_QUOTED, _BACKTICK_QUOTED, _BRACKET_QUOTED),
    "postgresql": (f"[eE]{_STRING_WITH_ESCAPES}", _STANDARD_QUOTED, _DOLLAR_QUOTED),
    "mysql": (f"[xX]?{_STRING_WITH_ESCAPES}", _STRING_WITH_ESCAPES.replace("'", '"'), _BACKTICK_QUOTED),
}
_LINE_COMMENT = re.compile(r"--[^\r\n]*")
_COMMENT_DELIMITER = re.compile(r"/\*|\*/")


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    """Return a pattern that matches white space, a comment or a token. Only a token sets group 1."""
    comment = _COMMENTS_BY_DIALECT[dialect]
    quoted = "|".join(_QUOTING_BY_DIALECT[dialect])
    return re.compile(
        f"{_SPACE} | {comment} | ({quoted} | {_NUMBER_WORD_OR_OPERATOR})", re.VERBOSE | re.DOTALL
    )


def tokens(sql: str, dialect: str = "sqlite") -> list[str]:
    """Split SQL into tokens, dropping white space and comments. Stored gold hashes are made from these."""
    pattern = _pattern(dialect)
    if pattern.groups == 1:
        return list(filter(None, pattern.findall(sql)))
    return [token for match in pattern.finditer(sql) if (token := match[1])]


def tokens_with_offsets(sql: str, dialect: str = "sqlite") -> list[tuple[int, str]]:
    """Return the offset and the text of each token, exactly as the engine would split them."""
    if dialect == "postgresql":
        return list(_postgresql_tokens(sql))
    return [(match.start(), match[1]) for match in _pattern(dialect).finditer(sql) if match[1]]


def _postgresql_tokens(sql: str) -> Iterator[tuple[int, str]]:
    """Yield tokens by PostgreSQL's rules: block comments nest, and a carriage return ends a line comment.

    `tokens` follows neither rule, because gold hashes must stay as they are.
    """
    pattern = _pattern("postgresql")
    position = 0
    while position < len(sql):
        if sql.startswith("/*", position):
            position = _end_of_nested_comment(sql, position)
            continue
        match = _LINE_COMMENT.match(sql, position)
        if match is None:
            match = pattern.match(sql, position)
            assert match
            if match[1]:
                yield position, match[1]
        position = match.end()


def _end_of_nested_comment(sql: str, start: int) -> int:
    depth = 0
    for delimiter in _COMMENT_DELIMITER.finditer(sql, start):
        depth += 1 if delimiter[0] == "/*" else -1
        if depth == 0:
            return delimiter.end()
    return len(sql)


def holds_no_sql(sql: str, dialect: str = "sqlite") -> bool:
    """Return whether the text has nothing but white space, comments and semicolons."""
    if sql[:1].isalpha():
        return False
    for match in _pattern(dialect).finditer(sql):
        token = match[1]
        if token and token != ";" and not token.isspace():
            return False
    return True


def first_statement(sql: str, dialect: str = "sqlite") -> str:
    """Return the text before the semicolon that ends the first statement."""
    before_semicolon, _, after_semicolon = sql.partition(";")
    if not after_semicolon.strip():
        return before_semicolon
    for offset, token in tokens_with_offsets(sql, dialect):
        if token == ";":
            return sql[:offset]
    return sql


def has_several_statements(sql: str, dialect: str = "sqlite") -> bool:
    """Return whether anything but comments follows the first statement, which official scorers refuse."""
    if ";" not in sql.rstrip()[:-1]:
        return False
    all_tokens = (token for _, token in tokens_with_offsets(sql, dialect))
    from_first_statement = list(dropwhile(lambda token: token == ";", all_tokens))
    return ";" in from_first_statement[:-1]


def strip_final_semicolons(sql: str) -> str:
    """Remove closing semicolons, which a server sometimes takes for the start of a second statement."""
    return sql.strip().rstrip("; \t\r\n")
