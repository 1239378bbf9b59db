"""Outside programs, for the tests marked `programs`."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = ("prometheus", "promtool", "weed", "helm", "docker-compose")


def find(name):
    return shutil.which(name, path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")


def program(name):
    found = find(name)
    assert found, f"{name} is not on PATH or in .tools/bin; .ci/run shows how to get it"
    return found
