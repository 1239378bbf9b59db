"""The brief's graph. Its state holds references, counts and codes, and never a report's text.

load → summarise (one Send a section) → budget ⇄ collapse → reduce → verify → review
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from itertools import islice, zip_longest
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send, interrupt

from kyc_briefing import meters
from kyc_briefing.flow import notes as prompts
from kyc_briefing.flow.desk import draft_name, focus_name
from kyc_briefing.flow.notes import Note
from kyc_briefing.flow.run import DONE, Run
from kyc_briefing.problems import in_words
from kyc_briefing.writing.compose import Draft, compose
from kyc_briefing.writing.coverage import coverage_of
from kyc_briefing.writing.edits import checked
from kyc_shared.graphs.runner import Graph

MAX_COLLAPSES = 4
# A super-step's cost grows faster than its tasks, so sections go out in waves of this many rounds.
WAVE_ROUNDS = 48
MAX_WAVE = 1000


def merged(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """By key, so that neither the order of results nor a repeat of one can matter."""
    return old | new


class State(TypedDict, total=False):
    run: int  # counts the drafts asked for; the names of saved work end with it
    reports: list[str]
    readable: list[str]  # the documents that could be read
    sent: int  # how many sections the waves so far have covered
    wave: list[str]
    summaries: Annotated[dict[str, str], merged]  # by report and section
    failed: dict[str, str]  # the reason for each section that has no summary
    level: int
    notes: list[str]  # the saved notes of this level
    groups: list[list[int]]  # how the next collapse pass divides them
    collapsed: Annotated[dict[str, str], merged]  # by run, level and group
    keep: int | None  # how many notes fit, if collapsing did not make them all fit
    earlier: list[str]  # the notes of lower levels, for their counts of withheld statements
    fork_from: str  # the checkpoint after the summaries
    reduced: str
    approved: int  # the version


class Task(TypedDict):
    key: str


class Group(TypedDict):
    key: str
    notes: list[str]
    span: list[int]


async def load(state: State, runtime: Runtime[Run]) -> State:
    runtime.stream_writer({"stage": "reading"})
    await runtime.context.load()
    afresh: State = {"sent": 0, "wave": [], "failed": {}, "level": 0, "earlier": [], "keep": None}
    return afresh | {"fork_from": "", "readable": runtime.context.readable}


async def next_wave(state: State, runtime: Runtime[Run]) -> State:
    run = runtime.context
    await run.load()
    outcomes = {key: state["summaries"][key] for key in state["wave"]}
    failed = state["failed"] | {key: code for key, code in outcomes.items() if code != DONE}
    size = min(WAVE_ROUNDS * run.models.settings.brief_concurrency, MAX_WAVE)
    wave = list(islice(run.sections, state["sent"], state["sent"] + size))
    if wave:
        runtime.stream_writer(
            {"stage": "summarising", "done": state["sent"], "of": len(run.sections)}
        )
    return {"wave": wave, "sent": state["sent"] + len(wave), "failed": failed}


async def fan_out(state: State) -> list[Send] | str:
    return [Send("summarise", {"key": key}) for key in state["wave"]] or "gather"


async def summarise(state: Task, runtime: Runtime[Run]) -> State:
    await runtime.context.load()
    outcome = await runtime.context.summarise(state["key"])
    runtime.stream_writer({"stage": "summarising", "step": 1})
    return {"summaries": {state["key"]: outcome}}


async def gather(state: State, runtime: Runtime[Run]) -> State:
    run, name = runtime.context, f"notes_{state['run']}"
    await run.load()
    notes, faults = await run.section_notes()
    if run.models.reduce:
        notes = await asyncio.to_thread(lambda: prompts.extracted_notes(run.analysis)) + notes
    await run.save_notes(name, notes, faults)
    return {"notes": [name]}


async def budget(state: State, runtime: Runtime[Run]) -> State:
    """Count the notes in the reduce model's own tokens, and plan a collapse if they do not fit."""
    run = runtime.context
    await run.load()
    notes, _ = await run.saved_notes(state["notes"])
    if not (run.models.reduce and notes):
        return {"groups": []}
    if state["level"] >= MAX_COLLAPSES:
        groups = await _groups(run, run.notes.shown(_in_turn(notes)), 0)
        return {"groups": [], "keep": groups[0][1] if len(groups) > 1 else None}
    groups = await _groups(run, run.notes.shown(notes), 0)
    if len(groups) > 1:
        runtime.stream_writer({"stage": "collapsing", "done": state["level"], "of": MAX_COLLAPSES})
    return {"groups": groups if len(groups) > 1 else []}


