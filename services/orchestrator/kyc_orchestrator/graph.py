"""The parent graph. One thread for each application, with its ID as the thread ID."""

from collections.abc import Callable, Hashable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from kyc_orchestrator import steps, waits
from kyc_orchestrator.router import next_step
from kyc_orchestrator.state import State
from kyc_shared.graphs.runner import Graph, inline

NODES: list[Callable[[State], State]] = [
    steps.intake,
    steps.request_checks,
    waits.wait_for_checks,
    steps.merge,
    steps.rescreen,
    steps.open_case,
    waits.review,
    steps.ask_applicant,
    waits.wait_for_documents,
    steps.open_account,
    waits.wait_for_bank,
    steps.close,
]

EDGES = [
    (START, "intake"),
    ("intake", "request_checks"),
    ("request_checks", "wait_for_checks"),
    ("rescreen", "request_checks"),
    ("open_case", "review"),
    ("ask_applicant", "wait_for_documents"),
    ("open_account", "wait_for_bank"),
    ("close", END),
]

# The only way into open_account. An analyst's approval, too, comes back through merge.
AFTER_MERGE: dict[Hashable, str] = {
    "check_again": "request_checks",
    "request_document": "ask_applicant",
    "rescreen": "rescreen",
    "review": "open_case",
    "open_account": "open_account",
    "renew": "close",
}

AFTER_WAITING: dict[str, dict[Hashable, str]] = {
    "wait_for_checks": {"results": "merge", "amended": "request_checks"},
    "review": {
        "approve": "merge",
        "request_more": "request_checks",
        "request_document": "ask_applicant",
        "reject": "close",
        "expire": "close",
        "refused": "open_case",
        "amended": "request_checks",
    },
    "wait_for_documents": {
        "amended": "request_checks",
        "reject": "close",
        "expire": "close",
        "refused": "open_case",
    },
    "wait_for_bank": {"opened": "close", "not_opened": "close", "resend": "merge"},
}


def _then_by_answer(
    wait: Callable[[State], State], paths: dict[Hashable, str]
) -> Callable[[State], Command[str]]:
    """A conditional edge would do the same, but it reads the whole state again first."""

    def node(state: State) -> Command[str]:
        update = wait(state)
        return Command(update=update, goto=paths[update["next"]])

    return node


def build() -> Graph:
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(State)
    for node in NODES:
        name = node.__name__
        if paths := AFTER_WAITING.get(name):
            targets = tuple(dict.fromkeys(paths.values()))
            graph.add_node(name, inline(_then_by_answer(node, paths)), destinations=targets)
        else:
            graph.add_node(name, inline(node))
    for source, target in EDGES:
        graph.add_edge(source, target)
    graph.add_conditional_edges("merge", inline(next_step), AFTER_MERGE)
    return graph.compile(name="onboarding")


def drawing() -> str:
    """The graph as a Mermaid flowchart, for the architecture page."""
    lines = [f"    {a} --> {b}" for a, b in EDGES if a != START and b != END]
    for source, paths in {"merge": AFTER_MERGE, **AFTER_WAITING}.items():
        for target in dict.fromkeys(paths.values()):
            answers = ", ".join(str(answer) for answer in paths if paths[answer] == target)
            lines.append(f'    {source} -. "{answers}" .-> {target}')
    return "\n".join(["flowchart TD", *lines])
