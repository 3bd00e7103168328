"""A job as stages.

A stage starts at a source or behind a shuffle, and takes in all steps up to the next shuffles and outputs.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

Records = Iterable[Any]

COROUTINE_FLAGS = 0x80 | 0x200  # the code flags of a coroutine and of an async generator
FOLDS = ((operator.add, "add"), (min, "min"), (max, "max"))


def is_async(function: Any) -> bool:
    """Is like inspect.iscoroutinefunction, whose module is slow to import."""
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return bool(code and code.co_flags & COROUTINE_FLAGS)


class Grouping(NamedTuple):
    """How a shuffle brings the values of each key together."""

    combine: Callable[[Any, Any], Any] | None = None
    order: Callable[[Any], object] | None = None
    ranged: bool = False

    def fold(self) -> str:
        """Returns the engine's name for the combiner, if it has one."""
        return next((name for function, name in FOLDS if function is self.combine), "")


class CallLimits(NamedTuple):
    """How many calls of a function run at once, and how often each is retried. Neither affects the results."""

    concurrency: int
    retries: int


class Lineage(NamedTuple):
    """Where some records come from, which decides the columns and types of the tables that they are written to."""

    family: int  # records that differ only by filters have the same family
    sources: tuple[Stage, ...] = ()  # the sources that have fields
    as_read: bool = False  # only filters lie between the sources and these records
    batched: bool = False  # each record is a batch, or what map has made of one


class Step(NamedTuple):
    """An edge to another node of the same stage.

    The function takes a stream of records. With a size it takes a list of that many instead, and with limits it takes
    one record.
    """

    to: Node
    function: Callable[[Any], Any]
    size: int = 0
    limits: CallLimits | None = None


class Shuffle(NamedTuple):
    """An edge to a later stage."""

    to: Stage
    grouping: Grouping


class Output(NamedTuple):
    """An edge to one of the job's outputs."""

    number: int
    folder: str
    format: str | None
    lineage: Lineage
    collected: bool = False
    by_key: tuple[str, ...] = ()
    schema: tuple[tuple[str, object], ...] = ()  # the entries for the description

    def describe(self, stages: list[Stage]) -> dict[str, object]:
        return {
            "folder": self.folder,
            "format": self.format or "",
            "collected": self.collected,
            "family": self.lineage.family,
            "as_read": self.lineage.as_read,
            "sources": [stages.index(stage) for stage in self.lineage.sources],
            "by_key": self.by_key or None,
            **dict(self.schema),
        }


class Node:
    """A stream of records."""

    def __init__(self) -> None:
        self.serial = 0  # higher than that of any node which feeds it
        self.name = ""
        self.edges: list[Step | Shuffle | Output] = []
        self.live = False  # its records reach an output

    def live_edges(self) -> list[Step | Shuffle | Output]:
        return [
            edge
            for edge in self.edges
            if isinstance(edge, Output) or (edge.to if isinstance(edge, Step) else edge.to.first).live
        ]


class Stage:
    def __init__(self, source: str = "", paths: Sequence[str] = ()) -> None:
        self.source, self.paths = source, paths
        self.fields: Sequence[str] | None = None
        self.size = 0
        self.values: Sequence[object] = ()
        self.grouping = Grouping()
        self.reduce: Callable[[Any, Any], Records] | None = None
        self.join = ""
        self.first = Node()

    def nodes(self) -> list[Node]:
        """Returns the live nodes, each after those that feed it."""
        found, waiting = {self.first}, [self.first]
        while waiting:
            for edge in waiting.pop().live_edges():
                if isinstance(edge, Step) and edge.to not in found:
                    found.add(edge.to)
                    waiting.append(edge.to)
        return sorted(found, key=lambda node: node.serial)

    def exits(self) -> list[Shuffle | Output]:
        return [edge for node in self.nodes() for edge in node.live_edges() if not isinstance(edge, Step)]

    def only_writes(self) -> bool:
        """Is true if the stage does nothing with its records but write them as plain lines, to one output."""
        match self.first.live_edges():
            case [Output(format=None, collected=False)]:
                return not self.reduce
        return False

    def describe(self, stages: list[Stage]) -> dict[str, object]:
        return {
            "name": next((node.name for node in self.nodes() if node.name), ""),
            "source": self.source,
            "paths": self.paths,
            "fields": self.fields,
            "ranged": self.grouping.ranged,
            "ordered": self.grouping.order is not None,
            "join": self.join,
            "size": self.size,
            "fold": self.grouping.fold(),
            "only_writes": self.only_writes(),
            "calls_out": any(
                isinstance(edge, Step) and edge.limits for node in self.nodes() for edge in node.live_edges()
            ),
            "exits": [
                {"output": edge.number} if isinstance(edge, Output) else {"stage": stages.index(edge.to)}
                for edge in self.exits()
            ],
        }


def mark_live(nodes: list[Node]) -> None:
    for node in sorted(nodes, key=lambda node: -node.serial):
        node.live = bool(node.live_edges())
