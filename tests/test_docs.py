"""The Python examples of the README and the docs run as they are written."""

import re
from pathlib import Path

import pytest

from harness import serve

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if EXAMPLE.search(page.read_text())]


@pytest.fixture
def server(tmp_path):
    with serve(tmp_path, "--sample") as running:
        yield running


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, server, capsys):
    """The examples of a page are one program. A comment `# prints: text` states a line of its output."""
    program = "\n".join(EXAMPLE.findall(page.read_text())).replace("grpc://127.0.0.1:8815", server.address)
    exec(compile(program, page.name, "exec"), {})
    promised = re.findall(r"# prints: (.*)", program)
    assert promised, "an example should show a result"
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in promised if line not in printed] == []
