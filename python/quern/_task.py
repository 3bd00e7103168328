"""One attempt at a task, which passes the engine's frames through a stage's steps and into its sinks."""

from __future__ import annotations

import json
import os
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from operator import itemgetter, length_hint
from typing import Any

from ._arrow import read_batch
from ._cells import decode_columns, snapshot
from ._channel import U32, Channel
from ._graph import Node, Output, Records, Shuffle, Stage, Step
from ._rows_read import read_json_with_texts, read_rows
from ._sinks import (
    Collected,
    Integers,
    Lines,
    Objects,
    Pairs,
    Send,
    Sink,
    Totals,
    contents_of,
)

Take = Callable[[Records], None]


class Abandoned(BaseException):
    """The task has failed on the engine's side."""


class Task:
    def __init__(self, channel: Channel, stage: Stage, sweep: bool, skips: bool) -> None:
        self.channel, self.stage, self.sweep, self.skips = channel, stage, sweep, skips
        self.counters: dict[str, int] = {}
        # These are called after each frame of input, after the last frame, and when the task ends in any way.
        self.frame_ends: list[Callable[[], None]] = []
        self.ends: list[Callable[[], None]] = []
        self.closers: list[Callable[[], None]] = []
        self.abandoned = False
        # These tell which record or key a failure belongs to. rest has the records of the frame that have not been
        # taken yet, and key is the task itself while there is no current key.
        self.frames, self.size = 0, 0
        self.rest: Iterator[Any] = iter(())
        self.places: tuple[str, array[int]] | None = None
        self.key: object = self
        self.in_batch = False
        # For an output that writes unchanged JSON as it was read: the current record's index, and its first contents.
        self.place = 0
        self.as_read: list[object] = []
        # Concurrent calls count their tries here as progress, and describe a record that has failed its last try.
        self.tries, self.tried = 0, ""

    def run(self) -> None:
        try:
            take = self.open()
            if self.stage.source:
                for kind, payload in self.input():
                    take(self.records_in(kind, payload))
                    for end in self.frame_ends:
                        end()
            else:
                take(self.groups())
            self.size, self.key = 0, self
            for end in self.ends:
                end()
        finally:
            for close in self.closers:
                close()

    def as_batch(self, work: Callable[[], None], several: bool) -> None:
        """Runs some work. If it involves several records, a failure in it is not blamed on the current one."""
        outer = self.in_batch
        self.in_batch = outer or several
        work()
        self.in_batch = outer

    def current_index(self) -> int | None:
        """Returns the index of the current record in the last frame of input, if the stage reads a source."""
        place = self.size - length_hint(self.rest) - 1
        return place if self.stage.source and place >= 0 else None

    def progress(self) -> tuple[int, int, int]:
        """Returns a value that changes whenever the task gets further."""
        return self.frames, length_hint(self.rest), self.tries

    def input(self) -> Iterator[tuple[bytes, bytes]]:
        while not self.abandoned:
            self.channel.send(b"r")
            kind, payload = self.channel.receive()
            self.frames, self.places, self.abandoned = self.frames + 1, None, kind == b"X"
            if kind == b"E":
                return
            if not self.abandoned:
                yield kind, payload
        raise Abandoned

    def track(self, records: list[Any]) -> Iterator[Any]:
        """Returns an iterator over the records of a frame, whose length tells current_index which one is current."""
        self.size, self.rest = len(records), iter(records)
        return self.rest

    def records_in(self, kind: bytes, payload: bytes) -> Records:
        self.size, self.as_read = 0, []
        if kind == b"R":
            return self.track(read_rows(payload))
        if kind == b"B":
            batch = read_batch(payload)
            self.in_batch = len(batch) > 1
            return self.track([batch])
        if kind in (b"J", b"T"):
            records = self.parse_json(*((payload, []) if kind == b"J" else read_json_with_texts(payload)))
            return self.note_contents(records) if self.frame_ends else records
        if kind == b"N":
            end = U32.size + U32.unpack_from(payload)[0]
            return self.track([(os.fsdecode(payload[U32.size : end]), payload[end:])])
        if kind == b"C":
            return self.track(list(self.stage.values))
        return self.track(payload[:-1].decode("utf-8", "surrogateescape").split("\n"))

    def parse_json(self, lines: bytes, texts: list[str]) -> Records:
        """Parses JSON Lines. If there are texts, each NaN stands for the next of them."""

        def parser() -> Callable[[str], Any]:
            return json.JSONDecoder(parse_constant=partial(next, iter(texts))).decode if texts else json.loads

        text = lines[:-1].decode("utf-8", "surrogateescape")
        try:
            return self.track(parser()("[" + text.replace("\n", ",") + "]"))
        except (ValueError, RecursionError):  # parse them one by one, to tell which is at fault
            parse = parser()
            return (parse(line) for line in self.track(text.split("\n")))

    def note_contents(self, records: Records) -> Records:
        """Notes what each record holds before any function sees it, so that Objects can tell if it has changed."""
        for self.place, record in enumerate(records):
            self.as_read = contents_of(record)
            yield record

    def groups(self) -> Records:
        """Returns the records of a stage that reads shuffles, combined and reduced if the stage does that."""
        stage = self.stage

        def rows(payload: bytes) -> Iterator[tuple[Any, Any]]:
            keys, *values = decode_columns(payload)
            return zip(self.track(keys), zip(*values, strict=True) if stage.join else values[0], strict=True)

        pairs: Records = chain.from_iterable(rows(payload) for _, payload in self.input())
        if stage.grouping.combine:
            pairs = self.fold(iter(pairs), stage.grouping.combine)
        elif not stage.reduce:
            pairs = self.note_keys(pairs)
        return self.reduce(pairs, stage.reduce) if stage.reduce else pairs

    def note_keys(self, pairs: Records) -> Records:
        for pair in pairs:
            self.key = pair[0]
            yield pair

    def fold(self, pairs: Iterator[tuple[Any, Any]], combine: Callable[[Any, Any], Any]) -> Records:
        for last, total in pairs:  # this runs at most once, since the inner loop takes all other pairs
            self.key = last
            for key, value in pairs:
                if key == last:
                    total = combine(total, value)
                else:
                    yield last, total
                    self.key, last, total = key, key, value
            yield last, total

    def reduce(self, pairs: Records, function: Callable[[Any, Any], Records]) -> Records:
        def values(group: Records) -> Records:
            for _, value in group:
                yield value
            if group is not current:
                raise RuntimeError("a key's values were read after its reducer had returned; make a list of them there")

        current: Records | None
        for key, current in groupby(pairs, itemgetter(0)):
            self.key = key
            made = function(key, values(current))
            if isinstance(made, (tuple, str, bytes, dict, int, float)) or made is None:
                raise TypeError(
                    f"a reducer yields its records or returns a list of them, but this one returned {repr(made)[:100]}"
                )
            yield from made
            current = None
            if self.abandoned:  # the reducer has caught the exception
                raise Abandoned

    def open(self) -> Take:
        """Connects the steps and sinks, and returns the function that takes the stage's input.

        Sinks are numbered in the order of Stage.exits.
        """
        takes: dict[Node, Take] = {}
        exits = len(self.stage.exits())
        for node in reversed(self.stage.nodes()):
            sinks: list[Take] = []
            steps: list[Take] = []
            for edge in reversed(node.live_edges()):
                if isinstance(edge, Step):
                    steps.insert(0, self.open_step(edge, takes[edge.to]))
                    continue
                exits -= 1
                sink = self.open_sink(edge, partial(self.send, exits))
                sinks.insert(0, sink.take)
                self.ends.append(sink.flush)
            takes[node] = (sinks + steps)[0] if len(sinks + steps) == 1 else partial(fan_out, sinks, steps)
        self.ends.reverse()
        return takes[self.stage.first]

    def open_step(self, step: Step, take: Take) -> Take:
        if step.limits:
            from ._calls import Calls  # asyncio is slow to import

            calls = Calls(self, step.function, step.limits, take)
            self.ends.append(calls.flush)
            self.closers.append(calls.close)
            return calls.add
        if not step.size:
            return lambda records: take(step.function(records))
        size = 1 if self.sweep else step.size
        batch: list[Any] = []

        def flush() -> None:
            nonlocal batch
            full, batch = batch, []
            if full:
                self.as_batch(lambda: take(step.function(full)), several=len(full) > 1 or not self.size)

        def add(records: Records) -> None:
            for record in records:
                batch.append(record)
                if len(batch) == size:
                    flush()

        self.ends.append(flush)
        return add

    def open_sink(self, edge: Shuffle | Output, send: Send) -> Sink:
        if isinstance(edge, Shuffle):
            grouping = edge.grouping
            if not grouping.combine:
                return Pairs(send, grouping)
            return (Integers if grouping.fold() else Totals)(send, grouping, grouping.combine)
        if edge.collected:
            return Collected(send)
        if edge.format is None:
            return Lines(send)
        if edge.format != "jsonl" or edge.by_key:
            from ._tables import Table

            return Table(send, edge, self)
        if not edge.lineage.as_read or self.stage.source != "records":
            return Objects(send, edge.lineage.batched, None)
        sink = Objects(send, False, self)
        self.frame_ends.append(sink.flush)
        return sink

    def send(self, number: int, kind: bytes, records: int, *parts: bytes) -> None:
        self.channel.send(kind, U32.pack(number), U32.pack(records), *parts)

    def position(self) -> tuple[str, int]:
        place = self.current_index()
        if place is None or self.stage.source == "values":
            return "", 0
        if self.places is None:
            self.channel.send(b"p")
            _, payload = self.channel.receive()
            end = U32.size + U32.unpack_from(payload)[0]
            self.places = os.fsdecode(payload[U32.size : end]), array("q", payload[end:])
        return self.places[0], self.places[1][place]


def fan_out(sinks: list[Take], steps: list[Take], records: Records) -> None:
    """Gives each record to several readers. A step may change its record, so all steps but the last get copies."""
    copying, last = steps[:-1], sinks + steps[-1:]
    for record in records:
        for take in copying:
            take((snapshot(record),))
        for take in last:
            take((record,))
