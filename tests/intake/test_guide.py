"""Runs the examples of docs/integration.md."""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stack import application, eventually

GUIDE = (Path(__file__).parents[2] / "docs/integration.md").read_text()
SET_UP, CURL = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)


def shell(script, folder, env):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture(scope="module")
def prepared(stack, tmp_path_factory):
    """The folder and the variables that the guide's first example leaves."""
    folder = tmp_path_factory.mktemp("guide")
    env = stack.env | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "INTAKE": stack.info["intake_url"],
        "REVIEW": stack.info["review_url"],
        "no_proxy": "127.0.0.1",
    }
    variables = shell(f"{{\n{SET_UP}}} >&2\nenv -0", folder, env)
    return folder, dict(line.split("=", 1) for line in variables.split("\0") if line)


def test_the_python_examples_print_what_the_guide_shows(prepared, monkeypatch):
    folder, env = prepared
    monkeypatch.chdir(folder)
    for name in ("INTAKE", "REVIEW", "CLIENT_KEY", "BANK_KEY", "ANALYST_KEY", "no_proxy"):
        monkeypatch.setenv(name, env[name])
    examples, report = doctest.DocTestParser().get_doctest(GUIDE, {}, "guide", None, 0), []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.FAIL_FAST
    result = doctest.DocTestRunner(optionflags=flags).run(examples, out=report.append)
    assert not result.failed, "".join(report)
    assert result.attempted == GUIDE.count("\n>>> ") > 0


@pytest.mark.programs
def test_the_curl_example_is_accepted(stack, prepared):
    stack.reaches(json.loads(shell(CURL, *prepared))["id"], "approved", "acme")


def test_each_sandbox_name_does_what_its_row_says(stack, tenant):
    rows = re.findall(r"^\| (`\w+-\w+`.*?) \| `(\w+)`", GUIDE, re.MULTILINE)
    expected = {word: status for words, status in rows for word in re.findall(r"\w+-\w+", words)}
    assert len(expected) == 14
    ids = {word: stack.submit(application(word), tenant=tenant) for word in expected}
    for word, status in expected.items():
        if status == "checking":
            eventually(lambda id_=ids[word]: stack.audit(id_, "check.parked"))
        stack.reaches(ids[word], status, tenant)
