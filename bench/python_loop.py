"""The peer of py-tiny, which counts words in one process: python_loop.py FOLDER FILE."""

import os
import sys
from collections.abc import Iterator


def words(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def count_words(folder: str, out: str) -> None:
    totals: dict[str, int] = {}
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), encoding="utf-8") as lines:
            for line in lines:
                for word, n in words(line):
                    totals[word] = totals.get(word, 0) + n
    with open(out, "w", encoding="utf-8") as result:
        result.writelines(f"{word}\t{total}\n" for word, total in totals.items())


if __name__ == "__main__":
    count_words(*sys.argv[1:])
