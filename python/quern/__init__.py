"""MapReduce jobs in Python, on more data than fits in memory.

A job is a script that calls `main` with a function that describes it. That function takes `Data` from a source
such as `Job.lines`, passes it through steps, and writes it. It processes no records itself: each worker runs the
script again, and so has the same functions. They may be closures, and the description must be the same every time.

    def describe(job: quern.Job) -> None:
        orders = job.records(fields=["day", "total"])  # of JSON, CSV or Parquet
        orders.map(lambda order: (order["day"], float(order["total"]))).combine(max).write()

    if __name__ == "__main__":
        quern.main(describe)
"""

from ._combiner import check_combiner
from ._current import count, position
from ._environment import VERSION as __version__
from ._job import Data, Job, JobError, Round
from ._launch import main, run

__all__ = ["Data", "Job", "JobError", "Round", "__version__", "check_combiner", "count", "main", "position", "run"]
