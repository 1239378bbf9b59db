"""Runs LangGraph graphs inside a batch's transaction."""

import os

# A stray LANGSMITH_TRACING in the environment would send every state to a hosted service.
for _name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
    os.environ[_name] = "false"
