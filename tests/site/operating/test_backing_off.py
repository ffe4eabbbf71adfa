"""An outage is logged ever more rarely."""

import logging

from apps.config.repeated_warnings import RepeatedWarnings


def warning(second, message):
    return logging.makeLogRecord({"levelno": logging.WARNING, "msg": message, "created": second})


def test_a_repeated_warning_is_logged_at_doubling_intervals_with_a_count():
    repeats = RepeatedWarnings()
    records = [warning(second, f"The disk is full\n[parameters: {second}]") for second in range(261)]
    logged = [record for record in records if repeats.filter(record)]
    assert [record.created for record in logged] == [0, 10, 30, 70, 150]
    assert "(and 79 more" in logged[-1].getMessage()
    assert repeats.filter(warning(261, "Something else"))
