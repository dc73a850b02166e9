"""Counts round trips as the wire shows them."""

import select
import socket
from contextlib import suppress
from threading import Thread

from airflow_provider_repl.demo.processes import LOOPBACK


class Wire:
    """A proxy on loopback. Each time that a client speaks after its server has is a round trip."""

    def __init__(self, server_port):
        self._server_port = server_port
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        self.trips = []
        """How each began."""

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        address = (LOOPBACK, self._server_port)
        with suppress(OSError), client, socket.create_connection(address) as server:
            peers, last = {client: server, server: client}, server
            for end in peers:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := (end := select.select(list(peers), [], [])[0][0]).recv(1 << 16):
                if end is client and last is server and data != b"X\0\0\0\4":  # a mere farewell
                    self.trips.append(data[:300])
                last = end
                peers[end].sendall(data)
