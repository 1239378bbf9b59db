"""Writes one brief from files, in this process, with no stack."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from kyc_briefing.flow.asking import Models
from kyc_briefing.flow.desk import LocalDesk, draft_name, focus_name, new_decoders
from kyc_briefing.flow.graph import advance, build_graph
from kyc_briefing.flow.run import Run
from kyc_briefing.writing.compose import Draft
from kyc_briefing.writing.sources import Sources


async def write_brief(
    files: list[Path],
    models: Models,
    focus: str = "",
    show: Callable[[dict[str, Any]], None] = lambda progress: None,
) -> tuple[Draft, Sources, dict[str, Any]]:
    """The draft, the documents that it rests on, and the tokens used."""
    async with new_decoders() as decoders:
        desk = LocalDesk(files, decoders)
        await desk.put(focus_name(1), focus)
        run = Run(models, desk, [str(index) for index in range(len(files))])
        async for progress in advance(build_graph(InMemorySaver()), "brief", run, 1):
            show(progress)
    (draft,) = await desk.get([draft_name(1)])
    return Draft(**draft), run.sources, desk.tokens
