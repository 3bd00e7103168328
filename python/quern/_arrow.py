"""Converts Arrow batches to and from the engine's frames. Only a job that has batches imports pyarrow."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

FRAME_BYTES = 2 << 20


def is_batch(value: object) -> bool:
    pa = sys.modules.get("pyarrow")
    return pa is not None and isinstance(value, (pa.RecordBatch, pa.Table))


def is_columns(value: object) -> bool:
    """Is true of a dict of arrays."""

    def is_array(column: object) -> bool:
        return isinstance(column, list) or (hasattr(column, "__array__") and getattr(column, "ndim", 1) > 0)

    return isinstance(value, Mapping) and bool(value) and all(map(is_array, value.values()))


def read_batch(stream: bytes) -> Any:
    return import_module("pyarrow").ipc.open_stream(stream).read_next_batch()


class Parts(list[bytes]):
    """A file that keeps what pyarrow writes to it as it is, so that no column is copied."""

    closed, write = False, list.append


def write_batches(made: Any) -> Iterator[tuple[int, Parts]]:
    """Encodes a batch, a table or a dict of arrays. It yields streams of one batch, each with its number of rows."""
    pa = import_module("pyarrow")
    table = pa.table(
        {name: as_array(pa, values) for name, values in made.items()} if isinstance(made, Mapping) else made
    )
    if (schema := plain_schema(table.schema)) != table.schema:
        table = table.cast(schema)
    rows = max(1, table.num_rows * FRAME_BYTES // max(table.nbytes, FRAME_BYTES))
    # A table without rows has no batches, but the engine still needs its columns.
    for batch in table.to_batches(rows) or [pa.RecordBatch.from_pylist([], table.schema)]:
        with pa.ipc.new_stream(stream := Parts(), batch.schema) as writer:
            writer.write_batch(batch)
        yield batch.num_rows, stream


def as_array(pa: Any, values: Any) -> Any:
    if isinstance(values, (pa.Array, pa.ChunkedArray)):
        return values
    if getattr(values, "ndim", 1) == 1:
        return pa.array(values)
    values = import_module("numpy").asanyarray(values)
    rows, length, *rest = values.shape
    return pa.FixedSizeListArray.from_arrays(as_array(pa, values.reshape(rows * length, *rest)), length)


def plain_schema(schema: Any) -> Any:
    """Returns a schema without dictionaries and views, which are only ways to store values."""
    pa = import_module("pyarrow")

    def plain_field(field: Any) -> Any:
        return field.with_type(plain(field.type))

    def plain(kind: Any) -> Any:
        if pa.types.is_dictionary(kind):
            return plain(kind.value_type)
        if pa.types.is_struct(kind):
            return pa.struct(map(plain_field, kind))
        if pa.types.is_map(kind):
            return pa.map_(plain_field(kind.key_field), plain_field(kind.item_field), kind.keys_sorted)
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            return pa.list_(plain_field(kind.value_field), getattr(kind, "list_size", -1))
        if pa.types.is_large_list(kind):
            return pa.large_list(plain_field(kind.value_field))
        return {"string_view": pa.string(), "binary_view": pa.binary()}.get(str(kind), kind)

    return pa.schema(map(plain_field, schema))
