"""The frames between an interpreter and the engine. docs/protocol.md describes them."""

import json
import mmap
import os
import struct
import threading
from collections.abc import Mapping, Sequence

PROTOCOL = 2

HEADER = struct.Struct("<cI")
U32 = struct.Struct("<I")

# A large payload crosses in a shared file, since a pipe would take it a little at a time. Its length then has this bit.
IN_SHARED_FILE = 1 << 31
LEAST_SHARED = 64 << 10
MOST_PARTS = 1024  # IOV_MAX, the limit of writev on Linux and macOS


class EngineGone(BaseException):
    """The engine has ended. This is not an Exception, so that a job's function does not catch it by mistake."""


def write_all(descriptor: int, parts: Sequence[bytes]) -> None:
    for start in range(0, len(parts), MOST_PARTS):
        rest: list[bytes | memoryview] = [*parts[start : start + MOST_PARTS]]
        while rest:
            written = os.writev(descriptor, rest)
            while rest and written >= len(rest[0]):
                written -= len(rest.pop(0))
            if written:
                rest[0] = memoryview(rest[0])[written:]


class Channel:
    def __init__(self, reading: int, writing: int, shared: int | None = None) -> None:
        self.descriptors = [reading, writing]
        # The engine may not have read what has been sent since its last frame, so that much of the file is in use.
        self.shared, self.used = None if shared is None else mmap.mmap(shared, 0), 0
        self.reader = open(reading, "rb", closefd=False)  # noqa: SIM115
        self.lock = threading.Lock()
        os.register_at_fork(after_in_child=self.detach_in_child)

    def detach_in_child(self) -> None:
        """Disconnects a forked process, which must not send frames, nor keep the pipes open after its parent exits."""
        self.lock, self.shared = threading.Lock(), None
        with open(os.devnull, "r+b") as null:
            for descriptor in self.descriptors:
                os.dup2(null.fileno(), descriptor, inheritable=False)

    def close(self) -> None:
        with self.lock:
            while self.descriptors:
                os.close(self.descriptors.pop())

    def send(self, kind: bytes, *parts: bytes) -> None:
        """Sends a frame without joining its parts, since a batch may be large."""
        size = sum(map(len, parts))
        with self.lock:
            if not self.descriptors:
                raise EngineGone
            rest = [HEADER.pack(kind, size), *parts]
            if size >= LEAST_SHARED and self.share(parts, size):
                rest = [HEADER.pack(kind, size | IN_SHARED_FILE), U32.pack(self.used)]
                self.used += size
            try:
                write_all(self.descriptors[1], rest)
            except BrokenPipeError:
                raise EngineGone from None

    def share(self, parts: Sequence[bytes], size: int) -> bool:
        """Puts a payload in the free part of the shared file, and returns whether there was room."""
        if self.shared is None or self.used + size > len(self.shared):
            return False
        self.shared.seek(self.used)
        for part in parts:
            self.shared.write(part)
        return True

    def send_json(self, kind: bytes, message: Mapping[str, object]) -> None:
        self.send(kind, json.dumps(message).encode())

    def receive(self) -> tuple[bytes, bytes]:
        kind, size = HEADER.unpack(self.read(HEADER.size))
        self.used = 0
        if self.shared is None or size < IN_SHARED_FILE:
            return kind, self.read(size)
        (start,) = U32.unpack(self.read(U32.size))
        return kind, self.shared[start : start + size - IN_SHARED_FILE]

    def read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EngineGone
        return data
