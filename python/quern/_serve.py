"""Answers the engine: it describes the job, runs tasks, and takes collected records."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from types import CoroutineType
from typing import TYPE_CHECKING, NoReturn

from . import _current, _environment, _flags
from ._channel import PROTOCOL, U32, Channel, EngineGone
from ._job import Job, Round, UsageError
from ._steps import awaited

if TYPE_CHECKING:
    from argparse import ArgumentParser

    from ._task import Task

MAX_FRAMES = 10


class Server:
    def __init__(self, describe: Callable[[Job], object], parser: ArgumentParser | None) -> None:
        self.describe, self.parser = describe, parser
        self.greeting = {
            "protocol": PROTOCOL,
            "package": f"the Python package quern {_environment.VERSION}",
            "about": (parser and parser.description)
            or (sys.modules["__main__"].__doc__ or "").strip().partition("\n")[0],
            "flags": _flags.declare(parser),
            "seconds": time.process_time(),
        }
        self.job = Job([], None, Round(0, "", {}))
        # These are read after serve has returned.
        self.got_request = self.succeeded = False
        self.counters: dict[str, int] = {}
        self.raised: BaseException | None = None

    def serve(self, channel: Channel) -> None:
        """Answers the engine's frames until it has ended."""
        over = threading.Event()
        threading.Thread(target=send_heartbeats, args=(channel, over), name="quern progress", daemon=True).start()
        try:
            channel.send_json(b"h", self.greeting)
            while True:
                self.answer(channel, *channel.receive())
        except EngineGone:
            return
        finally:
            over.set()

    def answer(self, channel: Channel, kind: bytes, payload: bytes) -> None:
        self.got_request, outer = True, _current.task
        task = None
        try:
            if kind == b"A":
                with redirect_stdout(sys.stderr):  # standard output is for results
                    channel.send_json(b"g", self.describe_job(payload))
                return
            if kind == b"S":
                from ._task import Abandoned, Task

                order = json.loads(payload)
                _current.task = task = Task(channel, self.job._stages[order["stage"]], order["sweep"], order["skips"])
                with redirect_stdout(sys.stderr), suppress(Abandoned):
                    task.run()
            elif kind == b"U":
                with redirect_stdout(sys.stderr):
                    self.set_up()
            elif kind == b"K":
                self.collect(payload)
            else:
                self.counters, self.succeeded = json.loads(payload) or {}, True
            channel.send_json(b"d", {"counters": task.counters if task else {}})
        except (EngineGone, KeyboardInterrupt):
            raise
        except BaseException as error:  # noqa: BLE001  # even sys.exit fails only the attempt
            self.raised = error
            channel.send_json(b"f", describe_fault(error, task))
        finally:
            _current.task = outer

    def describe_job(self, payload: bytes) -> dict[str, object]:
        asked = json.loads(payload)
        last = Round(asked["round"]["number"], asked["round"]["dir"], asked["round"]["counters"] or {})
        self.job = Job(asked["inputs"] or [], _flags.parse(self.parser, asked["flags"] or []), last)
        self.describe(self.job)
        neutral = [
            name for action in _flags.find(self.parser, self.job._neutral_flags) for name in action.option_strings
        ]
        packages = _environment.packages() if asked["packages"] else ""
        return {
            **self.job._describe(),
            "neutral_flags": neutral,
            "modules": _environment.own_modules(),
            "identity": _environment.identity(),
            "packages": packages,
        }

    def collect(self, payload: bytes) -> None:
        from ._cells import decode_columns

        function = self.job._collectors[U32.unpack_from(payload)[0]]
        for record in decode_columns(payload[U32.size :])[0]:
            function(record)
        sys.stdout.flush()  # so that it comes before any results that the engine prints

    def set_up(self) -> None:
        setups = self.job._setups
        while setups:
            if type(made := setups[0]()) is CoroutineType:
                awaited(made)
            del setups[0]


def work(server: Server, channel: str) -> NoReturn:
    """Serves the worker that has started this process. channel lists the descriptors that lead there."""
    import faulthandler

    faulthandler.enable(all_threads=False)  # so that a crash in an extension says where it was
    descriptors = [int(number) for number in channel.split(",")]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    sys.stdout.flush()
    sys.stdout = sys.stderr  # both lead to the same pipe, but stderr is flushed at each line
    gc.freeze()
    gc.set_threshold(50_000)  # a frame makes thousands of objects, and collecting among them would find nothing
    # After it has freed a block of this size, glibc keeps each frame's memory for the next, which saves page faults.
    bytes(4 << 20)
    server.serve(Channel(*descriptors))
    sys.exit(0)


def send_heartbeats(channel: Channel, over: threading.Event) -> None:
    """Tells the engine of progress inside a frame, on which a slow function may spend hours."""
    last = None
    with suppress(EngineGone):
        while not over.wait(1):
            task = _current.task
            now = task and (id(task), task.progress())
            if now and now != last:
                channel.send(b"b")
            last = now


def describe_fault(error: BaseException, task: Task | None) -> dict[str, object]:
    import traceback  # only a job that fails needs it

    if isinstance(error, UsageError):
        return {"message": str(error), "usage": True}
    # Python wraps a StopIteration that is raised inside a generator.
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_environment.THIS_PACKAGE)
    ]
    lines = [
        line[2:]
        for text in traceback.format_list(frames[-MAX_FRAMES:])
        for line in text.splitlines()
        if line.strip(" ^~")
    ]
    if cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        lines.append(f"after {type(cause).__qualname__}: {cause}"[:500])
    fault: dict[str, object] = {
        "message": "".join(traceback.format_exception_only(error)).strip()[:4000],
        "frames": "\n".join(lines),
    }
    if task:
        fault.update(
            record=task.current_index(),
            key="" if task.key is task else repr(task.key)[:200],
            batch=task.in_batch,
            tried=task.tried,
        )
    return fault
