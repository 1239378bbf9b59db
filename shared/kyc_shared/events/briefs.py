"""Work on due-diligence briefs."""

from kyc_shared.events import topics
from kyc_shared.events.envelope import Payload


class BriefRequested(Payload):
    """An analyst wants a first draft, or another. The subject is the brief."""

    type = "brief.requested"
    topic = topics.BRIEFS
    consumers = ("briefing",)

    run: int  # 1 for the first draft
    refocus: bool = False  # only the focus has changed, so the summaries stand
