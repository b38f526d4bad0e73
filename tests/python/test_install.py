import shutil
import subprocess
import sys

from harness import ROOT, TIMEOUT

PROGRAM = """
import sys

class NoPandas:
    def find_spec(self, name, path, target):
        if name in ("pandas", "numpy"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
from stillframe import connect, functions as F
print(F.__file__)
print(connect(sys.argv[1]).createDataFrame([(1,), (2,)], ["n"]).agg(F.sum("n")).collect())
"""


def test_pip_installs_a_typed_package_that_needs_no_pandas(shared_server, tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    shutil.copytree(ROOT / "clients/python", source)
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", target, source]
    subprocess.run(install, check=True, timeout=TIMEOUT)
    assert (target / "stillframe/py.typed").exists()

    command = [sys.executable, "-c", PROGRAM, shared_server.address]
    output = subprocess.check_output(command, cwd=target, text=True, timeout=TIMEOUT)
    assert output.splitlines() == [str(target / "stillframe/functions/__init__.py"), "[Row(sum(n)=3)]"]
