"""The ends of a stage. Each encodes a record at once, since the function that made it may change it afterwards."""

from __future__ import annotations

import marshal
import operator
import struct
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol

from ._arrow import is_batch, is_columns, write_batches
from ._cells import (
    Item,
    encode_column,
    encode_integers,
    key_cell,
    keyed_cell,
    snapshot,
    survives_encoding,
    value_cell,
)
from ._graph import Grouping, Records
from ._text import as_field, as_json

if TYPE_CHECKING:
    from ._task import Task

# Each record counts as some bytes besides its own, so that one limit bounds both their size and their number.
BATCH_BYTES, RECORD_BYTES = 256 << 10, 32
TOTALS_BYTES, TOTAL_BYTES = 40 << 20, 128
TOTALS_PER_FRAME = 1 << 14
# Integers passes on frames of so many pairs, if their keys are shorter than LONG_KEY.
PASSED_PER_FRAME, LONG_KEY = 1 << 11, 256


class Send(Protocol):
    def __call__(self, kind: bytes, records: int, /, *parts: bytes) -> None:
        """Sends a frame of some records, whose bytes may be in parts."""


class Sink:
    def __init__(self, send: Send) -> None:
        self.send = send
        self.size = 0

    def take(self, records: Records) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        raise NotImplementedError


class Lines(Sink):
    """Writes records as text: a str as it is, and a tuple as fields between tabs."""

    def __init__(self, send: Send) -> None:
        super().__init__(send)
        self.lines: list[bytes] = []

    def take(self, records: Records) -> None:
        add, size = self.lines.append, self.size
        for record in records:
            # A str with a count, and a plain line, are so common that they are handled here without a call.
            if type(record) is tuple and len(record) == 2 and type(record[1]) is int and type(key := record[0]) is str:
                line = f"{key}\t{record[1]}" if "\t" not in key and "\n" not in key else as_field(record)
            else:
                line = record if isinstance(record, str) and "\n" not in record else as_field(record)
            try:
                data = line.encode()  # encode is faster without arguments
            except UnicodeEncodeError:
                data = line.encode("utf-8", "surrogateescape")
            add(data)
            size += len(data) + RECORD_BYTES
            if size > BATCH_BYTES:
                self.flush()
                size = 0
        self.size = size

    def flush(self) -> None:
        if self.lines:
            self.send(b"o", len(self.lines), b"\n".join([*self.lines, b""]))
        self.lines.clear()
        self.size = 0


class Objects(Lines):
    """Writes JSON Lines.

    Batches go to the engine, which prints them. If a task is given, a record that no function has changed is sent as
    its index, since the engine still has its line.
    """

    def __init__(self, send: Send, batched: bool, task: Task | None) -> None:
        super().__init__(send)
        self.batched, self.task = batched, task
        self.unchanged = array("I")

    def take(self, records: Records) -> None:
        task, unchanged = self.task, self.unchanged
        for record in records:
            if task and task.as_read and task.as_read == contents_of(record):
                if self.lines or (unchanged and unchanged[-1] >= task.place):
                    self.flush()
                unchanged.append(task.place)
            elif (type(record) is not dict and is_batch(record)) or (self.batched and is_columns(record)):
                self.flush()
                for rows, stream in write_batches(record):
                    self.send(b"a", rows, *stream)
            else:
                if unchanged:
                    self.flush()
                self.lines.append(line := as_json(record).encode())
                self.size += len(line) + RECORD_BYTES
                if self.size > BATCH_BYTES:
                    self.flush()

    def flush(self) -> None:
        if self.unchanged:
            self.send(b"k", len(self.unchanged), self.unchanged.tobytes())
            del self.unchanged[:]
        super().flush()


def contents_of(record: Any) -> list[object]:
    """Returns a list that changes if any value, type or order in a JSON record does, or [] if it cannot tell.

    That is far cheaper than encoding the record, since its strings are not copied.
    """
    try:  # marshal's versions after 2 also record which objects are shared
        return [*record, *[value if type(value) is str else marshal.dumps(value, 2) for value in record.values()]]
    except (ValueError, TypeError, AttributeError):
        return []


class Collected(Sink):
    """Encodes records for collect."""

    def __init__(self, send: Send) -> None:
        super().__init__(send)
        self.cells: list[bytes] = []

    def take(self, records: Records) -> None:
        for record in records:
            self.cells.append(cell := value_cell(record))
            self.size += len(cell) + RECORD_BYTES
            if self.size > BATCH_BYTES:
                self.flush()

    def flush(self) -> None:
        if self.cells:
            self.send(
                b"o", len(self.cells), len(self.cells).to_bytes(4, "little") + encode_column(self.cells, as_keys=False)
            )
        self.cells.clear()
        self.size = 0


def as_pair(record: object) -> tuple[Any, Any]:
    """Checks that a record is a pair. Plain unpacking would accept a str of two letters too."""
    match record:
        case key, value:
            return key, value
    raise TypeError(f"this step takes pairs of a key and a value, not {repr(record)[:100]}")


