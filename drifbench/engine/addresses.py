"""Finds out quickly whether a cluster's head is there. Ray itself would keep trying for minutes."""

import os
import socket
import time
from contextlib import suppress
from urllib.parse import urlsplit

from drifbench.errors import InputError

CONNECT_TIMEOUT = 5.0  # seconds
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"  # how every gRPC connection opens


def _connection(address: str) -> socket.socket:
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not (parts.hostname and parts.port) or parts.scheme not in ("", "ray"):
        raise ValueError(address)
    return socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT)


def answers(address: str, patience: float = 0.0) -> bool:
    """Whether it takes a connection, within so many seconds of trying."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(OSError), _connection(address):
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.5)


def refuse_unreachable(address: str) -> None:
    if address == os.environ.get("RAY_ADDRESS"):
        named, way_out = f"{address}, which is RAY_ADDRESS", "To run on this machine, unset RAY_ADDRESS."
    else:
        named, way_out = address, "To run on this machine, leave the address out."
    try:
        with _connection(address) as connection:
            connection.sendall(_HTTP2_PREFACE)
            is_web_server = connection.recv(5) == b"HTTP/"
    except ConnectionResetError:  # as a head that wants TLS may
        return
    except ValueError:
        raise InputError(
            f"An address is HOST:PORT, ray://HOST:PORT or auto, not {named}. {way_out}"
        ) from None
    except OSError as error:
        cause = error.strerror or error
        raise InputError(
            f"Nothing answers at {named} ({cause}). Check that the cluster is up. {way_out}"
        ) from None
    if is_web_server:
        raise InputError(
            f"There is a web server at {named}: Ray's dashboard? Give the head's port, often 6379."
        )
