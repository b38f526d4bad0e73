"""The README's first example, after each way to install, in an empty folder outside the checkout."""

import os
import re
import subprocess
import sys
import tarfile

import pytest

from harness import ROOT
from manual import examples

DIST = ROOT / "dist"
EXAMPLE = examples("README.md", "python")[0]
VERSION = (ROOT / "clients/python/stillframe/VERSION").read_text().strip()


def run(*command, **options):
    return subprocess.check_output(command, text=True, timeout=900, **options)


def built(pattern):
    (file,) = DIST.glob(pattern)
    return file


def install(requirement, folder):
    """Returns the programs' folder of a new environment."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "--quiet"]
    run(*pip, "--no-compile", "-c", ROOT / "requirements/constraints.txt", requirement, cwd=folder)
    return folder / "venv/bin"


def check_example(programs, folder, path):
    empty = folder / "empty"
    empty.mkdir()
    for _ in range(2):  # the second time, its table exists
        output = run(programs / "python", "-c", EXAMPLE, cwd=empty, env={"PATH": str(path)})
        assert output.splitlines() == re.findall(r"# prints: (.*)", EXAMPLE) != []
    assert os.listdir(empty) == ["stillframe-warehouse"]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    with tarfile.open(built("*.tar.gz")) as archive:
        assert {(member.uid, member.mode & 0o022) for member in archive} == {(0, 0)}
    run("tar", "--extract", "--file", built("*.tar.gz"), cwd=folder)
    (top,) = folder.iterdir()
    return top


def test_every_file_has_its_checksum():
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=DIST).splitlines()
    assert sorted(checked) == sorted(f"{file.name}: OK" for file in DIST.glob("stillframe-*"))
    assert len(checked) == 3


def test_the_platform_wheel_alone(tmp_path):
    programs = install(built("*manylinux*.whl"), tmp_path)
    assert run(programs / "stillframe", "--version") == f"stillframe {VERSION}\n"
    check_example(programs, tmp_path, path=os.devnull)  # the environment is not activated


def test_the_archive_and_the_wheel_for_any_platform(unpacked, tmp_path):
    assert {"LICENSE", "README.md", "completions"} < set(os.listdir(unpacked))
    assert os.fsencode(ROOT) + b"/" not in (unpacked / "stillframe").read_bytes()
    check_example(install(built("*-any.whl"), tmp_path), tmp_path, path=unpacked)


def test_a_git_url_alone(tmp_path):
    """This installs what is committed."""
    url, clone = ROOT.as_uri(), tmp_path / "clone"
    run("git", "clone", "--quiet", url, clone)
    # With the paths trimmed, Go reuses what it compiled for dist.
    run("make", "build", "GOFLAGS=-trimpath -ldflags=-w", cwd=clone)
    check_example(install(f"git+{url}#subdirectory=clients/python", tmp_path), tmp_path, path=clone / "bin")


def test_systemd_accepts_the_unit(unpacked, tmp_path):
    unit = tmp_path / "stillframe.service"
    unit.write_text((unpacked / unit.name).read_text().replace("/usr/local/bin", str(unpacked)))
    assert run("systemd-analyze", "verify", unit, stderr=subprocess.STDOUT) == ""