class Pairs(Sink):
    """Sends keys and values to a shuffle."""

    def __init__(self, send: Send, grouping: Grouping) -> None:
        super().__init__(send)
        self.order = grouping.order
        self.keys: list[Item] = []
        self.values: list[Item] = []
        self.orders: list[Item] = []

    def take(self, records: Records) -> None:
        keys, values, order = self.keys, self.values, self.order
        for pair in records:
            key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
            size = RECORD_BYTES
            if order is not None:
                if type(by := order(value)) is int:
                    self.orders.append(by)
                else:
                    self.orders.append(cell := key_cell(by))
                    size += len(cell)
            survives, stored_key = True, key
            if type(key) is not int:
                if type(key) is not str:
                    survives, stored_key = survives_encoding(key), key_cell(key)
                size += len(stored_key)
            if not survives or (type(value) is not int and type(value) is not float):
                value = keyed_cell(key, value) if not survives else value if type(value) is str else value_cell(value)
                size += len(value)
            keys.append(stored_key)
            values.append(value)
            self.size += size
            if self.size > BATCH_BYTES:
                self.send_pairs()

    def send_pairs(self) -> None:
        if self.keys:
            orders = encode_column(self.orders, as_keys=True) if self.order else b""
            self.send(
                b"o",
                len(self.keys),
                encode_column(self.keys, as_keys=True) + encode_column(self.values, as_keys=False) + orders,
            )
        for column in self.keys, self.values, self.orders:
            column.clear()
        self.size = 0

    def flush(self) -> None:
        self.send_pairs()


class Totals(Pairs):
    """Combines pairs before the shuffle.

    Only the keys decide when the totals are sent, so a task that runs again sends the same.
    """

    def __init__(self, send: Send, grouping: Grouping, combine: Callable[[Any, Any], Any]) -> None:
        super().__init__(send, grouping)
        self.combine = combine
        self.totals: dict[Any, Any] = {}
        self.room = TOTALS_BYTES

    def take(self, records: Records) -> None:
        totals, combine, room = self.totals, self.combine, self.room
        adds = combine is operator.add
        for pair in records:
            key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
            if type(value) is not int:
                value = snapshot(value)
            if key in totals:
                totals[key] = totals[key] + value if adds else combine(totals[key], value)
                continue
            room -= TOTAL_BYTES + (len(key) if type(key) is str else 0 if type(key) is int else 4 * len(key_cell(key)))
            totals[key] = value
            if room < 0:
                self.flush()
                room = TOTALS_BYTES
        self.room = room

    def flush(self) -> None:
        keys, values = list(self.totals), list(self.totals.values())
        self.totals.clear()
        key_types, value_types = set(map(type, keys)), set(map(type, values))
        if key_types <= {str, int} and value_types <= {int, float}:
            for start in range(0, len(keys), TOTALS_PER_FRAME):
                some = slice(start, start + TOTALS_PER_FRAME)
                key_column = encode_column(keys[some], as_keys=True, types=key_types)
                value_column = encode_column(values[some], as_keys=False, types=value_types)
                self.send(b"o", min(TOTALS_PER_FRAME, len(keys) - start), key_column + value_column)
        else:
            super().take(zip(keys, values, strict=True))
            self.send_pairs()


class Integers(Totals):
    """Is Totals for a function with which the engine can fold integers, as it does far faster than a dict.

    So it passes pairs on as they are, until one has a value or a key of another kind.
    """

    def __init__(self, send: Send, grouping: Grouping, combine: Callable[[Any, Any], Any]) -> None:
        super().__init__(send, grouping, combine)
        self.passing = True
        self.key_types: set[type] | None = {str}  # None once it takes a search to tell

    def take(self, records: Records) -> None:
        records = iter(records)
        while self.passing and self.fill(records):
            self.pass_on()
        if not self.passing:
            super().take(records)

    def fill(self, records: Iterator[Any]) -> bool:
        """Takes pairs that the engine can fold, and returns whether they have filled a frame."""
        keys, values = self.keys, self.values
        for pair in islice(records, PASSED_PER_FRAME - len(keys)):
            match pair:
                case key, value if type(value) is int and type(key) is str and len(key) < LONG_KEY:
                    pass
                case key, value if type(value) is int and type(key) is int:
                    self.key_types = None
                case _:
                    self.start_combining(pair)
                    return False
            keys.append(key)
            values.append(value)
        return len(keys) == PASSED_PER_FRAME

    def pass_on(self) -> None:
        try:
            values = encode_integers(self.values)
        except struct.error:
            self.start_combining()
        else:
            self.send(b"o", len(self.keys), encode_column(self.keys, as_keys=True, types=self.key_types), values)
            self.keys, self.values = [], []

    def start_combining(self, *more: object) -> None:
        held = [*zip(self.keys, self.values, strict=True), *more]
        self.passing, self.keys, self.values = False, [], []
        super().take(held)

    def flush(self) -> None:
        if self.passing and self.keys:
            self.pass_on()
        super().flush()
