"""What a job's results depend on besides its input: the interpreter and its modules.

The engine watches what else it reads.
"""

import io
import os
import sys

VERSION = "0.1.0"

STANDARD_LIBRARY = os.path.join(os.path.dirname(os.path.abspath(os.__file__)), "")
THIS_PACKAGE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "")


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_the_users(path: str) -> bool:
    return not is_installed(path) and not path.startswith((STANDARD_LIBRARY, THIS_PACKAGE))


def relative_to_cwd(path: str) -> str:
    """Makes the path of a file below the current folder relative, so that the file can be shipped to nodes."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def own_modules() -> list[str]:
    return sorted(
        {relative_to_cwd(path) for _, path, _ in loaded_modules() if is_the_users(path) and os.path.isfile(path)}
    )


def loaded_modules() -> list[tuple[str, str, object]]:
    """Returns the name, file and version of each module. It avoids getattr, which would make a lazy module load."""
    found = []
    for name, module in list(sys.modules.items()):
        names = object.__getattribute__(module, "__dict__") if isinstance(module, type(sys)) else {}
        if isinstance(names.get("__file__"), str):
            found.append((name, os.path.abspath(names["__file__"]), names.get("__version__")))
    return found


def identity() -> dict[str, str]:
    """Returns the versions that must be the same on every node."""
    versions = {"Python": sys.version.split()[0], "quern": VERSION}
    for name, path, version in loaded_modules():
        if "." not in name and is_installed(path) and isinstance(version, str):
            versions[name] = version
    return versions


def fingerprint(values: object) -> str:
    """Returns a digest of some values' pickle, or of their repr if they cannot be pickled."""
    import hashlib  # imported late, since most jobs never need it
    import pickle

    from ._cells import PICKLE_PROTOCOL

    data = io.BytesIO()
    pickler = pickle.Pickler(data, PICKLE_PROTOCOL)
    pickler.fast = True  # no memo, or the bytes would depend on which equal objects are identical
    try:
        pickler.dump(values)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return hashlib.sha256(ascii(values).encode()).hexdigest()
    return hashlib.sha256(data.getbuffer()).hexdigest()


def packages() -> str:
    """Returns a digest of the installed packages, from their metadata folders, which each install makes anew."""
    import zlib

    found = []
    for folder in filter(os.path.isdir, sys.path):
        with os.scandir(folder) as entries:
            found += [
                f"{e.name} {e.stat(follow_symlinks=False).st_mtime_ns}"
                for e in entries
                if e.name.endswith((".dist-info", ".egg-info"))
            ]
    return f"{len(found)} {zlib.crc32(os.fsencode(' '.join(sorted(found))))}"
