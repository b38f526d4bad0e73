"""Each client logs in each way, over TLS. A refused read tells whom the server takes it for."""

import os
import subprocess
from pathlib import Path

import pytest
from adbc_driver_flightsql import dbapi
from adbc_driver_manager import Error
from pyarrow import flight

from harness import ROOT, TIMEOUT, Session, sql
from stillframe import SparkSession, connect
from stillframe._login import Login
from stillframe.errors import StillframeError
from team import PASSWORD, serve_team

USERS = ["ann", "bo", "cy"]
FORBIDDEN = "SELECT * FROM main.secret.t"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serve_team(tmp_path_factory.mktemp("team")) as running:
        yield running


def test_pyarrow(team):
    with flight.connect(team.server.address, tls_root_certs=Path(team.ca).read_bytes()) as client:
        with pytest.raises(flight.FlightUnauthenticatedError, match="LOGIN_FAILED"):
            client.list_actions()
        with pytest.raises(flight.FlightUnauthenticatedError, match="LOGIN_FAILED"):
            client.authenticate_basic_token("ann", "wrong")
        session = Session(client)
        session.options = flight.FlightCallOptions(headers=[client.authenticate_basic_token("ann", PASSWORD)])
        session.do("execute", statement="CACHE TABLE t AS SELECT 7 AS n")
        assert session.read(sql("FROM t")).to_pylist() == [{"n": 7}]
        with pytest.raises(flight.FlightUnauthorizedError, match="User `ann`"):
            session.read(sql(FORBIDDEN))


@pytest.mark.parametrize("user", USERS)
def test_python(team, user):
    login = {
        "ann": {"user": "ann", "password": PASSWORD},
        "bo": {"token": team.token + "\n"},
        "cy": {"client_cert": team.cert, "client_key": team.key},
    }[user]
    with connect(team.server.address, ca=team.ca, **login) as spark, spark.newSession() as second:
        assert spark.createDataFrame([(1,), (2,)], "n int").cache().count() == 2
        with pytest.raises(StillframeError, match=f"User `{user}`"):
            second.sql(FORBIDDEN).collect()


def test_the_builder_keeps_users_apart_and_shows_no_secret(team):
    builder = SparkSession.builder.remote(team.server.address).config("stillframe.ca", team.ca)
    as_ann = builder.config(map={"stillframe.user": "ann", "stillframe.password": PASSWORD})
    with as_ann.getOrCreate() as ann:
        assert as_ann.getOrCreate() is SparkSession.builder.getOrCreate() is ann
        assert PASSWORD not in ann.conf.getAll.values()
        with builder.config("stillframe.token", team.token).getOrCreate() as bo:
            assert bo is not ann


def test_python_names_what_is_wrong(team):
    for login, message in [
        ({"ca": team.ca}, "needs a login"),
        ({"ca": team.ca, "user": "ann", "password": "wrong"}, "password is wrong"),
        ({"ca": team.ca, "user": "ann"}, "both user and password"),
        ({"user": "ann", "password": PASSWORD}, "certificate"),
    ]:
        with pytest.raises(StillframeError, match=message):
            connect(team.server.address, **login)
    with pytest.raises(StillframeError, match="needs an address like"):
        connect(team.server.address.replace("+tls", ""), ca=team.ca)


def test_python_sends_no_password_across_a_network_without_tls(monkeypatch):
    monkeypatch.setattr(flight, "connect", lambda url: url)
    login = Login("ann", PASSWORD)
    for url in ["grpc://localhost:1", "grpc://127.0.0.1:1", "grpc://[::1]:1", "grpc+tls://frames.example:1"]:
        assert login.connect(url) == url
    for url in ["grpc://frames.example:1", "grpc+tcp://127.0.0.1.example:1"]:
        with pytest.raises(StillframeError, match="needs an address like"):
            login.connect(url)


@pytest.mark.parametrize("user", USERS)
def test_adbc(team, user):
    option = "adbc.flight.sql.client_option."
    login = {
        "ann": {"username": "ann", "password": PASSWORD},
        "bo": {"adbc.flight.sql.authorization_header": f"Bearer {team.token}"},
        "cy": {
            option + "mtls_cert_chain": Path(team.cert).read_text(),
            option + "mtls_private_key": Path(team.key).read_text(),
        },
    }[user] | {option + "tls_root_certs": Path(team.ca).read_text()}
    connection = dbapi.connect(team.server.address, db_kwargs=login, autocommit=True)
    with connection, connection.cursor() as cursor:
        cursor.execute("CACHE TABLE t AS SELECT 7")
        cursor.execute("FROM t")
        assert cursor.fetchall() == [(7,)]
        with pytest.raises(Error, match=f"User `{user}`"):
            cursor.execute(FORBIDDEN)


@pytest.mark.parametrize("user", USERS)
def test_shell(team, user):
    flags, variables = {
        "ann": (["--user", "ann"], {"STILLFRAME_PASSWORD": PASSWORD}),
        "bo": ([], {"STILLFRAME_TOKEN": team.token}),
        "cy": (["--client-cert", team.cert, "--client-key", team.key], {}),
    }[user]
    command = [ROOT / "bin/stillframe", "sql", "--server", team.server.address, "--ca", team.ca, *flags]
    command += ["--format", "csv", "-c", "SELECT 7 AS n", "-c", FORBIDDEN]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert done.stdout == "n\n7\n"
    assert f"User `{user}`" in done.stderr


def test_the_shell_asks_for_the_password(team):
    command = [ROOT / "bin/stillframe", "sql", "--server", team.server.address, "--ca", team.ca]
    command += ["--user", "ann", "--format", "csv", "-c", "SELECT 7 AS n"]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=TIMEOUT)
    assert "set STILLFRAME_PASSWORD" in done.stderr

    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(f"{PASSWORD}\n".encode())
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=TIMEOUT)
    assert (done.stderr, done.stdout) == ("Password for ann: \n", "n\n7\n")
