"""Parses the query string of a suite's page. The API's routes use the same class."""

from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from apps.boards.params import PageParams, parse_instant


class SuiteParams(PageParams):
    revision: str | None = Field(None, description="A label of the suite's. By default, the newest.")
    track: str | None = Field(None, description="By default, the first that every part has.")
    at: Annotated[datetime | None, BeforeValidator(parse_instant)] = Field(
        None, description="An ISO time, in UTC unless it names a zone. A date means the end of that day."
    )
    sort: str | None = Field(None, description="rank, system, or part:SLUG for that part's best score first.")
