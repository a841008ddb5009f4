"""The input and the result of a task, which is the function that a job runs.

A task that raises ConflictError has met someone's edit. It has not failed, and is run again soon.
"""

from typing import NamedTuple


class TaskInput(NamedTuple):
    """What a task remembers from its last successful run."""

    key: str  # for idempotency: the same in every attempt, also after a crash, until one succeeds
    watermark: str  # both as the last success left them; empty before the first
    content_hash: str
    watched: bool = False  # whether a watcher started it


class TaskResult(NamedTuple):
    """A task's summary for the log, and what to remember for its next run."""

    summary: str
    watermark: str = ""
    content_hash: str = ""
    notice: str = ""  # what a person should hear; it is sent once for the input's key
