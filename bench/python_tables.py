"""The Python cases on tables: python_tables.py --job NAME INPUT, or pool NAME FOLDER OUT.

The pool is the peer: it is hand-written, has the same functions, and has no fault tolerance. To write the inputs, run
it with embeddings FOLDER, or with documents FOLDER JSONL...
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import quern

BATCH_ROWS, GROUP_ROWS = 4096, 10_000


def is_long(document: dict[str, Any]) -> bool:
    return len(document["text"]) > 2000


def add_column(batch: Any) -> Any:
    return batch.append_column(
        "spaces", import_module("pyarrow").array([text.count(" ") for text in batch["text"].to_pylist()])
    )


def norms(batch: Any) -> Any:
    vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), -1)
    return import_module("pyarrow").record_batch(
        {"id": batch["id"], "norm": import_module("numpy").linalg.norm(vectors, axis=1)}
    )


JOBS: dict[str, Callable[[quern.Job], None]] = {
    "keep-long": lambda job: job.records().filter(is_long).write(),
    "add-column": lambda job: job.batches().map(add_column).write("parquet"),
    "add-field": lambda job: job.records().map(lambda row: {**row, "spaces": row["text"].count(" ")}).write("parquet"),
    "norms": lambda job: job.batches().map(norms).write("parquet"),
}


def work(job: str, source: Path, target: Path) -> None:
    if job == "keep-long":
        with source.open("rb") as lines, target.open("wb") as out:
            out.writelines(line for line in lines if is_long(json.loads(line)))
        return
    parquet = import_module("pyarrow.parquet")
    batches = map(
        norms if job == "norms" else add_column, parquet.ParquetFile(source).iter_batches(BATCH_ROWS, use_threads=False)
    )
    first = next(batches)
    with parquet.ParquetWriter(target, first.schema, compression="zstd") as out:
        out.write(first)
        for batch in batches:
            out.write(batch)


def pool(job: str, folder: str, out: str) -> None:
    import multiprocessing

    with multiprocessing.Pool() as workers:
        workers.starmap(
            work, [(job, source, Path(out, f"part-{source.name}")) for source in Path(folder).glob("*-*")], chunksize=1
        )


def write_documents(folder: str, *sources: str) -> None:
    reader, parquet = map(import_module, ("pyarrow.json", "pyarrow.parquet"))
    for source in sources:
        target = Path(folder, Path(source).stem + ".parquet")
        parquet.write_table(reader.read_json(source), target, row_group_size=GROUP_ROWS, compression="zstd")


def write_embeddings(folder: str, files: int = 8, rows: int = 25_000, width: int = 384) -> None:
    np, pa, parquet = map(import_module, ("numpy", "pyarrow", "pyarrow.parquet"))
    for n in range(files):
        values = np.random.default_rng(n).standard_normal(rows * width, dtype=np.float32)
        table = pa.table({"id": np.arange(rows) + n * rows, "vector": pa.FixedSizeListArray.from_arrays(values, width)})
        parquet.write_table(table, Path(folder, f"part-{n}.parquet"), row_group_size=GROUP_ROWS)


if __name__ == "__main__":
    if sys.argv[1] == "pool":
        pool(*sys.argv[2:])
    elif sys.argv[1] == "documents":
        write_documents(*sys.argv[2:])
    elif sys.argv[1] == "embeddings":
        write_embeddings(sys.argv[2])
    else:
        import argparse

        flags = argparse.ArgumentParser()
        flags.add_argument("--job", choices=JOBS, required=True)
        quern.main(lambda job: JOBS[job.flags.job](job), flags)
