"""The Go client and pyarrow in one session."""

import json
import subprocess

import pyarrow as pa

from harness import ROOT, TIMEOUT, frame, sql


def test_go_reads_a_frame_that_pyarrow_cached(server, session, tmp_path):
    program = tmp_path / "goreader"
    subprocess.run(["go", "build", "-o", program, "./tests/interop/goreader"], cwd=ROOT, check=True)
    uploaded = session.upload(pa.table({"name": ["żółć", None], "tags": [[1, 2], []]}))
    # Only a read of the snapshot can give both clients the same random values.
    cached = session.do("cache", plan=sql("SELECT *, random() AS r FROM t", t=frame(uploaded)))["frame"]

    def read_in_go():
        arguments = [program, server.address, session.token, cached]
        return subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=TIMEOUT)

    read = read_in_go()
    assert read.returncode == 0, read.stderr
    rows = [json.loads(line) for line in read.stdout.splitlines()]
    assert [row["name"] for row in rows] == ["żółć", None]
    assert rows == session.read(frame(cached)).to_pylist()

    session.do("unpersist", frame=cached)
    assert "[CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE]" in read_in_go().stderr
