"""Times every feature through each interface, on many shapes of data, beside a peer."""

import argparse
import os
import re
import secrets
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import HERE, ROOT
from processes import Server
from wide_cases import CROWD, VARIANTS, Case, Trial, Work, cases, fill_catalog
from wide_clients import OUT, Adbc, Answer, Child, Classic, Client, Go, Jdbc, Local, Pyarrow, Python
from wide_data import FILES, Data

HEADER = "| Case | Shape | Rows | Interface | Our ms | Peer | Peer ms | Ours / peer |\n" + "|---" * 8 + "|"


class Survey:
    """Starts each server and client when a case first needs it."""

    def __init__(self, stack: ExitStack, args: argparse.Namespace) -> None:
        self.stack, self.args = stack, args
        self.taken: dict[tuple[Work, Data, Client], tuple[float, Answer]] = {}
        for folder in (OUT, FILES / "checkpoints"):
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(shutil.rmtree, folder)
        address = self.serve()
        local = Local(stack)
        self.clients: dict[str, Client] = dict.fromkeys(["duckdb", "pyarrow.parquet", "deltalake"], local)
        self.makers: dict[str, Callable[[], Client]] = {
            "pyarrow": lambda: Pyarrow(stack, address),
            "python": lambda: Python(stack, address),
            "classic": lambda: Classic(stack, address, "classic"),
            "adbc": lambda: Adbc(stack, address),
            "jdbc": lambda: self.jdbc(address),
            "go": lambda: Go(Child(stack, ROOT / "bin/wide/goclient", address)),
            f"{CROWD} clients": lambda: Pyarrow(stack, address, CROWD),
            "tls": self.tls,
            "encrypted": self.encrypted,
        }

    def scratch(self) -> Path:
        return Path(self.stack.enter_context(TemporaryDirectory(dir=FILES.parent)))

    def serve(self, *settings: str | Path) -> str:
        flags = ["--listen", "127.0.0.1:0", "--http", "off", "--log-level", "warn"]
        flags += ["--memory", self.args.memory, *map(str, settings)]
        server = Server(ROOT / "bin/stillframe", "serve", *flags, "--data", self.scratch(), "--files", FILES)
        return self.stack.enter_context(server).address

    def jdbc(self, address: str) -> Client:
        url = f"jdbc:arrow-flight-sql://{address.removeprefix('grpc://')}?useEncryption=false"
        java = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", f"{ROOT}/build/jdbc/*"]
        java.append(f"-Djava.util.logging.config.file={os.devnull}")  # keeps its notices out of the table
        return Jdbc(Child(self.stack, *java, HERE / "wide/JdbcClient.java", url))

    def tls(self) -> Client:
        folder = self.scratch()
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=bench -keyout key -out cert"
        request += " -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
        address = self.serve("--tls-cert", folder / "cert", "--tls-key", folder / "key")
        return Pyarrow(self.stack, address, tls_root_certs=(folder / "cert").read_bytes())

    def encrypted(self) -> Client:
        key = self.scratch() / "key"
        key.touch(0o600)
        key.write_text(secrets.token_hex(32))
        return Pyarrow(self.stack, self.serve("--key", key))

    def client(self, name: str) -> Client:
        if name not in self.clients:
            self.clients[name] = self.makers[name]()
        return self.clients[name]

    def time(self, case: Case, name: str) -> tuple[float, Answer]:
        """Returns the median in milliseconds, after a warm-up. Rows with one peer share its time."""
        client = self.client(name)
        key = (case.work, case.data, client)
        if key not in self.taken:
            trials = [Trial(n, last=n == self.args.samples) for n in range(self.args.samples + 1)]
            for trial in trials:
                case.work(client, case.data, trial)
            assert trials[-1].answer
            self.taken[key] = 1000 * statistics.median(t.seconds for t in trials[1:]), trials[-1].answer
        return self.taken[key]

    def measure(self, case: Case) -> "Row":
        if case.data.shape == "catalog":
            fill_catalog(self.client("adbc"))
            fill_catalog(self.client(case.peer))
        (ours, got), (peer, want) = self.time(case, case.interface), self.time(case, case.peer)
        same_values = got.digest == want.digest or None in (got.digest, want.digest)
        if (got.rows, got.total) != (want.rows, want.total) or not same_values:
            raise ValueError(f"our {got} is not the peer's {want}")
        return Row(case.label, ours, "plain server" if case.interface in VARIANTS else case.peer, peer)


@dataclass(frozen=True)
class Row:
    label: str
    ours: float
    peer_name: str
    peer: float

    @property
    def ratio(self) -> float:
        return self.ours / self.peer

    def __str__(self) -> str:
        return f"| {self.label} | {self.ours:.1f} | {self.peer_name} | {self.peer:.1f} | {self.ratio:.2f} |"


def show(title: str, rows: Iterable[Row]) -> None:
    print(f"\n{title}\n", HEADER, *rows, sep="\n")


def summary(rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: -row.ratio)
    queries = [row for row in rows if row.label.startswith("TPC-DS")]
    if queries:
        ours, peer = sum(row.ours for row in queries), sum(row.peer for row in queries)
        total = Row(f"{len(queries)} queries | - | - | adbc", ours, "duckdb", peer)
        show("TPC-DS in all, and its five worst queries", [total, *queries[:5]])
    if gaps := [row for row in rows if row.ratio > 1 and row not in queries]:
        show("The ten worst gaps, by ratio", gaps[:10])
        show("The ten worst gaps, by time lost", sorted(gaps, key=lambda row: row.peer - row.ours)[:10])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the large plain shape (2,000,000)")
    parser.add_argument("--scale", type=float, default=0.1, help="TPC-DS scale factor (default 0.1)")
    parser.add_argument("--samples", type=int, default=3, help="after a warm-up (default 3)")
    parser.add_argument("--memory", default="4GiB", help="the server's --memory (default 4GiB)")
    parser.add_argument("--only", default="", metavar="REGEX", help="of 'case | shape | rows | interface'")
    args = parser.parse_args()
    if min(args.rows, args.scale, args.samples) <= 0:
        parser.error("--rows, --scale and --samples must be above 0")
    chosen = [case for case in cases(args.rows, args.scale) if re.search(args.only, case.label)]
    if not chosen:
        parser.error("--only matches no row")

    rows = []
    print(HEADER, flush=True)
    with ExitStack() as stack:
        survey = Survey(stack, args)
        for case in chosen:
            try:
                rows.append(survey.measure(case))
                print(rows[-1], flush=True)
            except Exception as error:
                print(f"| {case.label} | FAILED: {' '.join(repr(error).split())[:400]} | | | |", flush=True)
    summary(rows)
    if len(rows) < len(chosen):
        sys.exit(f"\n{len(chosen) - len(rows)} of {len(chosen)} cases failed.")
    print("\nAll answers agree.")


if __name__ == "__main__":
    main()
