"""A TCP proxy on loopback, which counts what a server sends and can go away."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Proxy(socketserver.ThreadingTCPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), None)
        host, port = target.split(":")
        self.target, self.address = (host, int(port)), f"127.0.0.1:{self.server_address[1]}"
        self.received, self.down, self.open, self.lock = 0, False, set(), threading.Lock()

    def finish_request(self, request, client_address):
        with socket.create_connection(self.target) as target:
            with self.lock:
                if self.down:
                    return
                self.open.add(request)
            sending = threading.Thread(target=self.relay, args=(request, target, False))
            sending.start()
            self.relay(target, request, True)
            sending.join()

    def relay(self, source, sink, counted):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                with self.lock:
                    self.received += len(data) * counted
                sink.sendall(data)
        hang_up(source, sink)

    def cut(self):
        """Ends every connection, and each new one for as long as down is set."""
        with self.lock:
            self.down = True
            hang_up(*self.open)


def hang_up(*connections):
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxy_to(target):
    with Proxy(target) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,)).start()
        try:
            yield proxy
        finally:
            proxy.cut()
            proxy.shutdown()
