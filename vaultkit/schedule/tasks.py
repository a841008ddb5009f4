"""What a job's work is given, and what it answers.

A task that raises ConflictError has met someone's edit. It has not failed, and is run again soon.
"""

from typing import NamedTuple


class TaskInput(NamedTuple):
    key: str  # for idempotency: the same in every attempt, also after a crash, until one succeeds
    watermark: str  # both as the last success left them; empty before the first
    content_hash: str
    watched: bool = False  # whether a watcher started it


class TaskResult(NamedTuple):
    summary: str
    watermark: str = ""
    content_hash: str = ""
    notice: str = ""  # what a person should hear; it is sent once for the turn's key
