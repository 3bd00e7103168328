"""Encodes keys and values as cells, which are the bytes that a shuffle stores, and cells as columns.

Users keep these bytes between runs, so the encoding must never change. docs/protocol.md describes it.
"""

import math
import pickle
import struct
from array import array
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

from ._channel import U32

NONE, NUMBER, TEXT, BYTES, TUPLE, FLOAT, PICKLE, KEYED, DATE, NAIVE, AWARE, TIME, DURATION, UUID = range(1, 15)
PICKLE_PROTOCOL = 5
INFINITE = 0x7FFF  # the width that stands for infinity
DOUBLE, BITS, STORED_FLOAT = struct.Struct(">d"), struct.Struct(">Q"), struct.Struct("<d")
IMMUTABLE_TYPES = frozenset({type(None), bool, int, float, str, bytes})

T = TypeVar("T")
# An item of a column is a plain str, int or float, or else the bytes of a cell.
Item = str | int | float | bytes


class Keyed(NamedTuple):
    """A value that carries its own key, since the key's cell would decode as another type, as for True or 2.0."""

    key: object
    value: object


def key_cell(key: object, nested: bool = False) -> bytes:
    """Returns bytes that compare as the keys do."""
    if isinstance(key, (str, bytes)):
        tag, data = (b"\x03", str.encode(key, "utf-8", "surrogatepass")) if isinstance(key, str) else (b"\x04", key)
        return tag + data.replace(b"\0", b"\0\xff") + b"\0\0" if nested else tag + data
    if isinstance(key, (int, float)):
        return number_cell(key)
    if isinstance(key, tuple):
        return b"".join([b"\x05", *(key_cell(part, True) for part in key), b"\0"])
    if key is None:
        return b"\x01"
    return rare_key_cell(key, nested)


def rare_key_cell(key: Any, nested: bool) -> bytes:
    """Encodes a key of a less common type. It cannot be decoded as that type again, so it travels in a Keyed."""
    import uuid
    from datetime import date, datetime, time, timedelta
    from decimal import Decimal

    from ._times import nanos_of, to_units

    if isinstance(key, Decimal):
        return decimal_cell(key)
    if isinstance(key, uuid.UUID):
        return bytes([UUID]) + number_cell(key.int)
    if isinstance(key, (date, time, timedelta)):
        tag = DURATION if isinstance(key, timedelta) else TIME if isinstance(key, time) else DATE
        if isinstance(key, datetime):
            tag = NAIVE if key.utcoffset() is None else AWARE
        if nanos_of(key):
            raise ValueError(
                f"the key {key} has nanoseconds, which Python does not compare; round it, or make a number of it"
            )
        return bytes([tag]) + number_cell(to_units(key))
    if getattr(key, "ndim", None) == 0 and isinstance(item := key.item(), (int, float)):  # one of numpy's numbers
        return key_cell(item, nested)
    raise TypeError(
        f"a key cannot be a {type(key).__qualname__}; it is None, a number, a str, bytes, a time, a UUID, or a "
        "tuple of those"
    )


