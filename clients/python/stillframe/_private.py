"""The program's own server, which connect starts when it is given no address.

The server reads its settings from a pipe, and ends when the pipe does. The kernel closes that
however the program ends, so long as no other process has a copy of it.
"""

import atexit
import base64
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from importlib import metadata
from typing import IO, cast

from stillframe.errors import PySparkValueError, StillframeError

LOG_TAIL_BYTES = 2000
STOP_SECONDS = 10.0


def _binary() -> str:
    """The one that came in this package's wheel, whose environment need not be activated, or the PATH's."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("stillframe") or []:
            if file.match("bin/stillframe") and (found := shutil.which(str(file.locate()))):
                return os.path.abspath(found)
    if found := shutil.which("stillframe"):
        return os.path.abspath(found)
    raise StillframeError(
        "SERVER_NOT_FOUND",
        "With no address, connect starts the program `stillframe`, which is neither in this package nor on "
        "the PATH. Install the wheel for your platform, put the program on the PATH, or give an address.",
    )


def _directory() -> str:
    try:
        directory = os.getcwdb()
    except FileNotFoundError:  # it was deleted, so no relative path may lead anywhere
        directory = os.fsencode(os.devnull)
    return base64.b64encode(directory).decode()


class PrivateServer:
    """A server process that answers only to calls with its secret."""

    def __init__(self, memory: str | None) -> None:
        binary = _binary()
        self.memory, self.secret = memory, secrets.token_urlsafe()
        self._lock = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        try:
            # In a session of its own, it gets none of the signals that a terminal or a notebook sends.
            self._process = subprocess.Popen(
                [binary, "private"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise StillframeError("SERVER_START_FAILED", f"Cannot run {binary}: {error.strerror}.") from error
        self._to, self._from = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._directory: str | None = _directory()
        try:
            self._send({"secret": self.secret, "directory": self._directory, "memory": memory})
            if not (line := self._from.readline()).startswith(b'"grpc+unix://'):
                raise StillframeError("SERVER_START_FAILED", f"{binary} did not start. {self.last_words()}")
        except BaseException:
            self.stop()
            raise
        self.url: str = json.loads(line)

    def _send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # the reply will be missing too
            self._to.write(json.dumps(message).encode() + b"\n")

    def follow_directory(self) -> None:
        """Returns once the server's relative paths start where the program's do."""
        if _directory() == self._directory:
            return
        with self._lock, suppress(ValueError):  # the pipes are closed at exit, and the call will say so
            self._directory, directory = None, _directory()
            self._send(directory)
            # Ctrl-C may have left the reply to an earlier change unread.
            while self._from.readline() not in (f'"{directory}"\n'.encode(), b""):
                pass
            self._directory = directory

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def last_words(self) -> str:
        """How the process ended, if it has, and the end of its log."""
        if self._log.closed:
            return "The program is exiting."
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.1)
        status, log = self._process.returncode, self._log.fileno()
        tail = os.pread(log, LOG_TAIL_BYTES, max(0, os.fstat(log).st_size - LOG_TAIL_BYTES))
        words = [] if status is None else [f"Its exit status is {status}."]
        if tail:
            words.append(f"Its log ends:\n{tail.decode(errors='replace').strip()}")
        return " ".join(words)

    def stop(self) -> None:
        """Waits while the server deletes its data. After a time it is left to finish alone."""
        self._to.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        self.disown()

    def disown(self) -> None:
        """Lets go of the process, which goes on if another holds its pipe."""
        for file in (self._to, self._from, self._log):
            file.close()
        self._process.poll()  # which in a forked child finds that there is nothing to wait for


_starting = threading.Lock()
_servers: list[PrivateServer] = []  # all but the last have died


def shared(memory: str | None) -> PrivateServer:
    """The server of all this program's sessions. The first call starts it."""
    with _starting:
        if not _servers or not _servers[-1].running:
            _servers.append(PrivateServer(memory))
        elif memory not in (None, _servers[-1].memory):
            raise PySparkValueError("INVALID_MEMORY", "Only the program's first connect can set memory.")
        return _servers[-1]


@atexit.register
def _stop() -> None:
    while _servers:
        _servers.pop().stop()


def _leave_to_parent() -> None:
    while _servers:
        _servers.pop().disown()
    _starting.release()


os.register_at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_leave_to_parent
)
