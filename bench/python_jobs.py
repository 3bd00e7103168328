"""The Python cases: python_jobs.py --job NAME INPUT, or python_jobs.py pool FOLDER FILE.

The pool is the peer: it is hand-written, works in memory, and has no fault tolerance.
"""

import json
import operator
import sys
from collections.abc import Callable, Iterator

import quern


def sizes(line: str) -> Iterator[tuple[str, int]]:
    event = json.loads(line)
    yield event["actor"]["login"], event["payload"]["size"]


def fold(path: str) -> dict[str, int]:
    totals: dict[str, int] = {}
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            for key, n in sizes(line):
                totals[key] = totals.get(key, 0) + n
    return totals


def pool(folder: str, out: str) -> None:
    import glob
    import multiprocessing

    totals: dict[str, int] = {}
    with multiprocessing.Pool() as workers:
        for part in workers.imap(fold, sorted(glob.glob(f"{glob.escape(folder)}/*"))):
            for key, n in part.items():
                totals[key] = totals.get(key, 0) + n
    with open(out, "w", encoding="utf-8") as result:
        for key, total in totals.items():
            result.write(f"{key}\t{total}\n")


def on_lines(job: quern.Job) -> None:
    job.lines().flat_map(sizes).combine(operator.add).write()


def on_fields(job: quern.Job) -> None:
    events = job.records(fields=["actor.login", "payload.size"])
    events.map(lambda event: (event["actor.login"], event["payload.size"])).combine(operator.add).write()


def one_key(job: quern.Job) -> None:
    job.lines().map(lambda line: ("key", line)).reduce(lambda _, values: [sum(1 for _ in values)]).write()


def many_keys(job: quern.Job) -> None:
    counts = job.lines().map(lambda _: ("{}:{}".format(*quern.position()), 1)).combine(operator.add)
    counts.map(lambda pair: (None, pair[1])).combine(operator.add).map(lambda pair: pair[1]).write()


JOBS: dict[str, Callable[[quern.Job], None]] = {
    "lines": on_lines,
    "fields": on_fields,
    "one-key": one_key,
    "many-keys": many_keys,
}

if __name__ == "__main__":
    if sys.argv[1] == "pool":
        pool(*sys.argv[2:])
    else:
        import argparse

        flags = argparse.ArgumentParser()
        flags.add_argument("--job", choices=JOBS, required=True)
        quern.main(lambda job: JOBS[job.flags.job](job), flags)
