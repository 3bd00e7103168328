"""The entry points. Each imports only what its process needs, since a job starts several, one after another."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from . import _environment
from ._job import Job, JobError

if TYPE_CHECKING:
    from argparse import ArgumentParser

# The descriptors that lead to the worker, if one started this process. The variable is removed, so that child processes
# can run jobs of their own.
WORKER_CHANNEL = os.environ.pop("QUERN_CHANNEL", None)
STARTED_IN = os.getcwd()


def main(describe: Callable[[Job], object], flags: ArgumentParser | None = None) -> NoReturn:
    """Runs the job that a function describes, as the command line says, and exits.

    The options of the parser flags are added to those that every job has.
    """
    if WORKER_CHANNEL:
        from ._serve import Server, work

        work(Server(describe, flags), WORKER_CHANNEL)
    try:
        script = own_script()
    except JobError as error:
        sys.exit(f"quern: {error}")
    # This process describes the job too, so it must see sets in the order that workers do.
    if os.environ.get("PYTHONHASHSEED") != "0" and not sys.gettrace():
        os.chdir(STARTED_IN)
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "PYTHONHASHSEED": "0"})
    from ._engine import run_script

    sys.exit(run_script(describe, flags, script))


def run(
    describe: Callable[[Job], object], *args: str | os.PathLike[str], flags: ArgumentParser | None = None
) -> dict[str, int]:
    """Runs a job that has no script, as in a notebook or a test, and returns its counters.

    args is its command line. With cloudpickle it uses all cores. Without that, or with --sequential, it runs the
    functions in this process, and keeps no earlier work.
    """
    from ._engine import run_function

    return run_function(describe, flags, [os.fsdecode(arg) for arg in args])


def own_script() -> str:
    """Returns the argument that makes an interpreter run this program again."""
    program = sys.modules["__main__"]
    if program.__spec__ is not None and program.__spec__.name != "__main__":
        return "-m" + program.__spec__.name.removesuffix(".__main__")
    path = sys.argv[0] if program.__spec__ else getattr(program, "__file__", "")
    if not os.path.isfile(path) and not (program.__spec__ and os.path.isdir(path)):
        raise JobError(
            "workers run the job's script again, so it must be in a file; in a notebook or a shell, use quern.run"
        )
    path = _environment.relative_to_cwd(os.path.abspath(path))
    return "./" + path if path.startswith("-") else path
