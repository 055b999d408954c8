#!python
"""The `thaw` on the PATH: starts the command inside the package, without importing that."""

import os
import sys
from importlib.util import find_spec

if __name__ == "__main__":
    package = find_spec("thawrec")
    if not package or not package.origin:
        sys.exit("thaw: the Python package thawrec is not installed")
    os.execv(os.path.join(os.path.dirname(package.origin), "thaw"), sys.argv)
