import argparse
import collections
import dataclasses
import datetime
import decimal
import functools
import json
import operator
import os
import random
import tempfile
import typing
import unittest
from pathlib import Path

import quern
from test_cells import rank, some_key

Point = collections.namedtuple("Point", "x y")


def run(describe, *args, **options):
    """The tests look at what their functions have done, so those must run here, cloudpickle or not."""
    return quern.run(describe, "--sequential", *args, **options)


def results(build, *args):
    got = []
    run(lambda job: build(job).collect(got.append), *args)
    return got


def listed(key, values):
    yield key, list(values)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def written(self, *records, format=None):
        run(lambda job: job.values(*records).write(format), "-o", "out", "--overwrite")
        return b"".join(part.read_bytes() for part in sorted(Path("out").glob("part-*")))

    def fails(self, pattern, build, *args):
        with self.assertRaisesRegex(quern.JobError, pattern):
            results(build, *args)


class Shuffles(InFolder):
    def test_integers_and_other_values_are_combined_in_order(self):
        rare = [(n % 9000 if n % 2 else str(n % 9000), n << n % 3 * 30) for n in range(20_000)]
        small = [(key, n % 5) for key, n in rare]
        for pairs in rare, *([*small, odd, *small] for odd in [("0", 0.0), (True, 1), ("long" * 99, 1)]):
            for function in operator.add, min, max:
                want = {}
                for key, value in pairs:
                    want[key] = function(want[key], value) if key in want else value
                got = results(lambda job, p=pairs, f=function: job.values(0).flat_map(lambda _: p).combine(f))
                self.assertEqual(len(got), len(want))
                self.assertEqual({key: repr(n) for key, n in got}, {key: repr(n) for key, n in want.items()})

    def test_random_pairs_agree_with_a_dict(self):
        r = random.Random(2)
        makers = [lambda: some_key(r), lambda: r.randrange(-(1 << 63), 1 << 63), lambda: str(r.randrange(99)), r.random]
        for make_key, make_value in zip(makers * 2, makers + makers[1:] + [lambda: [r.random()]], strict=True):
            pairs = [(make_key(), make_value()) for _ in range(9000)]
            groups = {}
            for key, value in pairs:
                groups.setdefault(key, []).append(value)
            want = sorted(groups.items(), key=lambda pair: rank(pair[0]))
            self.assertEqual(
                repr(results(lambda job, p=pairs: job.values(*p).sort().reduce(listed), "-r", "3")), repr(want)
            )
            lists = [(key, [value]) for key, value in pairs]
            self.assertEqual(
                repr(results(lambda job, p=lists: job.values(*p).combine(operator.add).sort(), "-r", "2")), repr(want)
            )

    def test_a_key_has_one_cell_whatever_its_column(self):
        def build(job):
            mixed = job.values((-129, 1), ("a", 1), (None, 1), (-129.0, 1))
            return mixed.union(job.values((-129, 10))).union(job.values(("a", 10))).combine(operator.add).sort()

        self.assertEqual(results(build, "-r", "5"), [(None, 1), (-129, 12), ("a", 11)])

    def test_sorted_pairs_keep_their_own_keys(self):
        pairs = [(True, "a"), (1.0, "b"), (Point(1, 2), "c"), ((1, 2), "d")]
        self.assertEqual(repr(results(lambda job: job.values(*pairs).sort())), repr(pairs))

    def test_values_are_sorted_and_ties_stay(self):
        pairs = [("k", "bb"), ("k\0", "z"), ("k", "c"), ("k", "aa")]
        self.assertEqual(
            results(lambda job: job.values(*pairs).sort_values(len).reduce(listed)),
            [("k", ["c", "bb", "aa"]), ("k\0", ["z"])],
        )

    def test_joins(self):
        inner = [("b", (2, "x")), ("b", (2, "y")), ("b", (3, "x")), ("b", (3, "y"))]
        for how, want in {
            "inner": inner,
            "left": [("a", (1, None)), *inner],
            "outer": [("a", (1, None)), *inner, ("c", (None, "z"))],
        }.items():
            got = results(
                lambda job, how=how: job.values(("a", 1), ("b", 2), ("b", 3)).join(
                    job.values(("b", "x"), ("c", "z"), ("b", "y")), how
                )
            )
            self.assertEqual(got, want)

    def test_a_key_with_no_value_matches_nothing(self):
        whole = (1, "\x01", decimal.Decimal("1.1"), 1.5)
        keys = [None, whole, (*whole, None)]
        got = results(
            lambda job: (
                job.values(*((key, "l") for key in keys))
                .join(job.values(*((key, "r") for key in keys)), "outer")
                .sort()
            )
        )
        self.assertEqual([pair for _, pair in got], [("l", None), (None, "r"), ("l", "r"), ("l", None), (None, "r")])

    def test_the_engine_folds_integers_as_python_would(self):
        values = [(1 << 63) - 1, 5, -7, 0.5, True, 1 << 70, -(1 << 63), -(1 << 63), 3]
        Path("in").write_text("".join(f"{i}\n" for i in range(len(values))))
        for fold in operator.add, min, max:
            for some in values, [value for value in values if type(value) is int] + [0, 0]:
                got = results(
                    lambda job, f=fold, v=some: job.lines().map(lambda i: ("k", v[int(i)])).combine(f),
                    "in",
                    "--lines-per-task=1",
                )
                self.assertEqual(repr(got), repr([("k", functools.reduce(fold, some))]))

    def test_sums_that_outgrow_64_bits_within_a_task_stay_exact(self):
        pairs = [(key, n) for n in [(1 << 62) + 1, 3, -(1 << 63), -(1 << 63), 1 << 62] * 4000 for key in ("k", 7)]
        got = results(lambda job: job.values(0).flat_map(lambda _: pairs).combine(operator.add))
        self.assertEqual(got, [(key, sum(n for _, n in pairs) // 2) for key in (7, "k")])

    def test_totals_are_written_alike_by_the_engine_and_the_script(self):
        plain = [(key, n) for key in [-5, 0, 1 << 40, "", "a", "é\r", "z"] for n in (1, -3)]
        odd = [(None, 1)], [(0.5, 1)], [("a", 0.5)], [("b", 1 << 63)], [("z", (1 << 63) - 1)] * 2, [("b\udcff", 1)]
        for more in [], *odd:

            def describe(job, pairs=plain + more):
                job.values(*pairs).combine(operator.add).write(folder="direct")
                job.values(*pairs).combine(operator.add).map(lambda pair: pair).write(folder="mapped")

            run(describe, "--overwrite", "-o", "out")
            direct, mapped = (next(Path("out", name).glob("part-*")).read_bytes() for name in ("direct", "mapped"))
            self.assertEqual(direct, mapped)
            self.assertGreaterEqual(direct.count(b"\n"), 7)
        with self.assertRaisesRegex(quern.JobError, "holds a tab or a newline"):
            run(lambda job: job.values(("a", 1), ("b\tc", 1)).combine(max).write(), "-o", "tabs")

    def test_a_reducer_may_leave_values_unread(self):
        pairs = [(n // 10_000, n) for n in range(30_000)]
        self.assertEqual(
            results(lambda job: job.values(*pairs).reduce(lambda _, values: [next(values)])), [0, 10_000, 20_000]
        )

    def test_a_record_is_taken_as_it_was_when_yielded(self):
        def grow(_):
            seen = []
            for n in range(3):
                seen.append(n)
                yield "k", seen

        self.assertEqual(
            results(lambda job: job.values(0).flat_map(grow).reduce(listed)), [("k", [[0], [0, 1], [0, 1, 2]])]
        )

    def test_a_combiner_may_change_a_value_that_several_keys_were_given(self):
        def share(line):
            value = [line]
            return [(letter, value) for letter in line]

        got = results(lambda job: job.values("ab", "ac").flat_map(share).combine(operator.iadd))
        self.assertEqual(got, [("a", ["ab", "ac"]), ("b", ["ab"]), ("c", ["ac"])])

    def test_a_step_may_change_a_record_that_others_read(self):
        def describe(job):
            records = job.values(0).map(lambda _: [])
            for mark in "ab":
                records.map(lambda record, mark=mark: operator.iadd(record, mark)).collect(got.append)
            records.collect(got.append)

        got = []
        run(describe)
        self.assertEqual(got, [["a"], ["b"], []])

    def test_data_that_is_read_twice_is_computed_once(self):
        def describe(job):
            pairs = job.values(1, 2, 3).map(lambda n: quern.count("made") or (n % 2, n))
            pairs.union(pairs.map_batches(lambda batch: [(9, len(batch))], size=2)).combine(operator.add).collect(
                sums.append
            )
            pairs.join(pairs).collect(matches.append)
            pairs.map(lambda _: 1 / 0)  # which leads to no output

        sums, matches = [], []
        self.assertEqual(run(describe), {"made": 3})
        self.assertEqual((sums, len(matches)), ([(0, 2), (1, 4), (9, 3)], 5))


class Files(InFolder):
    def test_lines_keep_their_bytes(self):
        Path("in").write_bytes(b"\xef\xbb\xbfa\r\n\n\xff\x0bb\xe2\x80\xa8c")
        self.assertEqual(
            results(lambda job: job.lines().map(lambda _: quern.position()), "in"), [("in", 3), ("in", 6), ("in", 7)]
        )
        self.assertEqual(self.written(*results(quern.Job.lines, "in")), b"a\n\n\xff\x0bb\xe2\x80\xa8c\n")
        self.assertEqual(results(quern.Job.files, "in"), [("in", Path("in").read_bytes())])

    def test_records_of_each_format(self):
        rows = [{"id": 9007199254740993, "user": {"name": "é\n"}}, {"id": 2, "user": None}]
        Path("array.json").write_text(json.dumps(rows, indent=1))
        Path("messy.csv").write_bytes(b'\xef\xbb\xbfPrices\r\n\r\nID;User Name\r\n007;"a;b"\r\n8;\r\n')
        self.written(*rows, format="parquet")
        for path in "array.json", "out":
            self.assertEqual(results(quern.Job.records, path), rows)
            named = results(lambda job: job.values(0).filter(bool).union(job.records(fields=["user.name"])), path)
            self.assertEqual(named, [{"user.name": "é\n"}, {"user.name": None}])
        got = results(lambda job: job.records(fields=["id", "user_name"]), "messy.csv")
        self.assertEqual(got, [{"id": "007", "user_name": "a;b"}, {"id": "8", "user_name": None}])
        self.fails("no record has the field usr.name", lambda job: job.records(fields=["usr.name"]), "array.json")

    def test_a_folder_gives_records_a_field(self):
        Path("sales/year=2026").mkdir(parents=True)
        Path("sales/year=2026/a.csv").write_text("id,n\n1,2\n")
        self.assertEqual(results(quern.Job.records, "sales"), [{"id": "1", "n": "2", "year": "2026"}])

    def test_formats(self):
        day = dataclasses.make_dataclass("Day", ["on", ("HOURS", typing.ClassVar[int], 24)])(datetime.date(2026, 3, 1))
        self.assertEqual(
            self.written("a\tb", ("k", (1.5, None, True)), {"é": [1]}, day),
            'a\tb\nk\t1.5\t\ttrue\n{"é":[1]}\n{"on":"2026-03-01"}\n'.encode(),
        )
        self.assertEqual(self.written("a\n", ("k", 1), format="jsonl"), b'"a\\n"\n["k",1]\n')
        self.assertEqual([part.name for part in Path("out").glob("part-*")], ["part-00000.jsonl"])
        self.assertEqual(self.written({"x": "a,b"}, Point(1, 2), format="csv"), b'x,y\n"a,b",\n1,2\n')
        for record in "a\nb", ("a\tb", 1), ("k", iter([])), object(), {"x": "\udcff"}:
            with self.assertRaises(quern.JobError, msg=repr(record)):
                self.written(record)


class Failures(InFolder):
    def test_mistakes_are_named(self):
        self.fails("a key cannot be a frozenset", lambda job: job.values((frozenset(), 1)).combine(max))
        self.fails("a key cannot be NaN", lambda job: job.values((float("nan"), 1)).sort())
        self.fails(
            "takes pairs of a key and a value, not 'DE'", lambda job: job.values(("a", 1), "DE").combine(operator.add)
        )
        self.fails("takes pairs of a key and a value, not {", lambda job: job.values(("a", 1), {"k": 1, "v": 2}).sort())
        self.fails(
            r"but this one returned \('a', 1\)",
            lambda job: job.values(("a", 1)).reduce(lambda key, values: (key, sum(values))),
        )
        self.fails(
            "after its reducer had returned",
            lambda job: (
                job.values(("a", 1), ("b", 1)).reduce(lambda _, v: [v]).map_batches(lambda batch: map(sum, batch))
            ),
        )
        for made in "ab", b"ab", {"a": 1}:
            self.fails(
                "TypeError: the function must yield", lambda job, made=made: job.values(0).flat_map(lambda _: made)
            )
            self.fails(
                "TypeError: the function must yield", lambda job, made=made: job.values(0).map_batches(lambda _: made)
            )
        self.fails("StopIteration", lambda job: job.values(1, 2).map(lambda _: next(iter([]))))
        self.fails("SystemExit: 0", lambda job: job.values(0).map(exit))
        self.fails(
            r"ZeroDivisionError.*\n  input   the key 'k'",
            lambda job: job.values(("k", 0)).reduce(lambda _, values: [1 / sum(values)]),
        )
        self.fails("would not read", lambda job: job.values(1), "stray")
        self.fails("cannot name a stage", lambda job: job.values(1).named("a/b"))

    def test_an_exception_names_its_line_and_is_the_cause(self):
        Path("in").write_text("1\n" * 200_000 + "x\n2\n")
        with self.assertRaisesRegex(
            quern.JobError, r'^parse task 0 failed: ValueError.*\n  input   in:200001\n  in      File ".*test_jobs.py"'
        ) as raised:
            results(lambda job: job.lines().map(lambda line: int(line)).named("parse"), "in")
        self.assertIsInstance(raised.exception.__cause__, ValueError)

    def test_bad_records_leave_nothing_behind(self):
        def pairs(record):
            yield "seen", 1
            yield "sum", int(record["n"])

        Path("in").write_text('{"n": 1}\n\n{"n": "x"}\n{"n": \n{"n": 2}\n{}\n' * 50)
        for step in (
            lambda data: data.flat_map(pairs),
            lambda data: data.map_batches(lambda batch: [p for r in batch for p in pairs(r)], 1000),
        ):
            setups = []
            got = results(
                lambda job, step=step, s=setups: (
                    job.setup(lambda: s.append(1)) or step(job.records()).combine(operator.add)
                ),
                "in",
                "--skip-bad=150",
                "-o",
                "out",
                "--overwrite",
            )
            self.assertEqual((got, setups), ([("seen", 100), ("sum", 150)], [1]))
            self.assertEqual(
                Path("out/_skipped").read_text().splitlines()[:2], ['in\t10\t{"n": "x"}', 'in\t21\t{"n": ']
            )

    def test_a_line_that_cannot_be_written_is_the_one_set_aside(self):
        Path("in").write_text('{"t": "\\ud83d"}\n' + '{"t": "good"}\n' * 20_000)
        run(lambda job: job.records().map(lambda record: record["t"]).write(), "in", "--skip-bad=1", "-o", "out")
        self.assertEqual(Path("out/_skipped").read_text(), 'in\t0\t{"t": "\\ud83d"}\n')

    def test_check_combiner(self):
        quern.check_combiner(operator.add, 1.0, float("nan"))
        quern.check_combiner(operator.iadd, [1], [2, 3])
        with self.assertRaisesRegex(ValueError, "not associative: with a = 0.1"):
            quern.check_combiner(operator.add, 0.1, 0.2, 0.3)


class Loops(InFolder):
    def test_a_loop_with_flags_ends_on_a_counter(self):
        def halve(record):
            quern.count("large", record["n"] // 2 > job_flags.most)
            return {"n": record["n"] // 2}

        def describe(job):
            job_flags.most, last = job.flags.most, job.last_round
            job.setup(lambda: set_up.append(last.number))
            numbers = job.records(last.folder) if last.number else job.values({"n": 100}, {"n": 40})
            if last.number and not last.counters["large"]:
                numbers.collect(got.append)
            else:
                numbers.map(halve).write()
                job.again()

        flags, job_flags, got, set_up = argparse.ArgumentParser(), argparse.Namespace(), [], []
        flags.add_argument("--most", type=int, required=True)
        run(describe, "--most", "20", flags=flags)
        self.assertEqual((got, set_up), ([{"n": 12}, {"n": 5}], [0, 1, 2, 3]))
        with self.assertRaisesRegex(quern.JobError, "argument --most: invalid int value: 'x'"):
            run(describe, "--most", "x", flags=flags)
