"""Shorthands for calls of the ADBC driver."""

import pytest
from adbc_driver_manager import Error


def rows(connection, statement, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall()


def refused(error_class):
    return pytest.raises(Error, match=rf"\[{error_class}\]")
