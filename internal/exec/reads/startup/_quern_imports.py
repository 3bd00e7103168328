"""Reports to Quern's watcher each name that Python looks for on its path. reported.go describes the reports."""

import os
import sys

FileFinder = sys.modules["_frozen_importlib_external"].FileFinder  # to import it by its public name takes far longer
find_in_folder = FileFinder.find_spec
reported: "set[str]" = set()


def report(what: str) -> None:
    os.access(b"/proc/quern-import/" + what.replace("\0", "").encode("utf-8", "replace"), os.F_OK)


def find_spec(finder: object, fullname: str, target: object = None) -> object:
    package, _, name = fullname.rpartition(".")
    if package:
        name = os.path.basename(vars(finder)["path"].rstrip("/")) + "/" + name
    if name not in reported:
        reported.add(name)
        report("module:" + name)
    return find_in_folder(finder, fullname, target)


def seeks_entry_points() -> bool:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "entry_points":
        frame = frame.f_back
    return frame.f_back is not None


class Listings:
    """A finder that finds nothing. It reports what importlib.metadata and pkgutil are about to list the path for."""

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> None:
        pass

    find_module = find_spec

    def find_distributions(self, context: object = None) -> "tuple[()]":
        report("package:" + (getattr(context, "name", None) or ("" if seeks_entry_points() else "*")))
        return ()

    def iter_modules(self, prefix: str = "") -> "tuple[()]":
        report("module:*")
        return ()


FileFinder.find_spec = find_spec
sys.meta_path.insert(0, Listings())
report("")
