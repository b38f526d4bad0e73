"""What a connection can list, through Python's ADBC driver."""

import pyarrow as pa
import pytest
from adbc_calls import refused, rows


@pytest.fixture
def catalog(connect, connection):
    """The name of a catalog with one table. This session and another have temporary things."""
    rows(connection, "CREATE TABLE orders (id BIGINT, amount DECIMAL(9, 2))")
    rows(connection, "CREATE TEMP TABLE mine AS SELECT 'a' AS text")
    other = connect()
    for statement in ["CREATE TEMP TABLE secret1", "CREATE TEMP VIEW secret2", "CACHE TABLE secret3"]:
        rows(other, f"{statement} AS SELECT 1 AS secret")
    return connection.adbc_current_catalog


def objects(connection, depth, **filters):
    found = connection.adbc_get_objects(depth=depth, **filters).read_all()
    return {row["catalog_name"]: row["catalog_db_schemas"] for row in found.to_pylist()}


def test_objects_at_each_depth(connection, catalog):
    assert {"main", catalog} <= objects(connection, "catalogs").keys()
    (schema,) = objects(connection, "db_schemas")[catalog]
    assert schema["db_schema_name"] == "default"
    assert not schema["db_schema_tables"]
    (table,) = objects(connection, "tables")[catalog][0]["db_schema_tables"]
    assert (table["table_name"], table["table_type"]) == ("orders", "TABLE")
    assert not table["table_columns"]
    (table,) = objects(connection, "all", catalog_filter=catalog)[catalog][0]["db_schema_tables"]
    columns = [(column["ordinal_position"], column["column_name"]) for column in table["table_columns"]]
    assert columns == [(1, "id"), (2, "amount")]


def test_table_schemas(connection, catalog):
    orders = connection.adbc_get_table_schema("orders", catalog_filter=catalog)
    assert (orders.names, orders.types) == (["id", "amount"], [pa.int64(), pa.decimal128(9, 2)])
    assert connection.adbc_get_table_schema("mine").types == [pa.string()]


def test_the_server_describes_itself(connect):
    connection = connect()
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == ("main", "default")
    assert connection.adbc_get_info()["vendor_name"] == "Stillframe"
    assert {"TABLE", "VIEW", "LOCAL TEMPORARY"} <= set(connection.adbc_get_table_types())


def test_information_schema(connection, catalog):
    schemas = "SELECT schema_name FROM information_schema.schemata WHERE catalog_name = ?"
    assert rows(connection, schemas, [catalog]) == [("default",)]
    tables = "FROM information_schema.tables WHERE table_catalog = ? OR table_schema = 'session' ORDER BY 3"
    assert rows(connection, tables, [catalog]) == [
        ("system", "session", "mine", "LOCAL TEMPORARY"),
        (catalog, "default", "orders", "BASE TABLE"),
    ]
    columns = """SELECT column_name, data_type, numeric_scale FROM information_schema.columns
        WHERE table_catalog = ? ORDER BY ordinal_position"""
    assert rows(connection, columns, [catalog]) == [("id", "BIGINT", None), ("amount", "DECIMAL(9,2)", 2)]
    assert rows(connection, "FROM system.session.mine") == [("a",)]


def test_no_listing_shows_another_sessions_things(connection, catalog):
    statements = ["FROM information_schema.tables", "FROM information_schema.columns", "SHOW TABLES"]
    listings = [objects(connection, "tables"), objects(connection, "all")]
    for listing in listings + [rows(connection, statement) for statement in statements]:
        assert "mine" in str(listing)
        assert "secret" not in str(listing)
    with refused("TABLE_OR_VIEW_NOT_FOUND"):
        rows(connection, "FROM system.session.secret1")
