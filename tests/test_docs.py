"""The Python examples of the README and the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import TIMEOUT, serve

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if EXAMPLE.search(page.read_text())]


@pytest.fixture
def server(tmp_path):
    with serve(tmp_path, "--sample") as running:
        yield running


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, server, tmp_path):
    """The examples of a page are one program. A comment `# prints: text` states a line of its output."""
    program = "\n".join(EXAMPLE.findall(page.read_text())).replace("grpc://127.0.0.1:8815", server.address)
    env = {"PATH": f"{ROOT / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "clients/python")}
    command = [sys.executable, "-W", "error", "-c", program]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | env, text=True, timeout=TIMEOUT)
    promised = re.findall(r"# prints: (.*)", program)
    assert promised, "an example should show a result"
    printed = output.splitlines()
    assert [line for line in promised if line not in printed] == []
