"""A check of combiners, for users' tests."""

from collections.abc import Callable
from itertools import product
from typing import TypeVar

V = TypeVar("V")


def check_combiner(function: Callable[[V, V], V], *samples: V) -> None:
    """Raises ValueError if a function is not associative on some samples.

    It compares f(f(a, b), c) with f(a, f(b, c)), which differ for a mean or a sum of floats. With such a function, the
    result of Data.combine depends on how the input is cut. Each call gets copies, so the function may change its
    arguments.
    """
    from ._cells import snapshot

    if len(samples) < 2:
        raise ValueError("a combiner cannot be checked with fewer than two samples")

    for a, b, c in product(samples, repeat=3):
        left = function(function(snapshot(a), snapshot(b)), snapshot(c))
        right = function(snapshot(a), function(snapshot(b), snapshot(c)))
        if left != right and repr(left) != repr(right):  # NaN differs from itself
            raise ValueError(
                f"the combiner is not associative: with a = {a!r}, b = {b!r} and c = {c!r}, f(f(a, b), c) is "
                f"{left!r} but f(a, f(b, c)) is {right!r}"
            )