def decimal_cell(number: Any) -> bytes:
    """Encodes a Decimal. One that equals no float sorts after the float below it, by the digits of its fraction."""
    if not number.is_finite():
        return number_cell(float(number))
    numerator, denominator = number.as_integer_ratio()
    whole, rest = divmod(numerator, denominator)
    below = float(number)
    if not rest or below.as_integer_ratio() == (numerator, denominator):
        return number_cell(below if rest else whole)
    if number.from_float(below) > number:
        below = math.nextafter(below, -math.inf)
    scale = -number.as_tuple().exponent
    digits = str(rest * 10**scale // denominator).zfill(scale).rstrip("0")
    return number_cell(whole)[:-1] + fraction_of(below) + b"\xff" + digits.encode() + b"\0"


def fraction_of(number: float) -> bytes:
    (bits,) = BITS.unpack(DOUBLE.pack(number))
    return b"\x01" + BITS.pack(bits ^ (1 << 63 if number >= 0 else (1 << 64) - 1))


def number_cell(number: float) -> bytes:
    """Encodes a number as its floor, followed by the float itself if it has a fraction."""
    whole, fraction = 0, b"\0"
    if isinstance(number, int):
        whole = int(number)
    elif math.isnan(number):
        raise ValueError("a key cannot be NaN, which is equal to nothing")
    elif math.isinf(number):
        return b"\x02\xff\xff\0" if number > 0 else b"\x02\0\0\0"
    elif (whole := math.floor(number)) != number:
        fraction = fraction_of(number)
    width = ((~whole if whole < 0 else whole).bit_length() + 7) // 8
    if width >= INFINITE:
        raise ValueError(f"a whole number in a key may have {INFINITE - 1} bytes")
    head = 0x7FFF - width if whole < 0 else 0x8000 + width
    return b"\x02" + ((head << 8 * width) | whole % (1 << 8 * width)).to_bytes(2 + width, "big") + fraction


def survives_encoding(key: object) -> bool:
    """Is true if decoding a key's cell gives the same key, of the same type."""
    kind = type(key)
    if kind is tuple and isinstance(key, tuple):
        return all(map(survives_encoding, key))
    if kind is float and isinstance(key, float):
        return not key.is_integer()
    return kind is str or kind is int or kind is bytes or key is None


def value_cell(value: object) -> bytes:
    if value is None or type(value) in (str, bytes) or (type(value) is int and value.bit_length() < 64):
        return key_cell(value)
    if type(value) is float:
        return b"\x06" + STORED_FLOAT.pack(value)
    return b"\x07" + pickle.dumps(value, PICKLE_PROTOCOL)


def snapshot(value: T) -> T:
    """Returns a copy of a value, or the value itself if it is immutable."""
    if type(value) in IMMUTABLE_TYPES or (
        isinstance(value, tuple) and type(value) is tuple and IMMUTABLE_TYPES.issuperset(map(type, value))
    ):
        return value
    copy: T = pickle.loads(pickle.dumps(value, PICKLE_PROTOCOL))
    return copy


def keyed_cell(key: object, value: object) -> bytes:
    return b"\x08" + pickle.dumps((key, value), PICKLE_PROTOCOL)


def decode(cell: bytes) -> object:
    tag = cell[0]
    if tag == PICKLE:
        return pickle.loads(cell[1:])
    if tag == TEXT:
        return cell[1:].decode("utf-8", "surrogatepass")
    if tag == BYTES:
        return cell[1:]
    if tag == FLOAT:
        return STORED_FLOAT.unpack_from(cell, 1)[0]
    if tag == KEYED:
        return Keyed(*pickle.loads(cell[1:]))
    return decode_nested(cell, 0)[0]


def decode_nested(cell: bytes, at: int) -> tuple[object, int]:
    """Returns the key that starts at an offset in a cell, and the offset of its end."""
    tag, at = cell[at], at + 1
    if tag == NUMBER:
        return decode_number(cell, at)
    if tag == TUPLE:
        parts = []
        while cell[at]:
            part, at = decode_nested(cell, at)
            parts.append(part)
        return tuple(parts), at + 1
    if tag == NONE:
        return None, at
    if tag >= DATE:
        return decode_nested(cell, at)
    end = cell.index(b"\0\0", at)
    data = cell[at:end].replace(b"\0\xff", b"\0")
    return data.decode("utf-8", "surrogatepass") if tag == TEXT else data, end + 2


def decode_number(cell: bytes, at: int) -> tuple[float, int]:
    head = cell[at] << 8 | cell[at + 1]
    negative = head < 0x8000
    width = 0x7FFF - head if negative else head - 0x8000
    if width == INFINITE:
        return -math.inf if negative else math.inf, at + 3
    end = at + 2 + width
    if not cell[end]:
        return int.from_bytes(cell[at + 2 : end], "big") - (negative << 8 * width), end + 1
    (bits,) = BITS.unpack_from(cell, end + 1)
    end = cell.index(0, end + 9) + 1 if cell[end + 9 : end + 10] == b"\xff" else end + 9
    return DOUBLE.unpack(BITS.pack(bits ^ ((1 << 64) - 1 if negative else 1 << 63)))[0], end


def encode_column(items: list[Any], as_keys: bool, types: set[type] | None = None) -> bytes:
    """Encodes a whole column at once if its items are all of one plain type. A caller that knows may pass the types."""
    types = types or set(map(type, items))
    if types == {str} and (joined := "\0".join(items)).count("\0") == len(items) - 1:
        data = joined.encode("utf-8", "surrogatepass")
        return b"T" + U32.pack(len(data)) + data
    if types == {int}:
        with suppress(struct.error):
            return encode_integers(items)
    if types == {float}:
        return b"F" + array("d", items).tobytes()
    cell_of = key_cell if as_keys else value_cell
    cells = items if types == {bytes} else [item if type(item) is bytes else cell_of(item) for item in items]
    return b"".join([b"M", array("I", map(len, cells)).tobytes(), *cells])


def encode_integers(items: list[Any]) -> bytes:
    """Encodes a column of ints. It raises struct.error if one has more than 64 bits."""
    return b"I" + struct.pack(f"<{len(items)}q", *items)


def decode_columns(payload: bytes) -> list[list[Any]]:
    """Decodes a count of records and then any number of columns. If there are several, the first has the keys."""
    (records,), at = U32.unpack_from(payload), U32.size
    columns: list[list[Any]] = []
    while at < len(payload):
        form, at = payload[at : at + 1], at + 1
        if form == b"T":
            end = at + U32.size + U32.unpack_from(payload, at)[0]
            columns.append(payload[at + U32.size : end].decode("utf-8", "surrogatepass").split("\0"))
        elif form == b"M":
            ends = list(accumulate(array("I", payload[at : at + 4 * records]), initial=at + 4 * records))
            columns.append([decode(payload[start:stop]) for start, stop in pairwise(ends)])
            end = ends[-1]
        else:
            end = at + 8 * records
            columns.append(array("q" if form == b"I" else "d", payload[at:end]).tolist())
        at = end
    for values in reversed(columns[1:]):  # in reverse, so that a join gives the left side's key
        if Keyed in set(map(type, values)):
            for i, value in enumerate(values):
                if type(value) is Keyed:
                    columns[0][i], values[i] = value
    return columns
