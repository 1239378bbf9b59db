"""Loopback ports for the local stack."""

import random
import socket

from kyc_shared.errors import Conflict

# Below the range from which systems number outgoing connections, so that none takes a port
# while its service restarts.
FREE_RANGE = range(15_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_ports(count: int) -> list[int]:
    candidates = random.SystemRandom().sample(FREE_RANGE, 10 * count)
    return [port for port in candidates if is_free(port)][:count]


def require_free(ports: list[int]) -> list[int]:
    for port in ports:
        if not is_free(port):
            raise Conflict(
                f"Port {port} is in use. Choose another with --port, or any with --port 0."
            )
    return ports
