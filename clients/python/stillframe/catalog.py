"""spark.catalog: views, and caching by name."""

import re
from typing import Any, NamedTuple

from stillframe._client import Client
from stillframe._display import progress_bar
from stillframe.errors import StillframeError
from stillframe.storagelevel import StorageLevel, name_of


class Table(NamedTuple):
    """An entry of listTables."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        return self.namespace[0] if self.namespace else None


class Catalog:
    """The names that a session can read."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """The tables and views. In a pattern, * is any text and | parts alternatives."""
        choices = (re.escape(choice.strip()).replace(r"\*", ".*") for choice in (pattern or "*").split("|"))
        wanted = re.compile("|".join(choices), re.IGNORECASE | re.DOTALL)
        return [
            Table(
                name=table["name"],
                catalog=None,
                namespace=[table["schema"]] if table.get("schema") else [],
                description=None,
                tableType="TEMPORARY" if table["temporary"] else table["kind"],
                isTemporary=table["temporary"],
            )
            for table in self._client.act("listTables", schema=dbName)["tables"]
            if wanted.fullmatch(table["name"])
        ]

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Whether a table or a view has the name."""
        try:
            self.isCached(f"{dbName}.{tableName}" if dbName else tableName)
        except StillframeError as error:
            if error.getCondition() == "TABLE_OR_VIEW_NOT_FOUND":
                return False
            raise
        return True

    def dropTempView(self, viewName: str) -> bool:
        """Drops a view, and tells whether there was one. Frames that were made from it are unharmed."""
        return bool(self._client.act("dropView", name=viewName)["dropped"])

    def dropGlobalTempView(self, viewName: str) -> bool:
        """Drops a global view, and tells whether there was one."""
        body: dict[str, Any] = {"name": viewName, "global": True}
        return bool(self._client.act("dropView", **body)["dropped"])

    def isCached(self, tableName: str) -> bool:
        """Whether the frame behind a view is cached."""
        return bool(self._client.act("isCached", name=tableName)["cached"])

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Caches the frame behind a view."""
        level = None if storageLevel is None else name_of(storageLevel)
        with progress_bar("cache") as progress:
            self._client.act("cacheTable", progress=progress, name=tableName, storageLevel=level)

    def uncacheTable(self, tableName: str) -> None:
        """Unpersists the frame behind a view."""
        self._client.act("uncacheTable", name=tableName)

    def clearCache(self) -> None:
        """Unpersists all that this session has cached."""
        self._client.act("clearCache")
