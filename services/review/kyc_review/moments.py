"""A time that a caller gives, in a form that the database can take."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator


def _usable(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("must be in a year from 1970 to 9998")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


Moment = Annotated[datetime, AfterValidator(_usable)]
