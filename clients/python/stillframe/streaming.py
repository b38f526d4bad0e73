"""Streams. The server decides what each batch holds, and a thread here hands it to the program."""

import os
import re
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from stillframe._options import Options, Path
from stillframe.errors import PySparkValueError, StillframeError, StreamingQueryException, unsupported

if TYPE_CHECKING:
    from stillframe._frame import Frame
    from stillframe.dataframe import DataFrame
    from stillframe.session import SparkSession

Sink = Callable[["DataFrame", int], object]

POLL_SECONDS = 0.1  # the least time between two looks at a source that has nothing new
_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_SPAN = re.compile(rf"\s*(\d+(?:\.\d+)?)\s*({'|'.join(_SECONDS)})s?\s*")


def _seconds(interval: str) -> float:
    text = str(interval).lower().strip().removeprefix("interval")
    if not text or _SPAN.sub("", text):
        raise PySparkValueError("INVALID_INTERVAL", f"Give a time such as '5 seconds', not {interval!r}.")
    return sum(float(count) * _SECONDS[unit] for count, unit in _SPAN.findall(text))


class DataStreamReader(Options):
    """spark.readStream."""

    def __init__(self, session: "SparkSession") -> None:
        super().__init__()
        self._session = session

    def table(self, tableName: str) -> "DataFrame":
        """The rows of a table, and then those that are appended to it."""
        return self._define(name=tableName)

    def load(self, path: Path | None = None, format: str | None = None, **options: Any) -> "DataFrame":
        """The same for the Delta table at a path."""
        self._format = format or self._format
        named = self.options(**options)._options.pop("path", "")
        return self._define(path=os.fspath(path or named))

    def _define(self, **source: str) -> "DataFrame":
        plan = {"op": "stream", "format": self._format, "options": self._options}
        return self._session._define(plan | source)


class DataStreamWriter(Options):
    """df.writeStream. The one sink is foreachBatch, which can write anywhere."""

    def __init__(self, frame: "Frame") -> None:
        super().__init__()
        self._frame = frame
        self._sink: Sink | None = None
        self._name: str | None = None
        self._mode: str | None = None
        self._interval, self._available_now = 0.0, False

    def foreachBatch(self, func: Sink) -> Self:
        """Sets the function that gets each batch and its id. It runs in this program, on another thread."""
        self._sink = func
        return self

    def queryName(self, queryName: str) -> Self:
        """Names the query."""
        self._name = queryName
        return self

    def outputMode(self, outputMode: str) -> Self:
        """Takes append or update, which are the same for a stream that keeps no state."""
        self._mode = outputMode
        return self

    def trigger(
        self,
        *,
        processingTime: str | None = None,
        once: bool | None = None,
        continuous: str | None = None,
        availableNow: bool | None = None,
    ) -> Self:
        """Starts a batch at this interval, or takes the rows that are there now and then stops."""
        if continuous is not None:
            raise unsupported("the continuous trigger", "Use processingTime.")
        if [processingTime is not None, bool(once), bool(availableNow)].count(True) != 1:
            raise PySparkValueError("ONLY_ALLOW_SINGLE_TRIGGER", "Give processingTime, or availableNow=True.")
        self._available_now = processingTime is None
        self._interval = 0.0 if processingTime is None else _seconds(processingTime)
        return self

    def start(
        self, *, outputMode: str | None = None, queryName: str | None = None, **options: Any
    ) -> "StreamingQuery":
        """Starts the stream, or resumes the one that the option checkpointLocation records."""
        if self._sink is None:
            raise unsupported("a stream with no foreachBatch", "Write each batch from such a function.")
        self._mode, self._name = outputMode or self._mode, queryName or self._name
        return StreamingQuery(self.options(**options), self._sink)


