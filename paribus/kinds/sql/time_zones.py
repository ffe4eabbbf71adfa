"""The `time_zone` of a protocol: a name such as Asia/Shanghai, or an offset from UTC such as +08:00."""

import re

from paribus.benchmark.toml_tables import invalid_value
from paribus.errors import Refusal, quoted

UTC = "UTC"
_NAMES_OF_UTC = re.compile(r"(?:Etc/)?(?:UTC|UCT|GMT(?:[-+]?0)?|Greenwich|Universal|Zulu)|Z", re.IGNORECASE)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])([0-9]{1,2})(?::?([0-5][0-9]))?", re.IGNORECASE)
_INVERTED_NAME = re.compile(r"Etc/GMT([-+])([0-9]{1,2})", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_/-]{0,63}")
# A server may list these, but they depend on its host or are copies of other zones.
_NOT_A_PLACE = re.compile(r"localtime|posixrules|Factory|(?:posix|right)/.*", re.IGNORECASE)


def parse_time_zone(text: str) -> str:
    """Return `UTC`, an offset written as +HH:MM, or a name that the engine must still look up."""
    if _NAMES_OF_UTC.fullmatch(text):
        return UTC
    if inverted := _INVERTED_NAME.fullmatch(text):
        sign = "-" if inverted[1] == "+" else "+"
        raise Refusal(
            f"[protocol] time_zone {quoted(text)} has an inverted sign: it means UTC{sign}{inverted[2]}. "
            'Give the offset itself, such as "+08:00" for eight hours ahead of UTC.'
        )
    if offset := _OFFSET.fullmatch(text):
        zone = f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
        if not -12 * 60 <= offset_minutes(zone) <= 14 * 60:
            raise invalid_value("protocol", "time_zone", "an offset from -12:00 to +14:00", text)
        return zone if offset_minutes(zone) else UTC
    if not _NAME.fullmatch(text) or _NOT_A_PLACE.fullmatch(text):
        raise invalid_value(
            "protocol", "time_zone", 'a name such as "Asia/Shanghai", or an offset such as "+08:00"', text
        )
    return text


def is_offset(zone: str) -> bool:
    return zone.startswith(("+", "-"))


def offset_minutes(offset: str) -> int:
    """Return how far an offset written as +HH:MM is ahead of UTC."""
    hours, minutes = offset[1:].split(":")
    total = 60 * int(hours) + int(minutes)
    return -total if offset.startswith("-") else total
