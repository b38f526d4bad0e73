"""One session's calls over Arrow Flight."""

import json
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import flight

from stillframe import _fork
from stillframe._json import encode
from stillframe._login import Login
from stillframe._private import PrivateServer
from stillframe.errors import PySparkValueError, StillframeError, from_status

T = TypeVar("T")

PROTOCOL = b"1"
RELEASE_SECONDS = 1.0  # how long a frame that was dropped waits for others, to be released in one call
RELEASE_BATCH = 256  # how many may wait at all
HOUSEKEEPING_TIMEOUT = 10.0
UPLOAD_BATCH_BYTES = 2 << 20


class Client:
    """Opens a session, keeps it alive, and ends it when closed, when dropped, or at exit."""

    def __init__(self, server: str | PrivateServer, options: dict[str, Any], login: Login) -> None:
        self._line = line = _Line(server, login)
        opened = line.act("openSession", {"options": options})
        self.token: str = opened["session"]
        line.identify([(b"x-stillframe-session", self.token.encode())])  # which outlasts a login's token
        self._readers = ThreadPoolExecutor(thread_name_prefix="stillframe-read")
        keeper = threading.Thread(
            target=line.keep, args=(opened["idleSeconds"] / 4,), name="stillframe-keep-alive", daemon=True
        )
        keeper.start()
        self.close = weakref.finalize(self, line.end)

    @property
    def closed(self) -> bool:
        return not self.close.alive

    def release_later(self, frame: str) -> None:
        """Safe in a finalizer: it takes no lock and makes no call."""
        self._line.dropped.append(frame)

    def act(self, action: str, /, *, progress: Callable[[float], None] | None = None, **body: Any) -> Any:
        """Runs an action. Its reports of progress are when Python can notice Ctrl-C."""
        if len(self._line.dropped) >= RELEASE_BATCH:
            self._line.release()
        return self._line.act(action, body | {"progress": True}, progress)

    def hold(self, action: str, /, **body: Any) -> tuple[Any, Callable[[], None]]:
        """Starts an action that goes on after its first result. Returns that, and a function to hang up."""
        with self._line.errors():
            call = [self._line.flight.do_action((action, encode(body).encode()), self._line.options)]
            return json.loads(next(call[0]).body.to_pybytes()), call.clear

    def read(self, plan: Any) -> pa.Table:
        reader = self._open(plan)
        # Not read_all, which sends the program a second SIGINT once it is cancelled.
        batches = self._wait(reader, lambda: [chunk.data for chunk in reader])
        return pa.Table.from_batches(batches, reader.schema)

    def stream(self, plan: Any) -> pa.RecordBatchReader:
        """Batches as they are asked for. Dropping the reader cancels the query."""
        reader = self._open(plan)

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                while (chunk := self._wait(reader, lambda: next(reader, None))) is not None:
                    yield chunk.data
            finally:
                reader.cancel()

        return pa.RecordBatchReader.from_batches(reader.schema, batches())

    def upload(self, table: pa.Table) -> Any:
        descriptor = flight.FlightDescriptor.for_command(encode({"op": "upload"}))
        with self._line.errors():
            writer, results = self._line.flight.do_put(descriptor, table.schema, self._line.options)
            try:
                for batch in table.to_batches():
                    for piece in _pieces(batch):
                        writer.write_batch(piece)
                writer.done_writing()
                result = results.read()
            except KeyboardInterrupt:
                # Closing would commit the rows so far, so they are released once it has.
                writer.done_writing()
                self.release_later(json.loads(results.read().to_pybytes())["frame"])
                raise
            finally:
                writer.close()
        return json.loads(result.to_pybytes())

    def _open(self, plan: Any) -> flight.FlightStreamReader:
        with self._line.errors():
            return self._line.flight.do_get(flight.Ticket(encode(plan)), self._line.options)

    def _wait(self, reader: flight.FlightStreamReader, read: Callable[[], T]) -> T:
        """A read blocks outside Python, so the main thread, which gets Ctrl-C, leaves it to another."""
        with self._line.errors():
            if threading.current_thread() is not threading.main_thread():
                return read()
            try:
                return self._readers.submit(read).result()
            except BaseException:
                reader.cancel()
                raise


