"""Starts the engine for a job, and answers it until it has ended."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from ._channel import Channel
from ._environment import THIS_PACKAGE, is_installed
from ._job import Job, JobError
from ._serve import Server

if TYPE_CHECKING:
    from argparse import ArgumentParser

PACKAGE = os.path.dirname(THIS_PACKAGE)


def run_script(describe: Callable[[Job], object], flags: ArgumentParser | None, script: str) -> int | str:
    """Does the work of quern.main, and returns the argument of sys.exit."""
    server = Server(describe, flags)
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    once = one_attempt(sys.argv) if "--sequential" in sys.argv else []
    keep_output_for_results()
    try:
        return launch(server, script, once + sys.argv[1:], sys.stdout.fileno(), None, {})
    except KeyboardInterrupt:
        return 130
    except JobError as error:
        return f"{os.path.basename(sys.argv[0])}: {error}"


def run_function(describe: Callable[[Job], object], flags: ArgumentParser | None, given: list[str]) -> dict[str, int]:
    """Does the work of quern.run."""
    from importlib.util import find_spec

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
        status = launch(server, "-mquern", ["--quiet", *args], None, messages, environment)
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


def launch(
    server: Server,
    script: str,
    args: Sequence[str],
    results: int | None,
    messages: IO[bytes] | None,
    variables: dict[str, str],
) -> int:
    """Runs the engine and answers it, and returns its exit status.

    The engine stops when its lifeline, a pipe, is closed. The kernel does that even if this process is killed.
    """
    binary = find_binary()
    (their_in, writing), (reading, their_out), (their_lifeline, lifeline) = os.pipe(), os.pipe(), os.pipe()
    channel, theirs = Channel(reading, writing), (their_in, their_out, their_lifeline)
    channel.descriptors.append(lifeline)
    engine = None
    try:
        try:
            sys.stdout.flush()
            environment = {**os.environ, **variables, "QUERN_PARENT": ",".join(map(str, theirs))}
            command = [binary, "script", sys.executable, *interpreter_options(), script, *args]
            for descriptor in theirs:
                os.set_inheritable(descriptor, True)
            # An input may be one of this process's descriptors, as with a shell's <(...).
            engine = subprocess.Popen(command, close_fds=False, env=environment, stdout=results, stderr=messages)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        server.serve(channel)
        status = engine.wait()
    finally:
        channel.close()
        while engine and engine.returncode is None:
            with suppress(KeyboardInterrupt):  # the engine gets Ctrl-C too, and ends at once on a second
                engine.wait()
    if (
        status == 2
        and not server.got_request
        and subprocess.run([binary, "script", "--protocol"], capture_output=True, check=False).returncode
    ):
        raise JobError(f"{binary} is too old to run Python jobs; install the binary and the package from one release")
    return status if status >= 0 else 128 - status


def interpreter_options() -> list[str]:
    """Returns this interpreter's options that change what a program does, each as one word."""
    extensions = [f"-X{name}" if value is True else f"-X{name}={value}" for name, value in sys._xoptions.items()]
    return (
        ["-O"] * sys.flags.optimize
        + ["-b"] * sys.flags.bytes_warning
        + [f"-W{option}" for option in sys.warnoptions]
        + extensions
    )


def find_binary() -> str:
    """Returns the path of the engine. It prefers the binary from the package's wheel to one on the PATH."""
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable)]  # pip install -e puts it beside the interpreter
    if is_installed(PACKAGE):
        folders.insert(0, os.path.normpath(os.path.join(PACKAGE, "../../../../bin")))
    for folder in folders:
        if os.access(path := os.path.join(folder, "quern"), os.X_OK) and os.path.isfile(path):
            return os.path.abspath(path)
    raise JobError("the quern binary is not on the PATH; install the package from a wheel, which holds it")
