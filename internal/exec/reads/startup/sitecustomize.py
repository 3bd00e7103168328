"""Python runs this as it starts, since its archive is on PYTHONPATH.

It takes the archive off the path again, and gives way to the module of the same name that it has hidden, if there is
one. Python 2 must be able to run it too.
"""

import os
import sys

if sys.version_info.major > 2:  # noqa: UP036
    __import__("_quern_imports")

archive = os.path.dirname(__file__)
others = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if folder != archive]
if others:
    os.environ["PYTHONPATH"] = os.pathsep.join(others)
sys.path.remove(archive)
del sys.path_importer_cache[archive]

this = sys.modules.pop(__name__)
try:
    __import__(__name__)
finally:  # if there is none, Python ignores the error, and some versions expect to remove this module themselves
    sys.modules.setdefault(__name__, this)
