"""Applies a batch of events to the book and to the monitoring threads."""

from collections.abc import Callable
from typing import Any

from kyc_monitoring import applications, book, renewals, restrictions, signal_cases
from kyc_monitoring.applications import Decided
from kyc_monitoring.book import Customer
from kyc_monitoring.cases import NAME, cases_of
from kyc_monitoring.hits import Desk
from kyc_shared.events import Event
from kyc_shared.events.cases import CaseDecided
from kyc_shared.events.customers import CustomerApproved, RenewalRejected
from kyc_shared.events.lists import ListChanged
from kyc_shared.events.restrictions import (
    RestrictionApplied,
    RestrictionResolved,
    RestrictionReviewed,
)
from kyc_shared.events.signals import SignalRaised
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.customers import ask_for_screening
from kyc_shared.platform import Platform

TYPES = (
    CustomerApproved,
    CaseDecided,
    ListChanged,
    RenewalRejected,
    RestrictionApplied,
    RestrictionResolved,
    RestrictionReviewed,
    SignalRaised,
)


class Handler:
    def __init__(self, platform: Platform, wake_rescreening: Callable[[], None]) -> None:
        self._platform, self._wake = platform, wake_rescreening

    async def __call__(self, tx: Transaction, events: list[Event[Any]]) -> None:
        decided = [event for event in events if isinstance(event.data, Decided)]
        renewing = []
        for application in await applications.read(self._platform, tx, decided):
            if id_ := application.event.outcome.inputs.renews:
                renewing.append((id_, application))
            else:
                applications.enrol(tx, application)
        # The workers find list changes in the database. The event only saves them a wait.
        if any(isinstance(event.data, ListChanged) for event in events):
            self._wake()
        others = [e for e in events if not isinstance(e.data, Decided | ListChanged)]
        subjects = {event.subject for event in others} | {id_ for id_, _ in renewing}
        if not subjects:
            return
        await tx.flush()
        async with cases_of(tx, subjects) as cases:
            desk = Desk(self._platform, tx, cases)
            customers = await book.load(self._platform, tx, subjects)
            for id_, application in renewing:
                customer = customers.get(id_)
                if customer and customer.active and customer.tenant == application.box.tenant:
                    await renewals.note_application(tx, cases, customer, application)
            for event in others:
                customer = customers.get(event.subject)
                ours = customer if customer and customer.tenant == event.tenant else None
                if not await self._apply(desk, event, ours):
                    detail = {"event_id": event.id, "type": event.data.type}
                    tx.audit(event.tenant, event.subject, NAME, "event.ignored", **detail)
            for customer in customers.values():
                customer.box.store(tx)

    async def _apply(self, desk: Desk, event: Event[Any], customer: Customer | None) -> bool:
        """Whether the event was wanted."""
        match event.data:
            case SignalRaised():
                await signal_cases.note_signal(self._platform, desk.tx, desk.cases, event)
                return True
            case CaseDecided():
                return await _decide(desk, event, customer)
            case RestrictionReviewed() if customer:
                return await desk.review_restriction(customer, event.data)
            case RestrictionApplied() | RestrictionResolved() if customer:
                return await restrictions.note_reply(self._platform, desk.tx, customer, event)
        return False


async def _decide(desk: Desk, event: Event[CaseDecided], customer: Customer | None) -> bool:
    case, decision = desk.cases.by_id(event.subject, event.data.case_id), event.data.decision
    if case is None or case.tenant != event.tenant:
        return False
    ruling = await desk.cases.decide(case, decision)
    if ruling is None or customer is None:
        return True
    if decision.decision == "request_more":
        if customer.active and decision.check == "sanctions":
            ask_for_screening(desk.tx, customer.tenant, customer.id, customer.subjects)
        elif customer.active:
            person = decision.deciders[-1].person
            await renewals.invite(desk.tx, desk.cases, customer, "renewal_requested", person)
    elif case.concern == "hits":
        await desk.note_ruling(customer, ruling, case.id)
    elif case.concern == "renewal":
        await renewals.note_ruling(desk.tx, customer, ruling, case.id)
    return True