async def _groups(run: Run, lines: list[str], offset: int) -> list[list[int]]:
    """Divide lines into runs, each of which has been counted and fits."""
    text = "\n".join(lines)
    # No text has ten characters a token, and a server will not count a huge one.
    huge = len(text) > 10 * run.room_tokens
    tokens = len(text) // 3 if huge else await run.asker.count_tokens(text)
    if tokens <= run.room_tokens or len(lines) == 1:
        return [[offset, offset + len(lines)]]
    size = max(int(0.9 * len(lines) * run.room_tokens / tokens), 1)
    parts = [
        await _groups(run, lines[at : at + size], offset + at) for at in range(0, len(lines), size)
    ]
    return [group for part in parts for group in part]


def _in_turn(notes: list[Note]) -> list[Note]:
    """One note from each document in turn, so that cutting the list short leaves none out."""
    by_document: dict[str, list[Note]] = {}
    for note in notes:
        by_document.setdefault(note.sources[0].partition(",")[0], []).append(note)
    return [note for turn in zip_longest(*by_document.values()) for note in turn if note]


def _group_names(state: State) -> list[str]:
    return [f"notes_{state['run']}_{state['level']}_{n}" for n in range(len(state["groups"]))]


async def collapse_or_reduce(state: State) -> list[Send] | str:
    pairs = zip(_group_names(state), state["groups"], strict=True)
    groups = [{"key": key, "notes": state["notes"], "span": span} for key, span in pairs]
    return [Send("collapse", group) for group in groups] or "reduce"


async def collapse(state: Group, runtime: Runtime[Run]) -> State:
    run, name = runtime.context, state["key"]
    await run.load()
    given = (await run.saved_notes(state["notes"]))[0][slice(*state["span"])]
    outcome = await run.condense(name, prompts.COLLAPSE, given)
    if outcome != DONE:  # the group still needs a voice, and the pass must still shrink it
        await run.save_notes(name, _in_turn(given)[: prompts.MAX_POINTS], [])
    return {"collapsed": {name: outcome}}


async def next_level(state: State) -> State:
    earlier = [*state["earlier"], *state["notes"]]
    return {"notes": _group_names(state), "earlier": earlier, "level": state["level"] + 1}


async def reduce(state: State, runtime: Runtime[Run]) -> State:
    run = runtime.context
    assert runtime.execution_info
    runtime.stream_writer({"stage": "writing"})
    await run.load()
    notes, _ = await run.saved_notes(state["notes"])
    name, outcome = f"points_{state['run']}", DONE
    if run.models.reduce and notes:
        given = _in_turn(notes)[: state["keep"]] if state["keep"] else notes
        outcome = await run.condense(name, prompts.REDUCE, given, await _focus(run, state))
        meters.COLLAPSE_LEVELS.observe(state["level"])
    else:
        await run.save_notes(name, _in_turn(notes)[: 2 * prompts.MAX_POINTS], [])
    return {"reduced": outcome, "fork_from": runtime.execution_info.checkpoint_id}


async def _focus(run: Run, state: State) -> str:
    return str((await run.desk.get([focus_name(state["run"])]))[0] or "")


