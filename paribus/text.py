import re

# Control characters, lone surrogates, and the marks that reverse the text after them.
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e]")


def is_plain(text: str) -> bool:
    """Whether any database can hold it and any terminal show it. `isprintable` refuses too much."""
    return not _UNFIT.search(text)


def made_plain(text: str) -> str:
    return _UNFIT.sub("\ufffd", text)


def plain_lines(text: str) -> str:
    return "\n".join(made_plain(line.expandtabs(4)) for line in text.splitlines())


_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA) else text


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and text.lstrip("'").startswith(_FORMULA) else text
