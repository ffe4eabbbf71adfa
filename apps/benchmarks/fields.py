import json
from typing import Any

from django.db import models


class ExactJSONField(models.Field):
    """JSON kept as ASCII text. PostgreSQL's own JSON refuses NUL and lone surrogates, and reorders keys."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str:
        return json.dumps(value)

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else json.loads(value)
