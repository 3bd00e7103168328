"""A worker of quern.run."""

import os
import sys

from ._launch import WORKER_CHANNEL
from ._portable import Receiver
from ._serve import work

if __name__ == "__main__":
    if not WORKER_CHANNEL or not os.environ.pop("QUERN_SCRIPT_INPUT", None):
        sys.exit("quern: this is a worker of quern.run, which starts it; to debug such a job, give run --sequential")
    work(Receiver(), WORKER_CHANNEL)
