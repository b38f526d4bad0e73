"""spark.conf and spark.sparkContext: a session's settings."""

import os
from typing import Any

from stillframe._client import Client
from stillframe._options import Path, as_text
from stillframe.errors import PySparkValueError, StillframeError, unsupported

# The settings that are options of the session on the server.
_OPTIONS = {
    "spark.sql.session.timeZone": "timeZone",
    "stillframe.strict": "strict",
    "stillframe.cacheMode": "cacheMode",
    "stillframe.checkpointDir": "checkpointDir",
    "spark.checkpoint.dir": "checkpointDir",
}

# Settings that change Spark's results, with the one value that Stillframe gives the results of.
_FIXED = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}


def options_of(settings: dict[str, Any]) -> dict[str, Any]:
    """The session options among some settings. Refuses a setting that would be ignored to ill effect."""
    options: dict[str, Any] = {}
    for key, value in settings.items():
        text = as_text(value)
        if key in _FIXED and text.lower() != _FIXED[key].lower():
            raise unsupported(f"{key}={text}", f"It always acts as with {_FIXED[key]}.")
        if key.startswith("stillframe.") and key not in _OPTIONS:
            raise PySparkValueError("INVALID_CONF_KEY", f"{key} is not one of {', '.join(_OPTIONS)}.")
        if key in _OPTIONS:
            flag = {"true": True, "false": False}.get(text.lower(), text)
            options[_OPTIONS[key]] = flag if key == "stillframe.strict" else text
    return options


class RuntimeConfig:
    """Settings. Those that tune a Spark cluster are remembered, and have no effect."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._remembered: dict[str, str] = {}

    def set(self, key: str, value: str | int | bool) -> None:
        """Changes a setting."""
        if options := options_of({key: value}):
            self._client.act("setOptions", options=options)
        else:
            self._remembered[key] = as_text(value)

    def get(self, key: str, default: Any = ...) -> Any:
        """A setting, as text."""
        value = self.getAll.get(key, default)
        if value is ...:
            raise StillframeError("SQL_CONF_NOT_FOUND", f"{key} is not set.")
        return value

    @property
    def getAll(self) -> dict[str, str]:
        options = self._client.act("setOptions")["options"]
        return _FIXED | self._remembered | {key: as_text(options[name]) for key, name in _OPTIONS.items()}

    def unset(self, key: str) -> None:
        """Gives a setting its default."""
        defaults = {
            "timeZone": "UTC",
            "strict": False,
            "cacheMode": "snapshot",
            "checkpointDir": "checkpoints",
        }
        if key in _OPTIONS:
            self.set(key, as_text(defaults[_OPTIONS[key]]))
        self._remembered.pop(key, None)

    def isModifiable(self, key: str) -> bool:
        """Whether setting a key has an effect."""
        return key in _OPTIONS


class SparkContext:
    """The little of a SparkContext that DataFrame programs use."""

    def __init__(self, conf: RuntimeConfig) -> None:
        self._conf = conf

    def setCheckpointDir(self, dirName: Path) -> None:
        """Sets the folder on the server that checkpoints go to."""
        self._conf.set("stillframe.checkpointDir", os.fspath(dirName))

    def getCheckpointDir(self) -> str:
        """The folder on the server that checkpoints go to."""
        return str(self._conf.get("stillframe.checkpointDir"))

    def setLogLevel(self, logLevel: str) -> None:
        """Does nothing: the client writes no log."""

    def __getattr__(self, name: str) -> Any:
        raise unsupported(f"sparkContext.{name}, or RDDs", "Use createDataFrame and spark.read.")
