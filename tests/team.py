"""A server with TLS and all three kinds of login, and what its users hold."""

import base64
import json
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import ROOT, Server, serve

PASSWORD = "pass: wörd"


def openssl(folder, arguments, stdin=None):
    command = ["openssl", *arguments.split()]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True).stdout


def unpadded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@contextmanager
def issuer(folder):
    """An OpenID Connect issuer on loopback, whose key is issuer.key."""
    openssl(folder, "genrsa -out issuer.key 2048")
    modulus = openssl(folder, "rsa -in issuer.key -noout -modulus").decode().partition("=")[2]
    key = {"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": unpadded(bytes.fromhex(modulus))}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            document = {"keys": [key]} if self.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()


@dataclass
class Team:
    """Ann has a password, Bo a token and Cy a certificate. Each may write main.default. Cy is an admin."""

    server: Server
    token: str
    ca: str
    cert: str
    key: str


@contextmanager
def serve_team(folder, *flags):
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    openssl(folder, f"{new} -subj /CN=authority -keyout ca.key -out ca.pem")
    for name in ("server", "cy"):
        signed = (
            "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        )
        openssl(folder, f"{new} {signed} -subj /CN={name} -keyout {name}.key -out {name}.pem")
    hashed = subprocess.check_output(
        [ROOT / "bin/stillframe", "hash-password"], input=f"{PASSWORD}\n".encode()
    )

    with issuer(folder) as url:
        claims = {"iss": url, "aud": "stillframe", "sub": "bo", "exp": int(time.time()) + 3600}
        text = ".".join(unpadded(json.dumps(part).encode()) for part in ({"alg": "RS256"}, claims))
        token = f"{text}.{unpadded(openssl(folder, 'dgst -sha256 -sign issuer.key', text.encode()))}"
        config = {
            "tls-cert": f"{folder}/server.pem",
            "tls-key": f"{folder}/server.key",
            "tls-client-ca": f"{folder}/ca.pem",
            "oidc-issuer": url,
            "oidc-audience": "stillframe",
            "users": {"ann": {"password-hash": hashed.decode().strip()}},
            "admins": ["cy"],
            "grants": [{"to": ["ann", "bo", "cy"], "write": ["main.default"]}],
        }
        (folder / "team.yaml").write_text(json.dumps(config))
        with serve(folder, "--config", folder / "team.yaml", *flags) as server:
            yield Team(server, token, f"{folder}/ca.pem", f"{folder}/cy.pem", f"{folder}/cy.key")
