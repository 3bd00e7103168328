"""Tells Quern's watcher the name of each module that Python does not find, for which it makes no call of its own.

Python runs this as it starts, since its archive is on PYTHONPATH. It takes that off the path again, and then gives
way to the module of the same name that it has hidden, if there is one.
"""

import os
import sys


def tell(name: str) -> None:
    os.access(b"/proc/quern-import/" + name.replace("\0", "").encode("utf-8", "replace"), os.F_OK)


class MissedImports:
    """Is the last finder, and finds nothing."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        tell(name.rpartition(".")[2])


class AskedPackages:
    """Is the first finder, and finds nothing. It says that importlib.metadata is about to list the path's folders."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        pass

    @staticmethod
    def find_distributions(context: object = None) -> "tuple[()]":
        tell("metadata/" + (getattr(context, "name", None) or "").replace("-", "_").replace(".", "_"))
        return ()


archive = os.path.dirname(__file__)
others = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if folder != archive]
if others:
    os.environ["PYTHONPATH"] = os.pathsep.join(others)
sys.path.remove(archive)
del sys.path_importer_cache[archive], sys.modules[__name__]
sys.meta_path[:] = [AskedPackages, *sys.meta_path, MissedImports]
tell("")
__import__(__name__)  # if there is none, Python ignores the error as it would have
