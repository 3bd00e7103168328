"""Runs a map whose calls overlap, and retries each call that fails."""

from __future__ import annotations

import asyncio
import pickle
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, NamedTuple

from ._arrow import is_batch
from ._cells import snapshot
from ._current import add_count, call_counters
from ._graph import CallLimits, Records, is_async
from ._text import as_json

if TYPE_CHECKING:
    from ._task import Task

# This many records are queued for each call in flight, so that one slow call does not leave the others idle.
WAITING_PER_CALL = 4
FIRST_DELAY, LONGEST_DELAY = 0.1, 30.0


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    """Returns the one loop for setup and all tasks, since an async client works only in the loop that made it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="quern calls", daemon=True).start()
    return loop


def wait_for(awaitable: Awaitable[Any]) -> Any:
    async def wait() -> Outcome:
        try:
            return Outcome(await awaitable, {})
        except SystemExit as error:  # it would otherwise end the event loop
            return Outcome(None, {}, error)

    outcome = asyncio.run_coroutine_threadsafe(wait(), event_loop()).result()
    if outcome.error:
        raise outcome.error
    return outcome.made


class Outcome(NamedTuple):
    made: Any
    counters: dict[str, int]
    error: BaseException | None = None


def private_copy(record: Any) -> Any:
    """Copies a record if it can, since it may be changed while it waits for its call, or by a try that fails."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        return record if is_batch(record) else snapshot(record)
    return record


class Calls:
    """The calls of one step during one attempt."""

    def __init__(
        self, task: Task, function: Callable[[Any], Any], limits: CallLimits, take: Callable[[Records], None]
    ) -> None:
        self.task, self.function, self.take = task, function, take
        self.delays = [0, *(min(FIRST_DELAY * 2 ** min(n, 20), LONGEST_DELAY) for n in range(limits.retries))]
        self.max_waiting = 1 if task.sweep else WAITING_PER_CALL * limits.concurrency
        self.waiting: deque[tuple[Any, Future[Outcome]]] = deque()
        self.threads = None if is_async(function) else ThreadPoolExecutor(limits.concurrency, "quern call")
        self.slots = asyncio.Semaphore(limits.concurrency)
        self.closed = False
        if not self.threads:
            event_loop()

    def add(self, records: Records) -> None:
        for record in records:
            self.waiting.append(self.start(private_copy(record)))
            if len(self.waiting) >= self.max_waiting:
                self.finish_call(*self.waiting.popleft())

    def flush(self) -> None:
        while self.waiting:
            self.finish_call(*self.waiting.popleft())

    def close(self) -> None:
        self.closed = True
        for _, call in self.waiting:
            call.cancel()
        if self.threads:
            self.threads.shutdown(wait=False)

    def start(self, record: Any) -> tuple[Any, Future[Outcome]]:
        if self.threads:
            return record, self.threads.submit(self.call, record)
        return record, asyncio.run_coroutine_threadsafe(self.call_async(record), event_loop())

    def call(self, record: Any) -> Outcome:
        for delay in self.delays:
            time.sleep(delay)
            counters: dict[str, int] = {}
            call_counters.set(counters)
            try:
                made = self.function(private_copy(record))
                return Outcome(wait_for(made) if isawaitable(made) else made, counters)
            except Exception as error:  # noqa: BLE001
                failed = Outcome(None, {}, error)
            finally:
                self.task.tries += 1
            if self.closed:
                break
        return failed

    async def call_async(self, record: Any) -> Outcome:
        async with self.slots:
            for delay in self.delays:
                await asyncio.sleep(delay)
                counters: dict[str, int] = {}
                call_counters.set(counters)
                try:
                    return Outcome(await self.function(private_copy(record)), counters)
                except (Exception, SystemExit) as error:  # noqa: BLE001
                    failed = Outcome(None, {}, error)
                finally:
                    self.task.tries += 1
        return failed

    def finish_call(self, record: Any, call: Future[Outcome]) -> None:
        task, (made, counters, error) = self.task, call.result()
        if error is None:
            for name, n in counters.items():
                add_count(task.counters, name, n)
            task.as_batch(lambda: self.take((made,)), several=not task.sweep)
        elif not task.skips:
            task.tried = f"the record {describe(record)[:200]}"
            raise error
        elif is_batch(record) and len(record) > 1:  # only the rows that fail alone are bad
            for row in [self.start(record.slice(i, 1)) for i in range(len(record))]:
                self.finish_call(*row)
        else:
            task.channel.send(b"s", describe(record).encode("utf-8", "backslashreplace"))


def describe(record: Any) -> str:
    with suppress(TypeError, ValueError):
        if is_batch(record):
            return as_json(record.to_pylist()[0]) if len(record) == 1 else f"batch of {len(record)} rows"
        return record if isinstance(record, str) and "\n" not in record else as_json(record)
    return " ".join(repr(record).split())