def _pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if batch.nbytes <= UPLOAD_BATCH_BYTES or len(batch) == 1:
        yield batch
    else:
        yield from _pieces(batch.slice(0, len(batch) // 2))
        yield from _pieces(batch.slice(len(batch) // 2))


class _Line:
    """What the keep-alive thread shares with a Client. It holds no Client, so that one can be collected."""

    def __init__(self, server: str | PrivateServer, login: Login) -> None:
        url = server if isinstance(server, str) else server.url
        self.private = None if isinstance(server, str) else server
        if not url.startswith(("grpc://", "grpc+")):
            raise PySparkValueError(
                "INVALID_CONNECT_URL", f"Give an address like grpc://host:8815, not {url}."
            )
        self.url = url
        self.flight = login.connect(url)
        _fork.connections.add(self)
        self.dropped: deque[str] = deque()
        self.ended = threading.Event()
        self.identify(login.headers())

    def identify(self, credentials: list[tuple[bytes, bytes]]) -> None:
        headers = [(b"x-stillframe-protocol", PROTOCOL), *credentials]
        if self.private:
            headers.append((b"x-stillframe-secret", self.private.secret.encode()))
        self.options = flight.FlightCallOptions(headers=headers)
        self.hurried = flight.FlightCallOptions(headers=headers, timeout=HOUSEKEEPING_TIMEOUT)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Surrounds every call."""
        _fork.refuse_in_child()
        if self.private:
            self.private.follow_directory()
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            status = str(error.args[0]) if error.args else ""
            if known := from_status(status):
                if self.private and known.getCondition() == "INTERNAL_ERROR":
                    known.add_note(self.private.last_words())
                raise known from None
            if self.private and isinstance(error, flight.FlightUnavailableError):
                message = (
                    f"The program's server has ended: connect starts another. {self.private.last_words()}"
                )
                raise StillframeError("SERVER_UNAVAILABLE", message) from error
            if isinstance(error, flight.FlightUnavailableError):
                message = f"No server answers at {self.url}. Check the address, and that it is running."
                if self.url.startswith("grpc+tls://"):
                    message += " Its certificate must name that host, and be signed by a CA that you trust."
                else:
                    message += " If it uses TLS, write grpc+tls://."
                raise StillframeError("SERVER_UNAVAILABLE", message) from error
            raise StillframeError("CALL_FAILED", status) from error

    def act(
        self,
        action: str,
        body: dict[str, Any],
        progress: Callable[[float], None] | None = None,
        options: flight.FlightCallOptions | None = None,
    ) -> Any:
        answer = None
        with self.errors():
            results = self.flight.do_action((action, encode(body).encode()), options or self.options)
            try:
                for result in results:
                    answer = json.loads(result.body.to_pybytes())
                    if progress and "progress" in answer:
                        progress(answer["progress"])
            finally:
                del results  # which cancels the call, even while a traceback holds this frame
        return answer

    def tell(self, action: str, **body: Any) -> None:
        """A call whose failure the program's own next call will meet too."""
        with suppress(StillframeError):
            self.act(action, body, options=self.hurried)

    def release(self) -> None:
        frames = []
        with suppress(IndexError):
            while True:
                frames.append(self.dropped.popleft())
        if frames:
            self.tell("release", frames=frames)

    def keep(self, every: float) -> None:
        tick, waited = min(RELEASE_SECONDS, every), 0.0
        while not self.ended.wait(tick):
            self.release()
            if (waited := waited + tick) >= every:
                self.tell("keepAlive")
                waited = 0.0

    def end(self) -> None:
        self.ended.set()
        self.tell("endSession")