async def verify(state: State, runtime: Runtime[Run]) -> State:
    run = runtime.context
    runtime.stream_writer({"stage": "verifying"})
    await run.load()
    points, faults = await run.saved_notes([f"points_{state['run']}"])
    faults = faults + (await run.saved_notes([*state["earlier"], *state["notes"]]))[1]
    failures: dict[str, list[str]] = {}
    for key, code in state["failed"].items():
        position = run.report_ids.index(key.partition("/")[0])
        failures.setdefault(run.sources.documents[position].id, []).append(code)
    focus, notices = await _focus(run, state), _notices(state, len(faults))

    def write() -> Draft:
        printed = [run.notes.printed(note) for note in points]
        draft = compose(run.analysis, coverage_of(run.sources, failures), printed, focus, notices)
        return checked(replace(draft, withheld=dict(Counter(faults))), run.sources)

    await run.desk.put(draft_name(state["run"]), asdict(await asyncio.to_thread(write)))
    return {}


def _notices(state: State, withheld: int) -> list[str]:
    notices = []
    if state["reduced"] != DONE:
        notices.append(f"There is no summary, because {in_words(state['reduced'])}.")
    levels = [*state["earlier"], *state["notes"]]
    cut = any(state["collapsed"].get(name, DONE) != DONE for name in levels)
    if cut or state["keep"]:
        notices.append("The summary rests on only some of the notes made on the documents.")
    if withheld:
        notices.append(
            f"Statements by a model that failed verification and are left out: {withheld}."
        )
    return notices


async def review(state: State) -> State:
    """Only waits. The service verifies the version, and who approves it, before it resumes."""
    return {"approved": interrupt({"run": state["run"]})}


def build_graph(saver: BaseCheckpointSaver[Any]) -> Graph:
    graph = StateGraph(State, context_schema=Run)
    nodes: list[Any] = [load, next_wave, summarise, gather, budget, collapse, next_level]
    for node in (*nodes, reduce, verify, review):
        graph.add_node(node)
    graph.add_edge(START, "load")
    graph.add_edge("load", "next_wave")
    graph.add_conditional_edges("next_wave", fan_out, ["summarise", "gather"])
    graph.add_edge("summarise", "next_wave")
    graph.add_edge("gather", "budget")
    graph.add_conditional_edges("budget", collapse_or_reduce, ["collapse", "reduce"])
    graph.add_edge("collapse", "next_level")
    graph.add_edge("next_level", "budget")
    graph.add_edge("reduce", "verify")
    graph.add_edge("verify", "review")
    graph.add_edge("review", END)
    return graph.compile(checkpointer=saver)


async def advance(
    graph: Graph, thread_id: str, run: Run, number: int, *, refocus: bool = False
) -> AsyncIterator[dict[str, Any]]:
    """Take a thread to its draft `number` from wherever it stands, and yield its progress."""
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    state = (await graph.aget_state(config)).values
    given: State | None = None
    summarised = state.get("fork_from") and state["reports"] == run.report_ids
    if refocus:
        await run.load()  # a document may have been erased, or allowed, since
    if state.get("run") != number and refocus and summarised and state["readable"] == run.readable:
        at = {"thread_id": thread_id, "checkpoint_ns": "", "checkpoint_id": state["fork_from"]}
        await graph.aupdate_state({"configurable": at}, {"run": number}, as_node="budget")
    elif state.get("run") != number:
        given = {"run": number, "reports": run.report_ids}
    # Twice the model's share, so that saving one answer overlaps with asking for the next.
    config |= {
        "max_concurrency": 2 * run.models.settings.brief_concurrency,
        "recursion_limit": 10_000,
    }
    progress: dict[str, Any] = {}
    async for event in graph.astream(given, config, context=run, stream_mode="custom"):
        if "step" in event:
            event = {
                "stage": "summarising",
                "done": progress.get("done", 0) + 1,
                "of": len(run.sections),
            }
        yield (progress := event)


async def approve(graph: Graph, thread_id: str, version: int) -> None:
    """Answer the waiting interrupt. If a crash came between this and its record, none waits."""
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    for waiting in (await graph.aget_state(config)).interrupts:
        await graph.ainvoke(Command(resume={waiting.id: version}), config)
