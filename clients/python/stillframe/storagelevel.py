"""Spark's storage levels."""

import sys
from typing import Any, ClassVar

from stillframe.errors import PySparkValueError, wrong_type

_FIELDS = ("useDisk", "useMemory", "useOffHeap", "deserialized", "replication")


class StorageLevel:
    """Where a cached frame is kept. A level is equal to PySpark's level with the same fields."""

    NONE: ClassVar["StorageLevel"]
    DISK_ONLY: ClassVar["StorageLevel"]
    DISK_ONLY_2: ClassVar["StorageLevel"]
    DISK_ONLY_3: ClassVar["StorageLevel"]
    MEMORY_ONLY: ClassVar["StorageLevel"]
    MEMORY_ONLY_2: ClassVar["StorageLevel"]
    MEMORY_AND_DISK: ClassVar["StorageLevel"]
    MEMORY_AND_DISK_2: ClassVar["StorageLevel"]
    MEMORY_AND_DISK_DESER: ClassVar["StorageLevel"]
    OFF_HEAP: ClassVar["StorageLevel"]

    def __init__(
        self, useDisk: bool, useMemory: bool, useOffHeap: bool, deserialized: bool, replication: int = 1
    ) -> None:
        self.useDisk, self.useMemory, self.useOffHeap = useDisk, useMemory, useOffHeap
        self.deserialized, self.replication = deserialized, replication

    def __eq__(self, other: object) -> bool:
        return _fields(other) == _fields(self)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """On the left of ==, PySpark's level is equal only to what isinstance takes for its own kind."""
        return getattr(sys.modules.get("pyspark.storagelevel"), "StorageLevel", StorageLevel)

    def __reduce__(self) -> tuple[Any, ...]:
        return StorageLevel, _fields(self)

    def __hash__(self) -> int:
        return hash(_fields(self))

    def __repr__(self) -> str:
        return f"StorageLevel{_fields(self)}"

    def __str__(self) -> str:
        places = "Disk " * self.useDisk + "Memory " * self.useMemory + "OffHeap " * self.useOffHeap
        form = "Deserialized" if self.deserialized else "Serialized"
        return f"{places}{form} {self.replication}x Replicated"


def _fields(level: object) -> tuple[object, ...]:
    return tuple(getattr(level, field, None) for field in _FIELDS)


_LEVELS = {
    "NONE": StorageLevel(False, False, False, False),
    "DISK_ONLY": StorageLevel(True, False, False, False),
    "DISK_ONLY_2": StorageLevel(True, False, False, False, 2),
    "DISK_ONLY_3": StorageLevel(True, False, False, False, 3),
    "MEMORY_ONLY": StorageLevel(False, True, False, False),
    "MEMORY_ONLY_2": StorageLevel(False, True, False, False, 2),
    "MEMORY_AND_DISK": StorageLevel(True, True, False, False),
    "MEMORY_AND_DISK_2": StorageLevel(True, True, False, False, 2),
    "MEMORY_AND_DISK_DESER": StorageLevel(True, True, False, True),
    "OFF_HEAP": StorageLevel(True, True, True, False),
}
for _name, _level in _LEVELS.items():
    setattr(StorageLevel, _name, _level)


def level_named(name: str) -> StorageLevel:
    """The level that the server reports. Python's levels are serialized unless they say otherwise."""
    if (known := name.replace("_SER", "")) not in _LEVELS:
        raise PySparkValueError("INVALID_STORAGE_LEVEL", f"{name} is not a storage level.")
    return _LEVELS[known]


def name_of(level: StorageLevel) -> str:
    """The name of a level, ours or PySpark's, or else of the nearest that has a name."""
    if None in _fields(level):
        raise wrong_type("storageLevel", "a StorageLevel", level)

    def likeness(name: str) -> list[bool]:
        return [a == b for a, b in zip(_fields(_LEVELS[name]), _fields(level), strict=True)]

    return max(_LEVELS, key=likeness)
