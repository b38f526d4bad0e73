"""The built server as a process, a session that uses nothing but pyarrow.flight, and SQL scripts."""

import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyarrow import flight

ROOT = Path(__file__).resolve().parents[1]
TIMEOUT = 60


@dataclass
class Server:
    address: str
    data: Path
    files: Path
    pid: int
    page: str | None = None


@contextmanager
def serve(folder, *flags, status=0):
    """Runs bin/stillframe on a free port, and checks that it ends with this status."""
    data, files = folder / "data", folder / "files"
    files.mkdir(exist_ok=True)
    command = [ROOT / "bin/stillframe", "serve", "--listen", "127.0.0.1:0", "--http", "off"]
    command += ["--data", data, "--files", files, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = re.search(r"grpc(\+tls)?://[\d.]+:\d+", process.stdout.readline())
            assert ready, "the server did not start"
            pages = (line.split()[1] for line in process.stdout if line.split()[0] == "Status")
            yield Server(ready[0], data, files, process.pid, next(pages) if "--http" in flags else None)
            process.terminate()
            assert process.wait(TIMEOUT) == status
        finally:
            process.kill()


class Session:
    """Calls that carry a session's token, or no token."""

    def __init__(self, client, token=None):
        self.client, self.token = client, token
        headers = [(b"x-stillframe-session", token.encode())] if token else []
        self.options = flight.FlightCallOptions(headers=headers, timeout=TIMEOUT)

    @classmethod
    def open(cls, client, **options):
        return cls(client, cls(client).do("openSession", options=options)["session"])

    def do(self, action, **body):
        (result,) = self.client.do_action((action, json.dumps(body).encode()), self.options)
        return json.loads(result.body.to_pybytes())

    def define(self, plan):
        return self.do("define", plan=plan)["frame"]

    def read(self, plan):
        return self.client.do_get(flight.Ticket(json.dumps(plan)), self.options).read_all()

    def upload(self, table):
        writer, results = self.client.do_put(command({"op": "upload"}), table.schema, self.options)
        with writer:
            writer.write_table(table)
            writer.done_writing()
            result = results.read()
        return json.loads(result.to_pybytes())["frame"]


def command(plan):
    return flight.FlightDescriptor.for_command(json.dumps(plan))


def frame(frame_id):
    return {"op": "frame", "id": frame_id}


def read(path):
    return {"op": "read", "path": path}


def sql(query, *params, **inputs):
    return {"op": "sql", "query": query, "inputs": inputs, "params": params}


def statement_script(name):
    """The steps of a script in testdata/statements that has only `sql` steps, as (statement, expected)."""
    steps = []
    for block in (ROOT / "testdata/statements" / name).read_text().strip().split("\n\n"):
        verb, *lines = (line for line in block.splitlines() if not line.startswith("#"))
        assert verb == "sql", f"{name} has a step that is not SQL: {verb}"
        rule = lines.index("----")
        steps.append(("\n".join(lines[:rule]), "\n".join(lines[rule + 1 :])))
    return steps
