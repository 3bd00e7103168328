"""What a job's functions can ask of the task that they run in."""

from __future__ import annotations

from contextvars import ContextVar
from operator import index
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._task import Task

task: Task | None = None

# The counters of one try of a concurrent call. They are added to the task's only if the try succeeds.
call_counters: ContextVar[dict[str, int] | None] = ContextVar("call_counters", default=None)


def add_count(counters: dict[str, int], name: str, n: int) -> None:
    total = counters.get(name, 0) + index(n)
    if type(name) is not str or not -(1 << 63) <= total < 1 << 63:
        raise ValueError(f"a counter has a str for its name and 64 bits for its value, not {name!r} and {total}")
    counters[name] = total


def current_task() -> Task:
    if task is None:
        raise RuntimeError("this is for a job's functions, while they run")
    return task


def count(name: str, n: int = 1) -> None:
    """Adds to a counter, which the job's summary shows. A task that runs twice is counted once."""
    own = call_counters.get()
    add_count(current_task().counters if own is None else own, name, n)


def position() -> tuple[str, int]:
    """Returns the file of the current record, and its offset there, or for Parquet its row.

    Behind a shuffle the name is empty.
    """
    current = current_task()
    if current.in_batch or current.stage.source == "batches" or call_counters.get() is not None:
        raise RuntimeError(
            "a batch has no one position, nor have calls that overlap; call position in an earlier step, on records"
        )
    return current.position()
