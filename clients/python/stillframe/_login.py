"""Who a client is, and whom it trusts."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyarrow import flight

from stillframe import _options
from stillframe.errors import PySparkValueError

# The builder's settings that make a login, with their keywords of connect.
KEYS = {
    "stillframe.user": "user",
    "stillframe.password": "password",
    "stillframe.token": "token",
    "stillframe.ca": "ca",
    "stillframe.clientCert": "client_cert",
    "stillframe.clientKey": "client_key",
}

# The addresses that a password can be sent to without crossing a network as it is.
PRIVATE = re.compile(r"grpc\+(tls|unix)://.*|grpc(\+tcp)?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/?")


@dataclass(frozen=True)
class Login:
    """The keywords of connect that are not a session's options."""

    user: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    ca: _options.Path | None = None
    client_cert: _options.Path | None = None
    client_key: _options.Path | None = None

    def __post_init__(self) -> None:
        if (self.user is None) != (self.password is None):
            raise PySparkValueError("INVALID_LOGIN", "Give both user and password.")
        if (self.client_cert is None) != (self.client_key is None):
            raise PySparkValueError("INVALID_LOGIN", "Give both client_cert and client_key.")
        if self.user is not None and self.token is not None:
            raise PySparkValueError("INVALID_LOGIN", "Give a password or a token, not both.")

    @classmethod
    def among(cls, settings: dict[str, Any]) -> "Login":
        return cls(**{name: settings[key] for key, name in KEYS.items() if key in settings})

    def headers(self) -> list[tuple[bytes, bytes]]:
        if self.user is not None:
            return [(b"authorization", b"Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()))]
        # A token that was read from a file ends with a newline, which no header may have.
        return [(b"authorization", b"Bearer " + self.token.strip().encode())] if self.token else []

    def connect(self, url: str) -> flight.FlightClient:
        files = {"tls_root_certs": self.ca, "cert_chain": self.client_cert, "private_key": self.client_key}
        given = {keyword: Path(file).read_bytes() for keyword, file in files.items() if file is not None}
        if (given and not url.startswith("grpc+tls://")) or (self.headers() and not PRIVATE.fullmatch(url)):
            raise PySparkValueError(
                "INVALID_CONNECT_URL", f"This login needs an address like grpc+tls://host:8815, not {url}."
            )
        return flight.connect(url, **given)
