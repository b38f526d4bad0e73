"""PySpark's DataFrame API for a Stillframe server.

The package builds plans and sends them over Arrow Flight. What they mean is decided by the server.
"""

from importlib import resources

from stillframe import errors, functions, streaming, types
from stillframe.catalog import Catalog
from stillframe.column import Column
from stillframe.dataframe import DataFrame
from stillframe.group import GroupedData
from stillframe.missing import DataFrameNaFunctions
from stillframe.reader import DataFrameReader
from stillframe.row import Row
from stillframe.session import SparkSession, connect
from stillframe.stat import DataFrameStatFunctions
from stillframe.storagelevel import StorageLevel
from stillframe.window import Window, WindowSpec
from stillframe.writer import DataFrameWriter

__version__ = (resources.files(__name__) / "VERSION").read_text().strip()

__all__ = [
    "Catalog",
    "Column",
    "DataFrame",
    "DataFrameNaFunctions",
    "DataFrameReader",
    "DataFrameStatFunctions",
    "DataFrameWriter",
    "GroupedData",
    "Row",
    "SparkSession",
    "StorageLevel",
    "Window",
    "WindowSpec",
    "connect",
    "errors",
    "functions",
    "streaming",
    "types",
]
