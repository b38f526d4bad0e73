"""What a person at a terminal sees, and what Ctrl-C does."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ROOT, TIMEOUT

PROGRAM = """
import sys
from stillframe import connect
spark = connect(sys.argv[1])
spark.range(1).cache()
endless = spark.sql("SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)", dialect="duckdb")
try:
    print("started", flush=True)
    eval(sys.argv[2])
except KeyboardInterrupt:
    print("interrupted", endless.is_cached, spark.range(3).count(), flush=True)
    input()
"""


@contextmanager
def terminal(server, action):
    """Runs the program, and gives it with a function that reads the screen up to some text."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))

    def read_to(text):
        seen = b""
        while not seen.endswith(text.encode()):
            assert select.select([ours], [], [], TIMEOUT)[0], seen
            seen += os.read(ours, 1)
        return seen.decode()

    command = [sys.executable, "-c", PROGRAM, server.address, action]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "clients/python")}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as program:
        try:
            yield program, read_to
        finally:
            program.kill()
            os.close(ours)
            os.close(theirs)


def wait_until(server, busy):
    def ticks():
        fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        before = ticks()
        time.sleep(0.3)
        used = ticks() - before
        if used > 3 if busy else used == 0:
            return
    pytest.fail(f"the server did not become {'busy' if busy else 'idle'}")


def test_only_a_long_cache_shows_a_bar(server):
    with terminal(server, "endless.cache()") as (_, read_to):
        assert read_to("started").strip() == "started"
        assert "cache:" in read_to("%|")


@pytest.mark.parametrize("action", ["cache()", "collect()", "toLocalIterator().__next__()"])
def test_ctrl_c_cancels_the_query_and_spares_the_session(server, action):
    with terminal(server, f"endless.{action}") as (program, read_to):
        read_to("started")
        wait_until(server, busy=True)
        program.send_signal(signal.SIGINT)
        read_to("interrupted False 3")
        wait_until(server, busy=False)
        assert program.poll() is None
