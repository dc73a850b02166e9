"""Counts what a step costs a pair of PostgreSQL databases: bytes on the wire, and pages read."""

import select
import socket
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Thread

import psycopg
import pytest

from airflow_provider_repl.demo.processes import LOOPBACK, wait_until


@dataclass
class Traffic:
    """In both directions, to both databases."""

    bytes: int = 0


@contextmanager
def bytes_moved(pair):
    traffic, link = Traffic(), pair.link
    link.close()
    direct = link.endpoints
    with ExitStack() as stack:
        ports = [stack.enter_context(_relay(side, traffic)) for side in (pair.source, pair.target)]
        link.endpoints = tuple(
            replace(endpoint, connect=partial(side.connect, port=port))
            for endpoint, side, port in zip(direct, (pair.source, pair.target), ports, strict=True)
        )
        yield traffic
        link.close()
    link.endpoints = direct


@contextmanager
def _relay(database, traffic):
    address = (LOOPBACK, int(psycopg.conninfo.conninfo_to_dict(database.server.conninfo())["port"]))

    def serve(client):
        with suppress(OSError), client, socket.create_connection(address) as server:
            peers = {client: server, server: client}
            for end in peers:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := (end := select.select(list(peers), [], [])[0][0]).recv(1 << 16):
                traffic.bytes += len(data)
                peers[end].sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                Thread(target=serve, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server((LOOPBACK, 0)) as listener:
        Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def statistic(pair, side, query):
    """Read a counter once the product's sessions have ended, which is when they report."""
    if side.server.version < 15:
        pytest.skip("PostgreSQL 14 counts reads some time after they are made.")
    others = """
        SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    pair.link.close()
    wait_until(lambda: not side.run(others), "the product's sessions to end")
    return side.run(query)[0][0]


def pages_read(pair, table, step):
    """Of the source's table and its indexes."""
    pages = f"""
        SELECT heap_blks_read + heap_blks_hit + coalesce(idx_blks_read + idx_blks_hit, 0)
        FROM pg_statio_user_tables WHERE relname = '{table}'"""
    earlier = statistic(pair, pair.source, pages)
    step()
    return statistic(pair, pair.source, pages) - earlier
