"""Structured logs that cannot carry personal data by way of an exception."""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger


def describe(error: BaseException) -> dict[str, str]:
    """An exception's type and place. Its message may quote a document, so it is left out."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = (f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in frames)
    return {"error": type(error).__name__, "where": " > ".join(places)}


def _without_messages(logger: WrappedLogger, method: str, entry: EventDict) -> EventDict:
    info = entry.pop("exc_info", None)
    error = info[1] if isinstance(info, tuple) else sys.exception() if info is True else info
    if isinstance(error, BaseException):
        entry.update(describe(error))
    if record := entry.get("_record"):
        # A library's log arguments may be anything, so only the first line of its template is kept.
        entry.update(event=str(record.msg).partition("\n")[0], logger=record.name)
    return entry


def configure_logs(service: str) -> None:
    """Write our logs and the libraries' warnings to standard error, one JSON object a line."""
    structlog.contextvars.bind_contextvars(service=service)
    steps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _without_messages,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*steps, render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler()
    formatter = structlog.stdlib.ProcessorFormatter
    handler.setFormatter(
        formatter(foreign_pre_chain=steps, processors=[formatter.remove_processors_meta, render])
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # It logs every retry while a broker is away; our own loops report that once a turn.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
