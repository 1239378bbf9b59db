"""Faust's windowed tables, and the agent that fills them from marks.

Each table is rebuilt from its changelog at a restart.
"""

from typing import Any

import faust
from pydantic import ValidationError

from kyc_monitoring.signals import rules
from kyc_monitoring.signals.marking import PARCEL
from kyc_monitoring.signals.rules import Mark, key_of
from kyc_shared import alerts
from kyc_shared.events.signals import SignalRaised
from kyc_shared.loops import through_outages
from kyc_shared.platform import Platform
from kyc_shared.policy.monitoring import MAX_SIGNAL_WINDOW_HOURS, MonitoringPolicy

MARKS = "kyc.signals-marks"
HOUR_S = 3600
SURGE_BUCKETS = rules.RECENT_BUCKETS + rules.BASELINE_BUCKETS


class Windows:
    def __init__(self, platform: Platform, app: faust.App) -> None:
        self._platform = platform
        kept_s = MAX_SIGNAL_WINDOW_HOURS * HOUR_S
        self.marks = app.topic(MARKS, internal=True, value_serializer="raw", retention=kept_s)
        self._sharers: Any = app.Table("sharers", default=list).tumbling(HOUR_S, expires=kept_s)
        self._counts: Any = app.Table("counts", default=int).tumbling(
            rules.SURGE_BUCKET_S, expires=rules.SURGE_BUCKET_S * SURGE_BUCKETS
        )
        # An event can arrive twice, and a count could not tell.
        self._counted: Any = app.Table("counted", default=bool).tumbling(HOUR_S, expires=2 * HOUR_S)
        self._alerted_in: dict[str, object] = {}  # the bucket of each key's last alert
        app.agent(self.marks, name="count")(self._count)

    async def _count(self, stream: Any) -> None:
        async for each in stream.events():
            try:
                parcel = PARCEL.validate_json(each.message.value or b"")
            except ValidationError:
                continue
            for mark in parcel:
                # Faust acknowledges an event whose agent raised, so an outage is waited out here.
                policy = await through_outages(self._platform.policies.in_force, mark["tenant"])
                count = self._count_surge if mark["kind"] in rules.SURGES else self._count_sharer
                await count(mark, policy.monitoring)

    async def _count_sharer(self, mark: Mark, policy: MonitoringPolicy) -> None:
        key = key_of(mark)
        window = self._sharers[key]
        hours = range(policy.signal_window_hours, -1, -1)
        earlier = [member for hour in hours for member in window.delta(hour * HOUR_S)]
        if mark["member"] in earlier or len(earlier) >= rules.MAX_LINKED:
            return
        sharers = [*earlier, mark["member"]]
        # Before the table changes, so that a crash in between repeats the signal and loses none.
        if rules.is_worth_a_case(mark["kind"], len(sharers), policy):
            await through_outages(self._raise_signal, mark, sharers)
        self._sharers[key] = [*window.current(), mark["member"]]

    async def _count_surge(self, mark: Mark, policy: MonitoringPolicy) -> None:
        key = key_of(mark)
        seen = f"{key}/{mark['member']}"
        if self._counted[seen].current() or self._counted[seen].delta(HOUR_S):
            return
        self._counted[seen] = True
        self._counts[key] += 1
        window = self._counts[key]
        bucket = window.event.message.timestamp // rules.SURGE_BUCKET_S
        recent = _total(window, range(rules.RECENT_BUCKETS))
        if (
            recent < rules.surge_minimum(mark["kind"], policy)
            or self._alerted_in.get(key) == bucket
        ):
            return
        before = _total(window, range(rules.RECENT_BUCKETS, SURGE_BUCKETS))
        usual = before * rules.RECENT_BUCKETS / rules.BASELINE_BUCKETS
        if recent >= policy.surge_factor * usual:
            await through_outages(self._raise_alert, mark, recent, round(usual))
            self._alerted_in[key] = bucket

    async def _raise_signal(self, mark: Mark, sharers: list[str]) -> None:
        signal = SignalRaised(kind=mark["kind"], value=mark["value"], applications=sharers)
        async with self._platform.transaction() as tx:
            tx.emit(mark["tenant"], sharers[0], signal)

    async def _raise_alert(self, mark: Mark, recent: int, usual: int) -> None:
        async with self._platform.transaction() as tx:
            detail = {"in_ten_minutes": recent, "usual": usual}
            alerts.raise_alert(tx, mark["tenant"], mark["kind"], mark["value"], **detail)


def _total(window: Any, buckets_back: range) -> int:
    return sum(window.delta(back * rules.SURGE_BUCKET_S) for back in buckets_back)
