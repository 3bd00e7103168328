"""Encodes dicts as a frame of rows. Each column states the types of its values, and the engine unites those."""

from __future__ import annotations

import json
import sys
from array import array
from collections.abc import Hashable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from operator import length_hint
from typing import Any, get_args, get_origin
from uuid import UUID

from ._channel import U32
from ._text import as_json, as_name, json_fallback
from ._times import from_units, nanos_of, to_units, with_nanos, zone_of

Heading = dict[str, Any]

# A subclass comes before its base, since kind_of takes the first match.
KINDS: dict[type, str] = {
    type(None): "",
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    bytes: "binary",
    Decimal: "decimal",
    datetime: "timestamp",
    date: "date",
    time: "time",
    timedelta: "duration",
    UUID: "uuid",
    list: "list",
    dict: "struct",
}
SCALARS = frozenset(KINDS) - {list, dict}
FIXED_SIZE = SCALARS - {str, bytes}
NUMPY_KINDS = {"i": "int", "u": "int", "f": "float"}
NUMBER_TYPES = (
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
)
MAX_FIELDS = 1000
VALUE_BYTES = 8


@lru_cache
def kind_of(python_type: type) -> str | None:
    return next((kind for base, kind in KINDS.items() if issubclass(python_type, base)), None)


class Copier:
    """Copies values, which a function may change later, into the few types that a frame can hold."""

    def __init__(self) -> None:
        self.size = 0

    def are_scalars(self, values: Iterable[object]) -> bool:
        if SCALARS.issuperset(map(type, values)):
            self.size += sum(map(length_hint, values)) + VALUE_BYTES * length_hint(values)
            return True
        return False

    def copy(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self.copy_dict(value)
        if isinstance(value, (list, tuple)):
            return list(value) if self.are_scalars(value) else [self.copy(inner) for inner in value]
        if isinstance(value, (bytearray, memoryview)):
            value = bytes(value)
        if kind_of(value.__class__) is not None:
            self.size += VALUE_BYTES + length_hint(value)
            return value
        numpy = sys.modules.get("numpy")
        if numpy and (type(value) is numpy.ndarray or isinstance(value, numpy.generic)):
            return self.copy_numpy(value)
        return self.copy(json_fallback(value))

    def copy_dict(self, value: dict[Any, Any]) -> dict[str, Any]:
        copy, size = {}, VALUE_BYTES * len(value)
        for key, inner in value.items():
            kind = type(inner)
            if kind is str:
                size += len(inner)
            elif kind not in FIXED_SIZE:
                inner = self.copy(inner)
            copy[key if type(key) is str else as_name(key)] = inner
        self.size += size
        return copy

    def copy_numpy(self, value: Any) -> Any:
        dtype = value.dtype
        if dtype.kind in "Mm":
            return [self.copy_numpy(inner) for inner in value] if value.ndim else from_numpy_time(value)
        if (
            dtype.kind not in NUMPY_KINDS
            or dtype.itemsize > 8
            or (not value.ndim and dtype.name in ("int64", "float64"))
        ):
            return self.copy(value.tolist())
        self.size += value.nbytes
        return value.astype(dtype.newbyteorder("="))[()]


def from_numpy_time(value: Any) -> object:
    if str(value) == "NaT":
        return None
    if not isinstance(item := value.item(), int):  # numpy gives an int if the unit is nanoseconds or finer
        return item
    micros, nanos = divmod(int(value.astype(f"{value.dtype.kind}8[ns]").astype("int64")), 1000)
    return with_nanos(from_units("timestamp" if value.dtype.kind == "M" else "duration", "", [micros])[0], nanos)


def write_rows(rows: list[dict[str, Any]], typed: bool) -> list[bytes]:
    """Encodes the rows that a Copier has made, in parts. Unless typed is true, values are as JSON spells them."""
    frame, headings = Frame(), []
    for name in dict.fromkeys(chain.from_iterable(rows)):
        values = [row.get(name) for row in rows]
        name.encode()  # this fails if the name is not UTF-8
        as_it_is = typed or set(map(type, values)) <= {str, type(None)}
        headings.append({"name": name, **(frame.column(values) if as_it_is else frame.json(values))})
    buffers = [json.dumps({"rows": len(rows), "columns": headings}).encode(), *frame.buffers]
    return [part for buffer in buffers for part in (U32.pack(len(buffer)), buffer)]


def group_of(value: Any) -> Hashable:
    """Returns a key that is the same for values that can share a column of one type."""
    kind = kind_of(value.__class__)
    return (value.dtype, value.ndim, value.shape[1:]) if kind is None else kind


def heading_of(values: list[Any]) -> Heading:
    return Frame().column(values)


class Frame:
    """Collects the buffers of a frame. Most methods add those of one column, and return its heading."""

    def __init__(self) -> None:
        self.buffers: list[bytes] = []

    def column(self, values: list[Any]) -> Heading:
        groups: set[Hashable] = set(map(kind_of, set(map(type, values))))
        if None in groups:  # some values are numpy's, whose dtypes matter too
            groups = set(map(group_of, values))
        present = [value for value in values if value is not None] if "" in groups else values
        if not present:
            return {"type": ""}
        if "" in groups:
            self.buffers.append(bytes([value is not None for value in values]))
            groups.remove("")
        if len(groups) == 1:
            heading = self.values(groups.pop(), values, present)
        else:
            alike: dict[Hashable, list[Any]] = {}
            for value in present:
                alike.setdefault(group_of(value), []).append(value)
            heading = self.json(values, *map(heading_of, alike.values()))
        return {**heading, "nulls": present is not values}

    def values(self, group: Hashable, values: list[Any], present: list[Any]) -> Heading:
        def filled(blank: object) -> list[Any]:
            return values if present is values else [blank if value is None else value for value in values]

        match group:
            case "string":
                self.sized(list(map(str.encode, filled(""))))
            case "binary":
                self.sized(filled(b""))
            case "uuid":
                self.sized([value.bytes if value else b"" for value in values])
            case "bool":
                self.buffers.append(array("q", filled(0)).tobytes())
            case "float":
                self.buffers.append(array("d", filled(0)).tobytes())
            case "int":
                least, greatest = min(present), max(present)
                digits = len(str(int(max(-least, greatest))))
                if least < -(1 << 63) or greatest >= 1 << 63:
                    return self.json(values, {"type": "decimal", "digits": digits})
                self.buffers.append(array("q", filled(0)).tobytes())
                return {"type": "int", "digits": digits}
            case "decimal":
                return self.json(values, heading_of_decimals(present))
            case "list":
                self.sizes(filled(()))
                return {"type": "list", "children": [self.column(list(chain.from_iterable(present)))]}
            case "struct":
                return self.dicts(values, present)
            case str():
                return self.times(group, values, present)
            case _:
                return self.numpy(values, present)
        return {"type": group}

    def sizes(self, values: list[Any]) -> None:
        self.buffers.append(array("I", map(len, values)).tobytes())

    def sized(self, values: list[bytes]) -> None:
        self.sizes(values)
        self.buffers.append(b"".join(values))

    def json(self, values: list[Any], *holds: Heading) -> Heading:
        if any(map(has_duration, holds)):
            raise TypeError("a timedelta cannot be written among values of other types, or in dicts whose keys differ")
        self.sized([as_json(value).encode() for value in values])
        return {"type": "json", "holds": holds}

    def dicts(self, values: list[Any], present: list[dict[str, Any]]) -> Heading:
        names = tuple(present[0])
        if 0 < len(names) <= MAX_FIELDS and all(tuple(value) == names for value in present):
            children = [{"name": name, **self.column([value and value[name] for value in values])} for name in names]
            return {"type": "struct", "children": children}
        fields: dict[str, list[Any]] = {}
        for value in present:
            for name, inner in value.items():
                fields.setdefault(name, []).append(inner)
        if len(fields) > MAX_FIELDS:
            return self.json(values)
        return self.json(
            values,
            {"type": "struct", "children": [{"name": name, **heading_of(inner)} for name, inner in fields.items()]},
        )

    def times(self, kind: str, values: list[Any], present: list[Any]) -> Heading:
        self.buffers.append(array("q", [0 if value is None else to_units(value) for value in values]).tobytes())
        if finer := any(nanos := list(map(nanos_of, values))):
            self.buffers.append(array("q", nanos).tobytes())
        return {"type": kind, "nanos": finer, "zone": zone_of(present) if kind == "timestamp" else ""}

    def numpy(self, values: list[Any], present: list[Any]) -> Heading:
        numpy, first = sys.modules["numpy"], present[0]
        if not first.ndim:
            return self.array(numpy.array([0 if value is None else value for value in values], first.dtype))
        self.sizes([() if value is None else value for value in values])
        length = len(first) if len(set(map(len, present))) == 1 else 0
        return {"type": "list", "length": length, "children": [self.array(numpy.concatenate(present))]}

    def array(self, values: Any) -> Heading:
        if values.ndim == 1:
            self.buffers.append(values.tobytes())
            return {
                "type": NUMPY_KINDS[values.dtype.kind],
                "bits": 8 * values.itemsize,
                "unsigned": values.dtype.kind == "u",
            }
        rows, length, *rest = values.shape
        self.buffers.append(U32.pack(length) * rows)
        return {"type": "list", "length": length, "children": [self.array(values.reshape(rows * length, *rest))]}


def has_duration(heading: Heading) -> bool:
    return heading["type"] == "duration" or any(map(has_duration, heading.get("children", ())))


def heading_of_decimals(values: list[Decimal]) -> Heading:
    if not all(map(Decimal.is_finite, values)):
        raise ValueError("a column of decimals holds no NaN or infinity")
    digits = max(value.adjusted() + 1 if value else 0 for value in values)
    return {
        "type": "decimal",
        "digits": max(digits, 0),
        "scale": max(-min(int(value.as_tuple().exponent) for value in values), 0),
    }


def heading_of_type(given: Any) -> Heading:
    """Returns the heading for a type in a user's schema, such as int, "float32", list[str] or ["float32"]."""
    if get_origin(given) is list or isinstance(given, list):
        return {"type": "list", "children": [heading_of_type(*(get_args(given) or given))]}
    if isinstance(given, Mapping):
        return {
            "type": "struct",
            "children": [{"name": name, **heading_of_type(inner)} for name, inner in given.items()],
        }
    if given in NUMBER_TYPES:
        kind = given.rstrip("0123456789")
        return {"type": kind.removeprefix("u"), "bits": int(given[len(kind) :]), "unsigned": kind == "uint"}
    if given in SCALARS - {Decimal}:
        return {"type": KINDS[given], "bits": 64 if given in (int, float) else 0}
    raise TypeError(
        f'a schema has no type {given!r}; give one such as int, str, "float32" or list[str], or a '
        "pyarrow.Schema for any other"
    )
