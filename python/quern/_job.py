"""Job and Data, the classes with which a user describes a job."""

from __future__ import annotations

import os
from collections.abc import (
    Awaitable,
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar, overload

from . import _steps
from ._environment import fingerprint
from ._graph import (
    CallLimits,
    Grouping,
    Lineage,
    Node,
    Output,
    Shuffle,
    Stage,
    Step,
    is_async,
    mark_live,
)

if TYPE_CHECKING:
    from argparse import Namespace

    from pyarrow import (  # type: ignore[import-not-found, import-untyped, unused-ignore]
        RecordBatch,
        Schema,
    )

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")
K = TypeVar("K")
V = TypeVar("V")
W = TypeVar("W")

Path = str | os.PathLike[str]
Format = Literal["jsonl", "csv", "tsv", "parquet", "excel-csv"]
TABLES = ("csv", "tsv", "parquet", "excel-csv")
DEFAULT_RETRIES = 3


class JobError(Exception):
    """A job failed. If one of its functions raised an exception, that is the cause."""


class UsageError(Exception):
    """A mistake in the command line."""


class Round(NamedTuple):
    """A finished job of a loop. Its number counts from 1, and is 0 if no round has run."""

    number: int
    folder: str
    counters: Mapping[str, int]


class Job:
    """A job that is being described. A source without paths reads the inputs on the command line."""

    def __init__(self, inputs: list[str], flags: Namespace | None, last_round: Round) -> None:
        self._inputs, self._flags, self._last_round = inputs, flags, last_round
        self._stages: list[Stage] = []
        self._nodes: list[Node] = []
        self._outputs: list[Output] = []
        self._setups: list[Callable[[], object]] = []
        self._side_files: list[str] = []
        self._settings: list[str] = []
        self._neutral_flags: list[str] = []
        self._takes_args = self._again = False
        # Only the process that describes the job uses these, so they are not pickled.
        self._collectors: dict[int, Callable[[Any], object]] = {}
        self._families: dict[Hashable, int] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_collectors": {}, "_families": {}}

    def lines(self, *paths: Path) -> Data[str]:
        """Reads each line, without its LF or CRLF.

        Bytes that are not UTF-8 become surrogates, and are written back as they were.
        """
        return self._add(Stage("lines", list(map(os.fsdecode, paths))))

    def records(self, *paths: Path, fields: Sequence[str] | None = None) -> Data[dict[str, Any]]:
        """Reads JSON, CSV or Parquet.

        With fields, such as "actor.login", each dict has just those keys, which is much faster.
        """
        return self._add_with_fields(Stage("records", list(map(os.fsdecode, paths))), fields)

    def batches(self, *paths: Path, fields: Sequence[str] | None = None, size: int = 1024) -> Data[RecordBatch]:
        """Reads the same inputs as records, as pyarrow.RecordBatch objects of size rows.

        A task's last batch may be shorter. All batches have the same schema.
        """
        from importlib.util import find_spec

        if size < 1:
            raise ValueError("a batch has at least one record")
        if not find_spec("pyarrow"):
            raise ModuleNotFoundError("batches needs pyarrow; install it, or use records")
        stage = Stage("batches", list(map(os.fsdecode, paths)))
        stage.size = size
        return self._add_with_fields(stage, fields)

    def files(self, *paths: Path) -> Data[tuple[str, bytes]]:
        """Reads each file whole, as its name and its contents. A file may have at most 64 MiB."""
        return self._add(Stage("files", list(map(os.fsdecode, paths))))

    def values(self, *records: U) -> Data[U]:
        """Makes a source of records that are in memory. They must be the same in every worker."""
        stage = Stage("values")
        stage.values = records
        self._settings.append(fingerprint(records))
        return self._add(stage)

    def setup(self, function: Callable[[], object], *side_files: Path) -> None:
        """Makes each worker call a function once, before its first record.

        The function may be async. Side files, which may be folders, are shipped to nodes.
        """
        self._setups.append(function)
        self._side_files += map(os.fsdecode, side_files)

    def args(self, *names: str) -> list[str]:
        """Returns the arguments that are not flags, for a job that passes paths to its sources itself.

        If names are given, the command line must have one argument for each.
        """
        if names and len(names) != len(self._inputs):
            raise UsageError(f"want the arguments {' '.join(names)}, but got {self._inputs}")
        self._takes_args = True
        self._settings += self._inputs
        return list(self._inputs)

    @property
    def flags(self) -> Namespace:
        """The values of the job's own flags."""
        if self._flags is None:
            raise AttributeError("the job has no flags of its own; give an ArgumentParser to quern.main or quern.run")
        return self._flags

    def no_effect(self, *flags: str) -> None:
        """Declares that some of the job's own flags, such as "--concurrency", do not change its result.

        Earlier work is then kept when they change.
        """
        self._neutral_flags += flags

    def again(self) -> None:
        """Makes the job one round of a loop.

        Its output goes to a folder of the loop's own, and the job is then described anew.
        """
        self._again = True

    @property
    def last_round(self) -> Round:
        """The previous round of the loop."""
        self._settings.append(repr((self._last_round.number, sorted(self._last_round.counters.items()))))
        return self._last_round

    def _add_with_fields(self, stage: Stage, fields: Sequence[str] | None) -> Data[Any]:
        if isinstance(fields, str) or (fields is not None and not fields):
            raise TypeError('fields is a list of one or more names, as in fields=["actor.login"]')
        stage.fields = fields and list(fields)
        return self._add(stage, Lineage(self._family(stage), (stage,), as_read=True, batched=stage.source == "batches"))

    def _add(self, stage: Stage, lineage: Lineage | None = None) -> Data[Any]:
        self._stages.append(stage)
        return Data(self, self._add_node(stage.first), lineage or Lineage(self._family(stage)))

    def _add_node(self, node: Node) -> Node:
        node.serial = len(self._nodes)
        self._nodes.append(node)
        return node

    def _family(self, *descent: Hashable) -> int:
        """Returns a number that is the same for all records that were made in the same way."""
        return self._families.setdefault(descent, len(self._families))

    def _all_settings(self) -> list[str]:
        return [*self._settings, repr([output.format for output in self._outputs])]

    def _describe(self) -> dict[str, object]:
        """Returns the description for the engine, without the stages that lead to no output."""
        if not self._outputs:
            raise UsageError("the job has no output; call write or collect on its result")
        mark_live(self._nodes)
        self._stages = [stage for stage in self._stages if stage.first.live]
        return {
            "stages": [stage.describe(self._stages) for stage in self._stages],
            "outputs": [output.describe(self._stages) for output in self._outputs],
            "settings": self._all_settings(),
            "sets_up": bool(self._setups),
            "takes_args": self._takes_args,
            "again": self._again,
            "side_files": self._side_files,
        }


class Data(Generic[T_co]):
    """Records that a job will compute. Any number of steps may read them, and they are still computed once.

    The steps on pairs shuffle them by key. A key is None, a number, a str, bytes, a time, a UUID, or a
    tuple of those. A value is whatever pickles.
    """

    def __init__(self, job: Job, node: Node, lineage: Lineage, grouping: Grouping | None = None) -> None:
        self._job, self._node, self._lineage = job, node, lineage
        self._grouping = grouping  # a shuffle that has been asked for, and that the next step carries out
        self._name = ""
        self._result: Node | None = None if grouping else node

    @overload
    def map(
        self, function: Callable[[T_co], Awaitable[U]], *, concurrency: int | None = None, retries: int | None = None
    ) -> Data[U]: ...
    @overload
    def map(
        self, function: Callable[[T_co], U], *, concurrency: int | None = None, retries: int | None = None
    ) -> Data[U]: ...
    def map(
        self, function: Callable[[T_co], Any], *, concurrency: int | None = None, retries: int | None = None
    ) -> Data[Any]:
        """Replaces each record with what a function returns for it. An async def is awaited.

        Each worker keeps concurrency calls in flight, in threads unless the function is async, and the records keep
        their order. With either argument, or an async def, a call that fails is repeated alone: 3 times, unless retries
        says otherwise.
        """
        lineage = self._lineage_after(function)._replace(batched=self._lineage.batched)
        if concurrency is None and retries is None and not is_async(function):
            return self._step(partial(_steps.mapped, function), lineage)
        limits = CallLimits(1 if concurrency is None else concurrency, DEFAULT_RETRIES if retries is None else retries)
        if limits.concurrency < 1 or limits.retries < 0:
            raise ValueError("concurrency is at least 1, and retries at least 0")
        return self._step(function, lineage, limits=limits)

    def flat_map(self, function: Callable[[T_co], Iterable[U]]) -> Data[U]:
        """Replaces each record with all that a function yields for it."""
        return self._step(partial(_steps.flattened, require_sync(function)), self._lineage_after(function))

    def filter(self, function: Callable[[T_co], object]) -> Data[T_co]:
        """Keeps the records for which a function is true."""
        return self._step(partial(_steps.filtered, require_sync(function)), self._lineage)

    def map_batches(self, function: Callable[[list[T_co]], Iterable[U]], size: int = 1000) -> Data[U]:
        """Replaces each list of size records with all that a function yields for it. A task's last may be shorter."""
        if size < 1:
            raise ValueError("a batch has at least one record")
        return self._step(partial(_steps.mapped_batch, require_sync(function)), self._lineage_after(function), size)

    def union(self, other: Data[U]) -> Data[T_co | U]:
        """Returns the records of both inputs."""
        inputs = self._output_node(), other._output_node()
        node = self._job._add_node(Node())
        for source in inputs:
            source.edges.append(Step(node, iter))
        return Data(self._job, node, self._united_lineage(other))

    def combine(self: Data[tuple[K, V]], function: Callable[[V, V], V]) -> Data[tuple[K, V]]:
        """Leaves one pair for each key, by folding its values in input order.

        The values are folded in pieces, so the function must be associative.
        """
        return self._regroup(lambda grouping: grouping._replace(combine=function), require_sync(function))

    def sort(self: Data[tuple[K, V]]) -> Data[tuple[K, V]]:
        """Puts the keys in one order across all parts. Equal keys stay in input order."""
        return self._regroup(lambda grouping: grouping._replace(ranged=True), None)

    def sort_values(self: Data[tuple[K, V]], function: Callable[[V], object]) -> Data[tuple[K, V]]:
        """Sorts the values of each key by what a function returns, which must be a valid key.

        Ties stay in input order.
        """
        return self._regroup(lambda grouping: grouping._replace(order=function), require_sync(function))

    def reduce(self: Data[tuple[K, V]], function: Callable[[K, Iterator[V]], Iterable[U]]) -> Data[U]:
        """Replaces the pairs of each key with all that a function yields for them.

        The function gets the key and an iterator over its values, which it must not use after it has returned.
        """
        stage = self._add_shuffle()
        stage.reduce = require_sync(function)
        return self._job._add(stage, self._lineage_after(function))

    @overload
    def join(
        self: Data[tuple[K, V]], other: Data[tuple[K, W]], how: Literal["inner"] = "inner"
    ) -> Data[tuple[K, tuple[V, W]]]: ...
    @overload
    def join(
        self: Data[tuple[K, V]], other: Data[tuple[K, W]], how: Literal["left"]
    ) -> Data[tuple[K, tuple[V, W | None]]]: ...
    @overload
    def join(
        self: Data[tuple[K, V]], other: Data[tuple[K, W]], how: Literal["outer"]
    ) -> Data[tuple[K, tuple[V | None, W | None]]]: ...
    def join(self: Data[Any], other: Data[Any], how: str = "inner") -> Data[Any]:
        """Returns (key, (left, right)) for each two values that have the same key.

        In a left or outer join, None stands for a side that lacks the key. A key that is or contains None matches
        nothing.
        """
        if how not in ("inner", "left", "outer"):
            raise ValueError(f'how is "inner", "left" or "outer", not {how!r}')
        left, right = self._output_node(), other._output_node()
        stage = Stage()
        stage.join = how
        left.edges.append(Shuffle(stage, Grouping(order=lambda _: 0)))
        right.edges.append(Shuffle(stage, Grouping(order=lambda _: None)))
        return self._job._add(stage, Lineage(self._job._family(stage), self._united_lineage(other).sources))

    def named(self, name: str) -> Data[T_co]:
        """Names the stage that computes the records, for bars, errors and reports. A stage takes its first name."""
        self._name = name
        if self._result:
            self._result.name = name
        return self

    def write(
        self,
        format: Format | None = None,
        folder: str | None = None,
        schema: Schema | Mapping[str, object] | None = None,
        by_key: str | Sequence[str] | None = None,
    ) -> None:
        """Writes the records, to a folder inside the job's if one is given.

        The format is "jsonl", "csv", "tsv", "excel-csv" or "parquet". Without one, a str is a line, a tuple is fields
        between tabs, and a dict is JSON. A table's columns follow from its records, unless a schema lists them. by_key
        gives each value of some columns a folder, such as lang=en.
        """
        if format not in (None, "jsonl", *TABLES):
            raise ValueError(f"format is jsonl, {', '.join(TABLES)} or None, not {format!r}")
        if schema is not None and format not in TABLES:
            raise ValueError(f"a schema is for the formats {', '.join(TABLES)}")
        keys, given = (by_key,) if isinstance(by_key, str) else tuple(by_key or ()), describe_schema(schema)
        if keys or self._lineage.as_read or self._lineage.batched:
            format = format or "jsonl"
        lineage = self._lineage._replace(
            family=self._job._family(self._lineage.family, format == "parquet", repr(given))
        )
        self._add_output(Output(len(self._job._outputs), folder or ".", format, lineage, by_key=keys, schema=given))

    def collect(self, function: Callable[[T_co], object]) -> None:
        """Calls a function with each record, in order, once the job has succeeded.

        It is called where the job was started, never in a worker.
        """
        self._job._collectors[len(self._job._outputs)] = require_sync(function)
        self._add_output(Output(len(self._job._outputs), ".", None, self._lineage, collected=True))

    def _add_output(self, output: Output) -> None:
        self._output_node().edges.append(output)
        self._job._outputs.append(output)

    def _lineage_after(self, function: object) -> Lineage:
        """Returns the lineage of what a function makes of these records. The same function gives the same family."""
        known_by = (
            function
            if isinstance(function, Hashable) and not hasattr(function, "__dataclass_fields__")
            else id(function)
        )
        if isinstance(function, FunctionType) and not (
            function.__closure__ or function.__defaults__ or function.__kwdefaults__
        ):
            known_by = id(function.__code__)  # a lambda in a loop is a new function each time, but has the same code
        return Lineage(self._job._family(self._lineage.family, known_by), self._lineage.sources)

    def _united_lineage(self, other: Data[Any]) -> Lineage:
        a, b = self._lineage, other._lineage
        family = a.family if a.family == b.family else self._job._family("union", a.family, b.family)
        return Lineage(
            family, tuple(dict.fromkeys(a.sources + b.sources)), a.as_read and b.as_read, a.batched and b.batched
        )

    def _step(
        self, function: Callable[[Any], Any], lineage: Lineage, size: int = 0, limits: CallLimits | None = None
    ) -> Data[Any]:
        source = self._output_node()
        node = self._job._add_node(Node())
        source.edges.append(Step(node, function, size, limits))
        return Data(self._job, node, lineage)

    def _regroup(self, change: Callable[[Grouping], Grouping], on_values: object) -> Data[Any]:
        """Asks for a shuffle, or changes the one that has been asked for, so that sort and combine can share one.

        on_values is the function that combines or sorts the values, if there is one. A shuffle can have only one such
        function.
        """
        old, lineage = self._grouping, self._lineage_after(on_values)
        if old and on_values and (old.combine or old.order):
            return Data(self._job, self._output_node(), lineage, change(Grouping(ranged=old.ranged)))
        regrouped: Data[Any] = Data(self._job, self._node, lineage, change(old or Grouping()))
        return regrouped.named(self._name) if old else regrouped

    def _add_shuffle(self) -> Stage:
        stage = Stage()
        if self._grouping:
            stage.grouping, stage.first.name = self._grouping, self._name
        self._node.edges.append(Shuffle(stage, stage.grouping))
        return stage

    def _output_node(self) -> Node:
        """Returns the node that has these records. If a shuffle has been asked for, it is added now."""
        if self._result is None:
            self._result = self._job._add(self._add_shuffle())._node
        return self._result


def require_sync(function: U) -> U:
    if is_async(function):
        raise TypeError(
            f"only map and setup take an async def, such as {getattr(function, '__name__', function)}; call it "
            "in a map before this step"
        )
    return function


def describe_schema(schema: Any) -> tuple[tuple[str, object], ...]:
    if schema is None:
        return ()
    if not len(schema):
        raise ValueError("a schema has at least one column")
    if isinstance(schema, Mapping):
        from ._rows_write import heading_of_type

        return (("columns", heading_of_type(schema)["children"]),)
    from base64 import b64encode

    from ._arrow import plain_schema

    return (("schema", b64encode(plain_schema(schema).serialize()).decode()),)
