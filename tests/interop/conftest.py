import pytest

from cluster import spark_cluster


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The standalone Spark cluster that all tests share. Give your tables names of their own."""
    with spark_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running
