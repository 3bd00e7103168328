"""The engine's process. This module imports little, so that the engine can start while the rest is loaded."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ._environment import THIS_PACKAGE, is_installed
from ._job import JobError

if TYPE_CHECKING:
    from ._serve import Server

PACKAGE = os.path.dirname(THIS_PACKAGE)


class EngineProcess:
    """The engine stops when its lifeline, a pipe, is closed. The kernel does that even if this process is killed.

    It inherits descriptors, since an input may be one, as with a shell's <(...).
    """

    def __init__(self, script: str, args: Sequence[str], variables: dict[str, str], streams: dict[int, int]) -> None:
        """Starts the engine. streams has the descriptors that it gets in place of its standard ones."""
        self.binary = find_binary()
        self.status: int | None = None
        (their_in, self.writing), (self.reading, their_out), (their_lifeline, self.lifeline) = (
            os.pipe() for _ in range(3)
        )
        theirs = their_in, their_out, their_lifeline
        try:
            sys.stdout.flush()
            for descriptor in theirs:
                os.set_inheritable(descriptor, True)
            self.id = os.posix_spawn(
                self.binary,
                [self.binary, "script", sys.executable, *interpreter_options(), script, *args],
                {**os.environ, **variables, "QUERN_PARENT": ",".join(map(str, theirs))},
                file_actions=[(os.POSIX_SPAWN_DUP2, given, standard) for standard, given in streams.items()],
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these
            )
        except BaseException:
            close(self.reading, self.writing, self.lifeline)
            raise
        finally:
            close(*theirs)

    def answer(self, server: Server) -> int:
        """Answers the engine until it has ended, and returns its exit status."""
        from ._channel import Channel

        channel = Channel(self.reading, self.writing)
        channel.descriptors.append(self.lifeline)
        try:
            server.serve(channel)
            status = self.wait(server)
        finally:
            channel.close()
            while self.status is None:
                with suppress(KeyboardInterrupt):  # the engine gets Ctrl-C too, and ends at once on a second
                    self.wait(server)
        if status == 2 and not server.got_request and not self.runs_scripts():
            raise JobError(
                f"{self.binary} is too old to run Python jobs; install the binary and the package from one release"
            )
        return status if status >= 0 else 128 - status

    def wait(self, server: Server) -> int:
        try:
            self.status = os.waitstatus_to_exitcode(os.waitpid(self.id, 0)[1])
        except ChildProcessError:  # a program that ignores SIGCHLD gets no status
            self.status = 0 if server.succeeded else 1
        return self.status

    def runs_scripts(self) -> bool:
        import subprocess

        return subprocess.run([self.binary, "script", "--protocol"], capture_output=True, check=False).returncode == 0


def close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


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
