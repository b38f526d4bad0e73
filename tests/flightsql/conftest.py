import itertools
from contextlib import ExitStack

import pytest
from adbc_driver_flightsql import dbapi

from harness import serve

_catalogs = itertools.count()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("flightsql")) as running:
        yield running


@pytest.fixture
def connect(shared_server):
    """Opens connections with the driver's default options, and closes them after the test."""
    with ExitStack() as stack:
        # Without autocommit the driver does the same, after a warning that there are no transactions.
        yield lambda **options: stack.enter_context(
            dbapi.connect(shared_server.address, autocommit=True, **options)
        )


@pytest.fixture
def connection(connect):
    """A connection whose current catalog is the test's own."""
    opened, catalog = connect(), f"test{next(_catalogs)}"
    with opened.cursor() as cursor:
        cursor.execute(f'CREATE SCHEMA {catalog}."default"')
    opened.adbc_current_catalog = catalog
    return opened


@pytest.fixture
def cursor(connection):
    with connection.cursor() as opened:
        yield opened
