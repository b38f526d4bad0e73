import os
import re
import subprocess
import sys

from harness import ROOT, TIMEOUT


def test_demo():
    command = [sys.executable, ROOT / "examples/demo.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "clients/python")}
    output = subprocess.check_output(command, env=environment, text=True, timeout=TIMEOUT)
    before, after = (re.findall(r"^    \w.*", half, re.MULTILINE) for half in output.split("After caching"))
    assert len(before) == 7  # four regions and three segments
    assert after == before
    assert "snapshot of 1,000,000 rows" in output
    assert "Saved 4 rows" in output
    assert "[CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE]" in output
