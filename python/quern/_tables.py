"""The sink of an output that has columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._arrow import is_batch, is_columns, write_batches
from ._graph import Output, Records
from ._rows_write import Copier, write_rows
from ._sinks import Send, Sink

if TYPE_CHECKING:
    from ._task import Task

FRAME_BYTES, FRAME_ROWS = 512 << 10, 2048


class Table(Sink):
    def __init__(self, send: Send, output: Output, task: Task) -> None:
        super().__init__(send)
        self.output, self.task = output, task
        self.rows: list[dict[str, Any]] = []
        self.copier = Copier()

    def take(self, records: Records) -> None:
        batched, copier, most = self.output.lineage.batched, self.copier, 1 if self.task.sweep else FRAME_ROWS
        for record in records:
            if (type(record) is not dict and is_batch(record)) or (batched and is_columns(record)):
                self.flush()
                for rows, stream in write_batches(record):
                    self.send(b"a", rows, *stream)
                continue
            self.rows.append(copier.copy(record if type(record) is dict else as_row(record)))
            if len(self.rows) >= most or copier.size > FRAME_BYTES:
                self.flush()

    def flush(self) -> None:
        rows, self.rows, self.copier.size = self.rows, [], 0
        if rows:
            self.task.as_batch(
                lambda: self.send(b"t", len(rows), *write_rows(rows, self.output.format == "parquet")),
                several=not self.task.sweep,
            )


def as_row(record: object) -> object:
    if isinstance(record, dict) or hasattr(record, "__dataclass_fields__"):
        return record
    if hasattr(record, "_asdict"):
        return record._asdict()
    raise TypeError(
        "a table's records are dicts, dataclasses or named tuples, whose names make its columns; this is a "
        f"{type(record).__qualname__}"
    )
