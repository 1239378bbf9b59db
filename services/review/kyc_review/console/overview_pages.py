"""The overview."""

import asyncio
import math
from typing import Literal

from fastapi import Request
from starlette.responses import Response

from kyc_review.console.shell import Staff, pages
from kyc_shared import web
from kyc_shared.web.filters import UNITS

# Just after a start, a large tenant's figures are still being counted. The page waits for them.
PATIENCE_S = 0.15

router = web.page_router()


def axis_top(value: float) -> int:
    """A round number at or above the value, whose half is whole too."""
    highest = max(2, value)
    power = 10 ** math.floor(math.log10(highest / 2))
    return int(
        next(step * power for step in (2, 4, 6, 8, 10, 12, 16, 20) if step * power >= highest)
    )


def time_unit(longest_s: float) -> tuple[str, int]:
    return next((unit for unit in UNITS if longest_s >= 2 * unit[1]), ("s", 1))


pages.env.globals.update(axis_top=axis_top, time_unit=time_unit)


@router.get("/overview")
async def overview(
    request: Request, caller: Staff, days: Literal["7", "30", "90"] = "30"
) -> Response:
    try:
        async with asyncio.timeout(PATIENCE_S):
            figures = await request.app.state.overview.get(caller.tenant, int(days))
    except TimeoutError:
        return pages.render(request, "overview_pending.html")
    return pages.render(request, "overview.html", figures=figures, day_count=int(days))