class StreamingQuery:
    """A running stream."""

    def __init__(self, writer: DataStreamWriter, sink: Sink) -> None:
        self._frame, self._client = writer._frame, writer._frame._client
        self.name, self.runId = writer._name, str(uuid.uuid4())
        self._manager = self._frame._session.streams
        if self.name and any(query.name == self.name for query in self._manager.active):
            raise PySparkValueError("QUERY_NAME_IN_USE", f"A stream named {self.name} is running already.")
        started, self._hang_up = self._client.hold(
            "runStream",
            frame=self._frame._id,
            options=writer._options,
            outputMode=writer._mode,
            availableNow=writer._available_now,
        )
        self.id: str = started["id"]
        self._stream = started["stream"]
        self._error: StreamingQueryException | None = None
        self._stopping = threading.Event()
        self._changed = self._manager._changed
        self._active = True
        self._caught_up = 0.0  # when the last look that found nothing new began
        self._thread = threading.Thread(
            target=self._run, args=(sink, writer._interval), name="stillframe-stream", daemon=True
        )
        with self._changed:
            self._manager._queries.append(self)
        self._thread.start()

    def _run(self, sink: Sink, interval: float) -> None:
        try:
            self._loop(sink, interval)
        except BaseException as error:
            if isinstance(error, StillframeError):
                self._error = StreamingQueryException(error.getCondition(), error.getMessage())
            else:
                self._error = StreamingQueryException("FOREACH_BATCH_USER_FUNCTION_ERROR", repr(error))
            self._error.__cause__ = error
        with suppress(StillframeError):  # hanging up ends the stream too, but does not wait for that
            self._client.act("stopStream", stream=self._stream)
        self._hang_up()
        with self._changed:
            self._active = False
            self._manager._queries.remove(self)
            self._manager._ended = self
            self._changed.notify_all()

    def _loop(self, sink: Sink, interval: float) -> None:
        while not self._stopping.is_set():
            began, pause = time.monotonic(), interval
            batch = self._client.act("nextBatch", stream=self._stream)
            if "frame" in batch:
                frame = self._frame._session._frame(batch)
                sink(frame, batch["batchId"])
                self._client.act("commitBatch", stream=self._stream, batchId=batch["batchId"])
                del frame
            elif batch["finished"]:
                return
            else:
                pause = max(interval, POLL_SECONDS)
                with self._changed:
                    self._caught_up = began
                    self._changed.notify_all()
            self._stopping.wait(began + pause - time.monotonic())

    def _wait(self, done: Callable[[], bool], timeout: float | None = None) -> bool:
        with self._changed:
            reached = self._changed.wait_for(lambda: done() or not self._active, timeout)
        if self._error:
            raise self._error
        return reached

    @property
    def isActive(self) -> bool:
        return self._active

    def exception(self) -> StreamingQueryException | None:
        """The error that stopped the stream, if one did."""
        return self._error

    def awaitTermination(self, timeout: float | None = None) -> bool | None:
        """Waits for the stream to end, and raises its error. With a timeout, tells whether it has ended."""
        ended = self._wait(lambda: False, timeout)
        return None if timeout is None else ended

    def processAllAvailable(self) -> None:
        """Waits until all the rows that the source has now have been processed."""
        asked = time.monotonic()
        self._wait(lambda: self._caught_up > asked)

    def stop(self) -> None:
        """Lets the running batch finish, and ends the stream."""
        self._stopping.set()
        if threading.current_thread() is not self._thread:
            self._thread.join()


class StreamingQueryManager:
    """spark.streams."""

    def __init__(self) -> None:
        self._changed = threading.Condition()  # guards these fields, and the state of each query
        self._queries: list[StreamingQuery] = []
        self._ended: StreamingQuery | None = None

    @property
    def active(self) -> list[StreamingQuery]:
        return list(self._queries)

    def get(self, id: str) -> StreamingQuery | None:
        """The running stream that has this id."""
        return next((query for query in self.active if query.id == id), None)

    def awaitAnyTermination(self, timeout: float | None = None) -> bool | None:
        """Waits until a stream has ended since resetTerminated, and raises its error."""
        with self._changed:
            ended = self._changed.wait_for(lambda: self._ended, timeout)
        if ended and ended._error:
            raise ended._error
        return None if timeout is None else ended is not None

    def resetTerminated(self) -> None:
        """Forgets the streams that have ended."""
        self._ended = None
