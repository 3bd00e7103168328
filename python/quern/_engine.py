"""Runs a job from the process that the user has started."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _flags
from ._environment import is_installed
from ._job import Job, JobError
from ._process import PACKAGE, EngineProcess

if TYPE_CHECKING:
    from argparse import ArgumentParser

    from ._serve import Server


def run_script(describe: Callable[[Job], object], flags: ArgumentParser | None, script: str) -> int | str:
    """Does the work of quern.main, and returns the argument of sys.exit."""
    _flags.declare(flags)  # a mistake in those must not leave an engine waiting
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    once = one_attempt(sys.argv) if "--sequential" in sys.argv else []
    keep_output_for_results()
    try:
        engine = EngineProcess(script, once + sys.argv[1:], {}, {1: sys.stdout.fileno()})
        from ._serve import Server

        return engine.answer(Server(describe, flags))
    except KeyboardInterrupt:
        return 130
    except JobError as error:
        return f"{os.path.basename(sys.argv[0])}: {error}"


def run_function(describe: Callable[[Job], object], flags: ArgumentParser | None, given: list[str]) -> dict[str, int]:
    """Does the work of quern.run."""
    from importlib.util import find_spec

    from ._serve import Server

    if any(arg.partition("=")[0] in ("--on", "--listen") for arg in given):
        raise JobError("quern.run uses only this machine; for a cluster, put the job in a script that calls quern.main")
    if (
        "--sequential" not in given
        and find_spec("cloudpickle")
        and (counters := run_in_workers(describe, given, flags)) is not None
    ):
        return counters
    if "--no-watch" not in given and "--keep-finished" not in given:  # nothing watches what this process reads
        given.insert(0, "--fresh")
    return run_quietly(Server(describe, flags), ["--sequential", *one_attempt(given), *given], {})


def run_in_workers(
    describe: Callable[[Job], object], args: list[str], flags: ArgumentParser | None
) -> dict[str, int] | None:
    """Returns the job's counters, or None if it cannot be pickled for the workers."""
    import tempfile

    from ._portable import Sender

    with tempfile.NamedTemporaryFile(prefix="quern-job-") as file:
        server, environment = Sender(describe, flags, file), {"QUERN_SCRIPT_INPUT": file.name}
        if not is_installed(PACKAGE):
            environment["PYTHONPATH"] = os.pathsep.join(
                filter(None, [os.path.dirname(PACKAGE), os.environ.get("PYTHONPATH")])
            )
        try:
            return run_quietly(server, args, environment)
        except JobError:
            if not server.pickling_error:
                raise
    print(f"quern: the job runs on one core, since it cannot be pickled: {server.pickling_error}", file=sys.stderr)
    return None


def run_quietly(server: Server, args: list[str], environment: dict[str, str]) -> dict[str, int]:
    import tempfile

    with tempfile.TemporaryFile() as messages:
        status = EngineProcess("-mquern", ["--quiet", *args], environment, {2: messages.fileno()}).answer(server)
        messages.seek(0)
        printed = messages.read().decode(errors="replace")
    if status != 0:
        lines = [
            line for line in printed.splitlines() if " -mquern replay " not in line
        ]  # there is no script to replay
        raise JobError("\n".join(lines).removeprefix("quern: ").strip()) from server.raised
    sys.stderr.write(printed)
    return server.counters


def one_attempt(args: list[str]) -> list[str]:
    """Returns the flag that turns retries off, unless the user has set them.

    It is for a job that runs in this process, where a retry could not get a new interpreter.
    """
    return [] if any(arg.partition("=")[0] == "--attempts" for arg in args) else ["--attempts=1"]


def keep_output_for_results() -> None:
    """Reserves standard output for results.

    What the script has printed but not yet flushed goes to standard error, as does all that its children and extensions
    print.
    """
    results, printed = os.dup(1), sys.stdout
    os.dup2(2, 1)
    printed.flush()
    sys.stdout = open(results, "w", encoding=printed.encoding, errors=printed.errors)  # noqa: SIM115
