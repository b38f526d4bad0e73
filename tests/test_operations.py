"""The built binary as an operator meets it: HTTPS, the listing commands, the log and signals."""

import base64
import http.client
import json
import os
import signal
import ssl
import subprocess
import time
from contextlib import closing

import pytest
from pyarrow import flight

from harness import ROOT, TIMEOUT, Session, serve, sql
from team import PASSWORD, serve_team

HTTP = ("--http", "127.0.0.1:0")


def get(server, path, tls=None, **headers):
    address = server.page.partition("://")[2]
    if tls:
        connection = http.client.HTTPSConnection(address, timeout=TIMEOUT, context=tls)
    else:
        connection = http.client.HTTPConnection(address, timeout=TIMEOUT)
    with closing(connection):
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_page_has_the_tls_and_the_logins_of_flight(tmp_path):
    with serve_team(tmp_path, *HTTP) as team:
        plain, holder = (ssl.create_default_context(cafile=team.ca) for _ in range(2))
        holder.load_cert_chain(team.cert, team.key)
        for context in plain, holder:
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        basic = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()

        assert team.server.page.startswith("https://")
        assert ">ann<" in get(team.server, "/", plain, authorization=basic)[1]
        assert ">bo<" in get(team.server, "/", plain, authorization=f"Bearer {team.token}")[1]
        assert ">cy</bdi> (admin)" in get(team.server, "/", holder)[1]
        assert "\ngo_goroutines " in get(team.server, "/metrics", holder)[1]
        assert get(team.server, "/", holder, authorization=basic)[0] == 401
        assert get(team.server, "/", plain)[0] == 401
        assert get(team.server, "/healthz", plain) == (200, "ok\n")
        assert get(team.server, "/healthz")[0] == 400


def test_commands_list_and_end_sessions(tmp_path, capfd):
    with serve(tmp_path, "--log-format", "json") as server, flight.connect(server.address) as client:

        def command(*arguments):
            line = [ROOT / "bin/stillframe", *arguments, "--server", server.address]
            return subprocess.check_output(line, text=True)

        session = Session.open(client)
        cached = session.do("cache", plan=sql("FROM range(1500)"))
        session.do("createView", name="red\x1b[31m", frame=cached["frame"])

        listed = json.loads(command("sessions", "--format", "json"))
        assert (listed["snapshots"], listed["bytes"]) == (1, cached["bytes"])
        assert json.loads(command("snapshots", "--format", "json"))["frame"] == cached["frame"]
        cells = [cell.strip() for cell in command("snapshots").splitlines()[2].split("|")]
        assert cells[:6] == [listed["id"][:12], "", r"red\x1b[31m", "cache", "file", "1,500"]

        assert command("end-session", cells[0]) == f"Ended session {listed['id']}\n"
        with pytest.raises(flight.FlightUnauthenticatedError, match="SESSION_EXPIRED"):
            session.do("keepAlive")
        assert command("sessions").endswith("(0 rows)\n")

    events = [json.loads(line)["msg"] for line in capfd.readouterr().err.splitlines()]
    assert events == ["started", "a session began", "a session ended", "a call failed", "stopping", "stopped"]


@pytest.mark.parametrize("signals", [1, 2])
def test_one_signal_lets_a_read_finish_and_two_do_not(tmp_path, signals):
    rows = 300_000
    ticket = flight.Ticket(json.dumps(sql(f"SELECT repeat('x', 1000) || range FROM range({rows})")))
    with serve(tmp_path, *HTTP, "--stop-timeout", "1h") as server, flight.connect(server.address) as client:
        reader = client.do_get(ticket)
        os.kill(server.pid, signal.SIGTERM)
        while get(server, "/healthz")[0] == 200:
            time.sleep(0.01)

        if signals == 1:
            assert sum(chunk.data.num_rows for chunk in reader) == rows
        else:
            os.kill(server.pid, signal.SIGINT)
        os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
        if signals == 2:
            with pytest.raises(flight.FlightUnavailableError):
                reader.read_all()
