"""Outside programs, for the tests marked `programs`."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools' / 'bin'}")
    assert found, f"{name} is not on PATH or in .tools/bin; docs/deployment.md says how to get it"
    return found
