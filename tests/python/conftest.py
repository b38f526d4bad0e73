import pytest

from harness import serve
from stillframe import connect


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("python")) as running:
        yield running


@pytest.fixture
def spark(shared_server):
    with connect(shared_server.address) as session:
        yield session
