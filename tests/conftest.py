import pytest
from pyarrow import flight

from harness import Session, serve


@pytest.fixture
def server(tmp_path):
    """A server of the test's own. For other flags, call harness.serve."""
    with serve(tmp_path) as running:
        yield running


@pytest.fixture
def client(server):
    with flight.connect(server.address) as connected:
        yield connected


@pytest.fixture
def session(client):
    return Session.open(client)
